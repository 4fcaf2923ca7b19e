/* A time in a flag: "+2h", "22:00" (the next such), "2030-01-31", "2030-01-31 22:00", RFC 3339, or "none". Without a
 * zone it is in this machine's. */
#pragma once

#include "cli/flags/flag.h"

flag_encoder encode_moment;
