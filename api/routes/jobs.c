/* The routes of one job. */
#include "api/routes/job_fields.h"
#include "api/routes/job_view.h"
#include "api/routes/lookup.h"
#include "api/routes/query.h"
#include "api/routes/submission.h"
#include "api/routes/tables.h"

static bool has_ended(const struct job *job)
{
    return job_state(job) >= JOB_SUCCEEDED;
}

static bool get_job(struct call *call)
{
    int64_t wait_ms = 0;
    const struct job *job = lookup_job(call);
    if (!job || !query_duration(call, "wait", &wait_ms))
        return false;
    if (has_ended(job) || !call_hold(call, job->id, wait_ms))
        call->answer = job_view_json(call, job);
    return true;
}

/* Only what changes is held to the queue's maxima, which may have been lowered since the job was submitted. */
static bool check_change(struct call *call, const struct job *job, const struct job_settings *wanted)
{
    const struct queue *queue = job->account->queue;
    if (wanted->time_limit_ms > job->settings.time_limit_ms && !call->caller.is_admin) {
        error_set(call->error, ERROR_FORBIDDEN, "only an admin may raise or remove a job's time_limit");
        return error_within(call->error, "time_limit");
    }
    if (has_ended(job))
        return error_set_code(call->error, ERROR_CONFLICT, "job_ended", "the job has ended; submit a new one");
    return (wanted->priority == job->settings.priority ||
            submission_check_priority(queue, wanted->priority, call->error)) &&
           (wanted->time_limit_ms == job->settings.time_limit_ms ||
            submission_check_time_limit(queue, wanted->time_limit_ms, call->error));
}

static bool patch_job(struct call *call)
{
    struct job *job = lookup_job(call);
    if (!job || !lookup_check_owner(call, job, "change it"))
        return false;
    struct job_settings wanted = job->settings;
    if (!job_fields_read_change(call->body, &wanted, call->error) || !check_change(call, job, &wanted))
        return false;
    job_update(call->model, job, &wanted);
    call->answer = job_view_json(call, job);
    return true;
}

static bool cancel_job(struct call *call)
{
    struct job *job = lookup_job(call);
    if (!job || !lookup_check_owner(call, job, "cancel it") || !query_refuse_body(call))
        return false;
    job_cancel(call->model, job);
    call->answer = job_view_json(call, job);
    return true;
}

static bool get_why(struct call *call)
{
    struct job *job = lookup_job(call);
    if (!job)
        return false;
    struct why why = scheduler_why(call->scheduler, job);
    call->answer = job_view_why(&call->model->kinds, &why);
    return true;
}

const struct route job_routes[] = {
    {"GET", "/v1/jobs/{id}", ROUTE_READERS, get_job, "wait"},
    {"PATCH", "/v1/jobs/{id}", ROUTE_USERS, patch_job},
    {"DELETE", "/v1/jobs/{id}", ROUTE_USERS, cancel_job},
    {"GET", "/v1/jobs/{id}/why", ROUTE_READERS, get_why},
    {NULL},
};
