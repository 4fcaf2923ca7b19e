/* A rank's variables: its member's, then those of the setup, then its own. */
#pragma once

#include "protocol/ranks.h"

/* For the rank's own process, which has the member's. Free the result with g_strfreev(). */
char **rank_environment(const struct rank_setup *setup, const struct rank_order *order, uint64_t member_gpus);
