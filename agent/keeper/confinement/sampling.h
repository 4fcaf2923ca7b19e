/* The confiner for a node without a cgroup. It limits only memory: it adds up what an attempt's processes hold, and
 * has them killed if that is too much. An attempt may therefore be over its limit until the next sample. */
#pragma once

#include "agent/keeper/confinement/confinement.h"

struct confiner *sampling_confiner_new(void);
