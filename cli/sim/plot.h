/* Line plots as inline SVG, coloured by the page's style sheet. */
#pragma once

#include <glib.h>

enum { PLOT_POINTS = 200, PLOT_LINES_MAX = 2 };

/* Each line has a value for each of PLOT_POINTS equal steps from 0 to `x_most`. Only the lines' names may be
 * a user's text. */
struct plot {
    const char *title, *x_unit;
    double x_most;
    double y_most; /* 0: as the values need */
    struct plot_line {
        const char *name; /* NULL for a line that is not drawn */
        double values[PLOT_POINTS];
    } lines[PLOT_LINES_MAX];
};

void plot_write(GString *out, const struct plot *plot);
/* Any text, as HTML. */
void plot_write_text(GString *out, const char *text);
