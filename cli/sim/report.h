/* A replay, or two side by side, as one HTML page, which has no script and loads nothing. */
#pragma once

#include "cli/sim/comparison.h"

void report_write(GString *out, const char *title, const struct comparison *comparison);
