#include "cli/follow/follow.h"

#include "base/clock.h"
#include "cli/flags/signals.h"
#include "cli/follow/attempts.h"
#include "cli/remote.h"
#include "cli/text/cells.h"
#include "cli/text/terminal.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>

enum { PAUSE_LEAST_MS = 5, PAUSE_MOST_MS = 320, TICK_MS = 100, EXPLAIN_AFTER_MS = 400, EXPLAIN_EVERY_MS = 2000 };

struct follow {
    struct invocation *invocation;
    struct screen screen;
    struct output *output;
    struct attempts *attempts; /* NULL if only the start is waited for */
    char *id, *path;
    cJSON *job; /* as last read */
    bool is_over, is_in_outage;

    char *reason; /* for waiting, as last shown */
    int64_t explain_at_ms;

    /* A signal counts as a second one only after the cancellation was tried: some senders deliver one twice. */
    atomic_bool wants_cancel, tried_cancel, gives_up;
    bool is_cancelled;
};

struct submission {
    struct client *client;
    atomic_int signals;
};

static void on_signal_in_submission(void *context)
{
    struct submission *submission = context;
    if (submission->signals++ > 0)
        client_interrupt(submission->client);
}

/* A job cannot be cancelled before its id is known, so a first signal is kept until then. A second gives up. */
cJSON *follow_submit(struct invocation *invocation, const cJSON *request, struct error *error)
{
    struct submission submission = {remote_client(invocation, error)};
    if (!submission.client)
        return NULL;
    signals_on_stop(on_signal_in_submission, &submission);
    cJSON *job = remote_create(invocation, "/v1/jobs", request, error);
    signals_defer();
    if (submission.signals > 0)
        raise(SIGINT);
    if (!job && submission.signals > 1)
        error_set(error, ERROR_UNAVAILABLE, "interrupted; `berth jobs` shows whether the job was taken");
    return job;
}

static void on_signal(void *context)
{
    struct follow *follow = context;
    follow->wants_cancel = true;
    if (follow->tried_cancel) {
        follow->gives_up = true;
        client_interrupt(follow->invocation->client);
    }
}

static void advance(struct follow *follow)
{
    client_wait(follow->invocation->client, NULL, 0, TICK_MS);
    output_step(follow->output);
    screen_progress(&follow->screen, follow->job);
    follow->wants_cancel |= follow->screen.is_broken;
}

static bool must_cancel(const struct follow *follow)
{
    return follow->wants_cancel && !follow->is_cancelled;
}

static bool cancel(struct follow *follow, struct error *error)
{
    if (!follow->tried_cancel && !follow->screen.is_broken)
        screen_note(&follow->screen, "cancelling job %s; Ctrl-C again leaves without waiting", follow->id);
    struct client_request request = {.method = "DELETE", .path = follow->path};
    struct client_call *call = client_start(follow->invocation->client, &request);
    for (int64_t until_ms = clock_monotonic_ms() + PAUSE_MOST_MS; !client_call_is_done(call) && !follow->gives_up;) {
        advance(follow);
        follow->tried_cancel |= clock_monotonic_ms() >= until_ms;
    }
    follow->tried_cancel = true;
    follow->is_cancelled = client_call_is_done(call) && client_call_result(call, NULL, error);
    client_call_free(call);
    return follow->is_cancelled || follow->gives_up;
}

/* The server holds the answer for the pause, unless the job ends sooner. */
static bool read_job(struct follow *follow, int pause_ms, struct error *error)
{
    g_autofree char *path = g_strdup_printf("%s?wait=%dms", follow->path, pause_ms);
    struct client_call *call = client_start(follow->invocation->client, &(struct client_request){.path = path});
    while (!client_call_is_done(call) && !must_cancel(follow) && !follow->gives_up)
        advance(follow);
    cJSON *job = NULL;
    bool has_failed = client_call_is_done(call) && !client_call_result(call, &job, error);
    client_call_free(call);
    if (job) {
        cJSON_Delete(follow->job);
        follow->job = job;
    }
    return !has_failed;
}

/* Says why nothing runs, whenever that changes. */
static bool explain(struct follow *follow, struct error *error)
{
    int64_t now_ms = clock_monotonic_ms();
    if (!g_str_equal(json_get_text(follow->job, "state", ""), "pending"))
        follow->explain_at_ms = now_ms + EXPLAIN_EVERY_MS;
    if (now_ms < follow->explain_at_ms)
        return true;
    follow->explain_at_ms = now_ms + EXPLAIN_EVERY_MS;
    g_autofree char *path = g_strconcat(follow->path, "/why", NULL);
    g_autoptr(cJSON) why = remote_get(follow->invocation, path, error);
    const char *reason = json_get_text(why, "reason", "scheduling");
    if (g_str_equal(reason, "scheduling") || g_strcmp0(reason, follow->reason) == 0)
        return why != NULL;
    g_free(follow->reason);
    follow->reason = g_strdup(reason);
    g_autoptr(GString) start = g_string_new(NULL);
    if (json_get(why, "estimated_start"))
        cell_age(g_string_append(start, "; it should start in "), json_get(why, "estimated_start"));
    screen_note(&follow->screen, "job %s waits: %s%s", follow->id, json_get_text(why, "message", reason), start->str);
    return true;
}

static bool take_turn(struct follow *follow, int pause_ms, struct error *error)
{
    if ((must_cancel(follow) && !cancel(follow, error)) || !read_job(follow, pause_ms, error))
        return false;
    if (must_cancel(follow) || follow->gives_up)
        return true;
    if ((follow->attempts && !attempts_look(follow->attempts, follow->job, error)) || !explain(follow, error))
        return false;
    bool has_started = !follow->wants_cancel && g_str_equal(json_get_text(follow->job, "state", ""), "running");
    follow->is_over = remote_job_has_ended(follow->job) || (!follow->attempts && has_started);
    follow->is_in_outage = false;
    return true;
}

static void sit_out(struct follow *follow, const struct error *error)
{
    if (!follow->is_in_outage && !follow->gives_up)
        screen_note(&follow->screen, "%s; still following job %s", error->message, follow->id);
    follow->is_in_outage = true;
    for (int64_t until_ms = clock_monotonic_ms() + REMOTE_RETRY_MS; clock_monotonic_ms() < until_ms;)
        advance(follow);
}

static bool follow_to_end(struct follow *follow, struct error *error)
{
    for (int pause_ms = PAUSE_LEAST_MS; !follow->is_over && !follow->gives_up;) {
        if (take_turn(follow, pause_ms, error))
            pause_ms = MIN(2 * pause_ms, PAUSE_MOST_MS);
        else if (error->kind == ERROR_UNAVAILABLE)
            sit_out(follow, error);
        else
            return false;
    }
    follow->tried_cancel = true;
    while (!output_is_done(follow->output) && !follow->gives_up && !follow->screen.is_broken)
        advance(follow);
    if (!follow->gives_up)
        return true;
    if (follow->is_cancelled || follow->is_over)
        return error_set(error, ERROR_SYSTEM, "no longer following job %s", follow->id);
    return error_set(error, ERROR_SYSTEM, "job %s may still run: stop it with `berth cancel %s`", follow->id,
                     follow->id);
}

static cJSON *follow_to(struct invocation *invocation, const cJSON *submitted, bool is_to_end, bool *is_incomplete,
                        struct error *error)
{
    bool has_many = json_get_integer(submitted, "count", 1) > 1;
    enum output_style style = has_many ? OUTPUT_WHOLE_LINES : OUTPUT_AS_IT_COMES;
    if (invocation_switch(invocation, "prefix"))
        style = OUTPUT_LINES_WITH_INDEX;
    struct follow follow = {
        .invocation = invocation,
        .screen = {.shows_progress = is_to_end && has_many && terminal_is_live(stderr)},
        .id = g_strdup(json_get_text(submitted, "id", "")),
        .job = cJSON_Duplicate(submitted, true),
        .explain_at_ms = clock_monotonic_ms() + EXPLAIN_AFTER_MS,
    };
    follow.path = remote_path("jobs", follow.id, NULL);
    follow.output = output_create(invocation->client, &follow.screen, follow.id, style);
    follow.attempts = is_to_end ? attempts_create(invocation, submitted, follow.output) : NULL;

    signal(SIGPIPE, SIG_IGN);
    signals_on_stop(on_signal, &follow);
    if (!follow_to_end(&follow, error))
        g_clear_pointer(&follow.job, cJSON_Delete);
    signals_defer();

    if (follow.screen.failure && follow.screen.failure != EPIPE)
        screen_note(&follow.screen, "cannot write the output: %s", g_strerror(follow.screen.failure));
    *is_incomplete = follow.screen.failure || output_is_incomplete(follow.output);
    screen_clear(&follow.screen);
    g_clear_pointer(&follow.attempts, attempts_destroy);
    output_destroy(follow.output);
    g_free(follow.reason);
    g_free(follow.path);
    g_free(follow.id);
    return follow.job;
}

cJSON *follow_job(struct invocation *invocation, const cJSON *submitted, bool *is_incomplete, struct error *error)
{
    return follow_to(invocation, submitted, true, is_incomplete, error);
}

cJSON *follow_until_start(struct invocation *invocation, const cJSON *submitted, struct error *error)
{
    bool unused;
    return follow_to(invocation, submitted, false, &unused, error);
}
