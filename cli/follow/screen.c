#include "cli/follow/screen.h"

#include "base/clock.h"
#include "base/units.h"
#include "cli/text/cells.h"
#include "cli/text/terminal.h"

#include <errno.h>
#include <inttypes.h>

enum { BAR_COLUMNS = 20, REDRAW_MS = 100 };

void screen_clear(struct screen *screen)
{
    if (screen->is_drawn)
        fputs(TERMINAL_CLEAR_LINE, stderr);
    screen->is_drawn = false;
}

void screen_write(struct screen *screen, FILE *stream, struct bytes bytes)
{
    if (stream == stderr || terminal_is_live(stream))
        screen_clear(screen);
    bool written = fwrite(bytes.data, 1, bytes.length, stream) == bytes.length && fflush(stream) == 0;
    screen->is_broken |= !written && stream == stdout;
    if (!written && !screen->failure)
        screen->failure = errno;
}

void screen_note(struct screen *screen, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    screen_clear(screen);
    terminal_note("berth: %s", text);
}

void screen_progress(struct screen *screen, const cJSON *job)
{
    const cJSON *tasks = json_get(job, "tasks");
    int64_t now_ms = clock_monotonic_ms(), count = json_get_integer(job, "count", 0);
    int64_t running = json_get_integer(tasks, "running", 0), failed = json_get_integer(tasks, "failed", 0);
    int64_t ended = count - running - json_get_integer(tasks, "pending", 0);
    if (!screen->shows_progress || (screen->is_drawn && now_ms - screen->drawn_at_ms < REDRAW_MS))
        return;

    g_autoptr(GString) line = g_string_new(NULL);
    cell_bar(line, (double)ended, (double)count, BAR_COLUMNS);
    g_string_append_printf(line, " %" PRId64 "/%" PRId64 " done, %" PRId64 " running", ended, count, running);
    if (failed > 0)
        g_string_append_printf(line, ", %" PRId64 " failed", failed);
    if (json_get(job, "expected_end")) {
        cell_age(g_string_append(line, ", about "), json_get(job, "expected_end"));
        g_string_append(line, " left");
    }
    int columns, rows;
    terminal_size(stderr, &columns, &rows);
    fprintf(stderr, TERMINAL_CLEAR_LINE "%.*s", (int)terminal_fit(line->str, columns - 1), line->str);
    screen->is_drawn = true;
    screen->drawn_at_ms = now_ms;
}
