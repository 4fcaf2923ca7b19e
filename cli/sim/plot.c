#include "cli/sim/plot.h"

#include <math.h>

enum { WIDTH = 900, HEIGHT = 260, LEFT = 56, RIGHT = 20, TOP = 12, BOTTOM = 44, TICKS = 5 };

/* 1, 2 or 5 times a power of ten. */
static double tick_step(double most)
{
    double rough = most / TICKS, power = pow(10, floor(log10(rough)));
    return power * (rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
}

static double highest(const struct plot *plot)
{
    double most = 1;
    for (int line = 0; line < PLOT_LINES_MAX; line++)
        for (int point = 0; point < PLOT_POINTS; point++)
            most = MAX(most, plot->lines[line].values[point]);
    return ceil(most / tick_step(most)) * tick_step(most);
}

static double x_at(double part)
{
    return LEFT + part * (WIDTH - LEFT - RIGHT);
}

static double y_at(double part)
{
    return HEIGHT - BOTTOM - part * (HEIGHT - TOP - BOTTOM);
}

static void write_axes(GString *out, const struct plot *plot, double y_most)
{
    double x_most = plot->x_most > 0 ? plot->x_most : 1, x_step = tick_step(x_most), y_step = tick_step(y_most);
    for (int tick = 0; tick * y_step <= y_most * 1.001; tick++) {
        double y = y_at(tick * y_step / y_most);
        g_string_append_printf(out,
                               "<path class='grid' d='M%d %.0fH%d'/><text x='%d' y='%.0f' text-anchor='end'>%g</text>",
                               LEFT, y, WIDTH - RIGHT, LEFT - 8, y + 4, tick * y_step);
    }
    for (int tick = 0; tick * x_step <= x_most * 1.001; tick++)
        g_string_append_printf(out, "<text x='%.0f' y='%d' text-anchor='middle'>%g</text>",
                               x_at(tick * x_step / x_most), HEIGHT - BOTTOM + 18, tick * x_step);
    g_string_append_printf(out, "<text x='%.0f' y='%d' text-anchor='middle'>%s</text>", x_at(0.5), HEIGHT - 4,
                           plot->x_unit);
}

void plot_write_text(GString *out, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1), *escaped = g_markup_escape_text(valid, -1);
    g_string_append(out, escaped);
}

void plot_write(GString *out, const struct plot *plot)
{
    double y_most = plot->y_most > 0 ? plot->y_most : highest(plot);
    g_string_append_printf(out, "<h2>%s", plot->title);
    for (int line = 0; line < PLOT_LINES_MAX && plot->lines[1].name; line++) {
        g_string_append_printf(out, " <small class='line%d'>— ", line);
        plot_write_text(out, plot->lines[line].name);
        g_string_append(out, "</small>");
    }
    g_string_append_printf(out, "</h2>\n<svg viewBox='0 0 %d %d' role='img' aria-label='%s'>", WIDTH, HEIGHT,
                           plot->title);
    write_axes(out, plot, y_most);
    for (int line = 0; line < PLOT_LINES_MAX && plot->lines[line].name; line++) {
        g_string_append_printf(out, "<polyline class='line%d' points='", line);
        for (int point = 0; point < PLOT_POINTS; point++)
            g_string_append_printf(out, "%.0f,%.0f ", x_at((point + 0.5) / PLOT_POINTS),
                                   y_at(plot->lines[line].values[point] / y_most));
        g_string_append(out, "'/>");
    }
    g_string_append(out, "</svg>\n");
}
