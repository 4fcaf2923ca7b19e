#include "cli/text/progress.h"

#include "base/clock.h"
#include "cli/text/terminal.h"

enum { PAUSE_MS = 100, BAR_COLUMNS = 20 };

static void draw(struct progress *progress)
{
    int64_t done_bytes = progress->done_bytes, total_bytes = MAX(progress->total_bytes, done_bytes);
    double share = total_bytes ? (double)done_bytes / (double)total_bytes : 1;
    g_autofree char *bar = g_strnfill((gsize)(share * BAR_COLUMNS), '#');
    g_autofree char *total = g_format_size_full((guint64)total_bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *rate = g_format_size_full(
        (guint64)(done_bytes * 1000 / MAX(progress->drawn_ms - progress->began_ms, 1)), G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *line = g_strdup_printf("%s [%-*s] %3d%% of %s, %s/s", progress->title, BAR_COLUMNS, bar,
                                            (int)(share * 100), total, rate);
    int columns, rows;
    terminal_size(stderr, &columns, &rows);
    fprintf(stderr, TERMINAL_CLEAR_LINE "%.*s", (int)terminal_fit(line, columns - 1), line);
    progress->is_drawn = true;
}

void progress_add(struct progress *progress, size_t bytes)
{
    int64_t now_ms = clock_monotonic_ms();
    progress->done_bytes += (int64_t)bytes;
    if (!progress->began_ms)
        progress->began_ms = now_ms;
    if (now_ms - progress->drawn_ms < PAUSE_MS)
        return;
    progress->drawn_ms = now_ms;
    if (terminal_is_live(stderr))
        draw(progress);
}

void progress_end(struct progress *progress, bool is_whole)
{
    if (!progress->is_drawn)
        return;
    progress->total_bytes = 0;
    progress->drawn_ms = clock_monotonic_ms();
    if (is_whole)
        draw(progress);
    fputs(is_whole ? "\n" : TERMINAL_CLEAR_LINE, stderr);
}
