/* A replay as one HTML page, which has no script and loads nothing. */
#pragma once

#include "cli/sim/summary.h"

void report_write(GString *out, const char *title, const struct replay *replay, const struct summary *summary);
