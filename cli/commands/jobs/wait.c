#include "base/clock.h"
#include "cli/text/terminal.h"
#include "cli/view/job_text.h"

#include <inttypes.h>

enum { HOLD_MS = 20000 };

/* The job once it has ended or the deadline has come. A server that has answered once may be away for any time. */
static cJSON *await_job(struct invocation *invocation, const char *id, int64_t deadline_ms, struct error *error)
{
    g_autofree char *job_path = remote_path("jobs", id, NULL);
    bool was_heard = false, is_away = false;
    for (;;) {
        int64_t hold_ms = was_heard ? CLAMP(deadline_ms - clock_monotonic_ms(), 0, HOLD_MS) : 0;
        g_autofree char *path = g_strdup_printf("%s?wait=%" PRId64 "ms", job_path, hold_ms);
        g_autoptr(cJSON) job = remote_get(invocation, path, error);
        if (clock_monotonic_ms() >= deadline_ms || (job && remote_job_has_ended(job)))
            return g_steal_pointer(&job);
        if (!job && !(was_heard && remote_wait_to_retry(error, &is_away)))
            return NULL;
        was_heard = true;
        is_away = !job;
    }
}

static bool wait_for_jobs(struct invocation *invocation, struct error *error)
{
    int64_t timeout_ms = G_MAXINT64 / 2;
    if (!invocation_duration(invocation, "timeout", &timeout_ms, error))
        return false;
    int64_t deadline_ms = clock_monotonic_ms() + timeout_ms;
    g_autoptr(cJSON) list = cJSON_CreateObject();
    cJSON *jobs = cJSON_AddArrayToObject(list, "items");
    for (char **id = invocation->operands; *id; id++) {
        cJSON *job = await_job(invocation, *id, deadline_ms, error);
        if (!job)
            return false;
        cJSON_AddItemToArray(jobs, job);
        const char *state = json_get_text(job, "state", "");
        if (!remote_job_has_ended(job)) {
            terminal_note("berth: job %s is still %s", *id, state);
            invocation->exit_status = EXIT_TIMED_OUT;
        } else if (!g_str_equal(state, "succeeded")) {
            job_text_note_end(job);
            invocation->exit_status = MAX(invocation->exit_status, EXIT_FAILED);
        }
    }
    view_json(invocation, invocation->operand_count == 1 ? jobs->child : list);
    return true;
}

const struct command command_wait = {
    .name = "wait",
    .operands = "JOB...",
    .summary = "Wait until jobs have ended",
    .details = "Exits 0 if all succeeded, 1 if one did not, and 124 if the time was up first.",
    .examples = "berth wait $(berth submit pipeline.json) && echo done",
    .flags =
        (const struct flag[]){
            {"timeout", "DURATION", "Give up after this long"},
            {0},
        },
    .groups = {&view_flags, &remote_flags},
    .run = wait_for_jobs,
};
