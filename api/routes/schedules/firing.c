#include "api/routes/schedules/firing.h"

#include <string.h>

#include "base/cron.h"
#include "base/json/parse.h"
#include "base/log.h"
#include "service/model/lifecycle/jobs.h"

/* How soon to look again for a time zone that this machine lacks. */
enum { ZONE_RETRY_MS = 60000 };

struct caller firing_caller(const struct schedule_settings *settings)
{
    return (struct caller){.user = settings->user, .queue = settings->queue, .is_admin = settings->is_admin};
}

int firing_times(const struct schedule_settings *settings, int64_t after_ms, int64_t *times_ms, int most,
                 struct error *error)
{
    struct cron cron;
    if (!cron_parse(settings->cron, &cron, error)) {
        error_within(error, "cron");
        return -1;
    }
    g_autoptr(GTimeZone) zone = cron_find_zone(settings->time_zone, error);
    if (!zone) {
        error_within(error, "time_zone");
        return -1;
    }
    int count = 0;
    while (count < most && (after_ms = cron_next_ms(&cron, zone, after_ms)) != NEVER)
        times_ms[count++] = after_ms;
    return count;
}

/* The earlier jobs are replaced only once the new ones are known to be good. */
static bool submit(struct admission admission, const struct schedule *schedule, struct job_batch *jobs,
                   struct error *error)
{
    const struct schedule_settings *settings = &schedule->settings;
    g_autoptr(cJSON) json = json_parse_unbounded(settings->jobs, strlen(settings->jobs), error);
    if (!json)
        return false;
    admission.caller = firing_caller(settings);
    admission.is_firing = true;
    __attribute__((cleanup(submission_release))) struct submission submission;
    if (!submission_read(&submission, admission, json, error) || !submission_check(&submission, error))
        return error->field[0] && error_within(error, "job");
    if (settings->overlap == OVERLAP_REPLACE)
        schedule_cancel_jobs(admission.model, schedule);
    *jobs = (struct job_batch){submission_apply(&submission), (uint32_t)submission.count};
    return true;
}

static enum firing_outcome fire(struct admission admission, const struct schedule *schedule, struct job_batch *jobs,
                                struct error *error)
{
    if (schedule->settings.overlap == OVERLAP_SKIP && schedule_has_unfinished_jobs(admission.model, schedule))
        return FIRING_SKIPPED;
    return submit(admission, schedule, jobs, error) ? FIRING_SUBMITTED : FIRING_FAILED;
}

void firing_run(struct admission admission, struct schedule *schedule)
{
    struct model *model = admission.model;
    struct error error = {0};
    struct firing firing = {FIRING_FAILED};
    int64_t next_ms = NEVER;
    /* The next run is counted from now, so that all that were missed make one. */
    if (firing_times(&schedule->settings, model->now_ms, &next_ms, 1, &error) >= 0)
        firing.outcome = fire(admission, schedule, &firing.jobs, &error);
    else
        next_ms = model->now_ms + ZONE_RETRY_MS;

    g_autofree char *cause = g_strconcat(error.field, *error.field ? ": " : "", error.message, NULL);
    if (firing.outcome == FIRING_FAILED) {
        firing.error = cause;
        log_warn("schedule %s submitted nothing: %s", schedule->name, cause);
    }
    schedule_note_firing(model, schedule, &firing, next_ms);
}
