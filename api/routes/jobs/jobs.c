/* The routes of one job. */
#include "service/model/lifecycle/jobs.h"
#include "api/handler/lookup.h"
#include "api/handler/query.h"
#include "api/handler/route.h"
#include "api/routes/jobs/running.h"
#include "api/routes/jobs/view.h"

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
    if (has_ended(job) || !call_wait(call, job->id, wait_ms))
        call->answer = job_view_json(call, job);
    return true;
}

static bool cancel_job(struct call *call)
{
    struct job *job = lookup_whole_job(call);
    if (!job || !lookup_check_owner(call, job, "cancel it") || !query_refuse_body(call))
        return false;
    job_cancel_by(call->model, job, call->caller.user);
    call->answer = job_view_json(call, job);
    return true;
}

static bool signal_job(struct call *call)
{
    struct job *job = lookup_whole_job(call);
    if (!job || !running_signal(call, job, NO_INDEX))
        return false;
    call->answer = job_view_json(call, job);
    return true;
}

static bool requeue_job(struct call *call)
{
    struct job *job = lookup_whole_job(call);
    if (!job || !running_requeue(call, job, NO_INDEX))
        return false;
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
    {"GET", "/v1/jobs/{id}", ROUTE_READERS, get_job, "wait", .admits_tasks = true},
    {"DELETE", "/v1/jobs/{id}", ROUTE_USERS, cancel_job},
    {"GET", "/v1/jobs/{id}/why", ROUTE_READERS, get_why, .is_costly = true},
    {"POST", "/v1/jobs/{id}/cancel", ROUTE_USERS, cancel_job},
    {"POST", "/v1/jobs/{id}/signal", ROUTE_USERS, signal_job},
    {"POST", "/v1/jobs/{id}/requeue", ROUTE_USERS, requeue_job},
    {NULL},
};
