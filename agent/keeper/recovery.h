/* What a keeper does about the attempts that the last one left live, because it was killed or the machine restarted.
 * Their processes have gone to init, so their exits can never be learned. They are killed, and the attempts are lost.
 */
#pragma once

#include "agent/keeper/confinement/confinement.h"
#include "agent/keeper/data/record_table.h"

/* Ends every live attempt. It waits for their processes to die, for a few seconds at most. */
void recovery_end_inherited(struct record_table *records, struct confiner *confiner);
