#include "cli/commands/jobs/selection.h"
#include "cli/flags/signals.h"
#include "cli/text/terminal.h"
#include "cli/view/cluster_text.h"
#include "cli/view/job_text.h"

#include "base/text.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <termios.h>
#include <unistd.h>

#define ENTER_SCREEN "\033[?1049h\033[?25l"
#define LEAVE_SCREEN "\033[?25h\033[?1049l"

enum { JOBS_SHOWN = 100, INTERVAL_LEAST_MS = 100, INTERVAL_MOST_MS = 3600000 };

struct top {
    struct client *client;
    atomic_bool is_ending;
};

static cJSON *take_snapshot(struct invocation *invocation, struct error *error)
{
    g_autoptr(cJSON) snapshot = cJSON_CreateObject();
    bool whole =
        cJSON_AddItemToObject(snapshot, "cluster", remote_get(invocation, "/v1/cluster", error)) &&
        cJSON_AddItemToObject(snapshot, "queues", remote_list(invocation, "/v1/queues", REMOTE_ALL, error)) &&
        cJSON_AddItemToObject(snapshot, "jobs",
                              remote_list(invocation, "/v1/jobs?state=" SELECTION_UNFINISHED, JOBS_SHOWN, error));
    return whole ? g_steal_pointer(&snapshot) : NULL;
}

/* Appends at most so many lines of the text, the last of them an ellipsis if some are left out. */
static void append_lines(GString *out, const char *text, int most)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (int index = 0; index < most && lines[index] && lines[index + 1]; index++)
        g_string_append_printf(out, "%s\n", index + 1 == most && lines[index + 2] ? "…" : lines[index]);
}

static char *compose(const cJSON *snapshot, int queue_lines)
{
    GString *out = g_string_new(NULL);
    g_autoptr(GString) queues = g_string_new(NULL);
    cluster_text_summary(out, json_get(snapshot, "cluster"));
    cluster_text_queues(queues, json_get(json_get(snapshot, "queues"), "items"));
    append_lines(g_string_append_c(out, '\n'), queues->str, queue_lines);
    const cJSON *jobs = json_get(json_get(snapshot, "jobs"), "items");
    if (json_first(jobs))
        table_draw(g_string_append_c(out, '\n'), job_text_jobs.columns, jobs);
    return g_string_free(out, FALSE);
}

/* Writes over the last frame without clearing it first, which would flicker. */
static void paint(const cJSON *snapshot, const char *footer)
{
    int columns, rows;
    terminal_size(stdout, &columns, &rows);
    g_autofree char *text = compose(snapshot, MAX(rows / 3, 4));
    g_autoptr(GString) shown = g_string_new(NULL);
    append_lines(shown, text, rows - 1);
    g_auto(GStrv) lines = g_strsplit(shown->str, "\n", -1);
    const char *plain = terminal_has_colour(stdout) ? TERMINAL_PLAIN : "";
    fputs("\033[H", stdout);
    for (char **line = lines; line[0] && line[1]; line++)
        printf("%.*s%s\033[K\n", (int)terminal_fit(*line, columns - 1), *line, plain);
    g_autofree char *printable = text_printable(footer);
    printf("\033[J\033[%dH%.*s", rows, (int)terminal_fit(printable, columns - 1), printable);
    fflush(stdout);
}

static void stop(void *context)
{
    struct top *top = context;
    top->is_ending = true;
    client_interrupt(top->client);
}

/* Its arrival ends the pause, so that the frame is painted at the new size. */
static void on_resize(int number G_GNUC_UNUSED)
{
}

/* Takes `snapshot`, and keeps showing the newest while the server is away. */
static void stay_live(struct invocation *invocation, cJSON *snapshot, int interval_ms)
{
    struct top top = {.client = invocation->client};
    struct termios saved, keys;
    bool has_keys = tcgetattr(STDIN_FILENO, &saved) == 0;
    signals_on_stop(stop, &top);
    signal(SIGWINCH, on_resize);
    if (has_keys) {
        keys = saved;
        keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        keys.c_cc[VSUSP] = keys.c_cc[VQUIT] = _POSIX_VDISABLE;
        tcsetattr(STDIN_FILENO, TCSANOW, &keys);
    }
    fputs(ENTER_SCREEN, stdout);
    struct error error;
    for (bool is_stale = false; !top.is_ending;) {
        g_autofree char *footer = g_strconcat("q quits", is_stale ? "; out of date: " : NULL, error.message, NULL);
        paint(snapshot, footer);
        char key = 0;
        struct pollfd input = {has_keys ? STDIN_FILENO : -1, POLLIN};
        if (poll(&input, 1, interval_ms) > 0 && (read(STDIN_FILENO, &key, 1) != 1 || key == 'q'))
            break;
        cJSON *fresh = take_snapshot(invocation, &error);
        is_stale = !fresh;
        if (fresh) {
            cJSON_Delete(snapshot);
            snapshot = fresh;
        }
    }
    fputs(LEAVE_SCREEN, stdout);
    if (has_keys)
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &saved);
    signals_defer();
    cJSON_Delete(snapshot);
}

static bool show_top(struct invocation *invocation, struct error *error)
{
    int64_t interval_ms = 0;
    if (!invocation_duration(invocation, "interval", &interval_ms, error))
        return false;
    g_autoptr(cJSON) snapshot = take_snapshot(invocation, error);
    if (!snapshot || view_json(invocation, snapshot))
        return snapshot != NULL;
    if (terminal_is_live(stdout) && !invocation_switch(invocation, "once")) {
        stay_live(invocation, g_steal_pointer(&snapshot), CLAMP(interval_ms, INTERVAL_LEAST_MS, INTERVAL_MOST_MS));
        return true;
    }
    g_autofree char *text = compose(snapshot, G_MAXINT);
    fputs(text, stdout);
    return true;
}

const struct command command_top = {
    .name = "top",
    .summary = "Watch the cluster, its queues and its jobs",
    .details = "Without a terminal it prints them once.",
    .examples = "berth top --interval 5s",
    .flags =
        (const struct flag[]){
            {"interval", "DURATION", "The time between frames", .fallback = "2s"},
            {"once", NULL, "Print one frame and exit"},
            {0},
        },
    .groups = {&view_flags, &remote_flags},
    .run = show_top,
};
