/* PATCH /v1/jobs/{id}. A service's `env` and `resources` are merged into those that it has. */
#include "api/routes/job_fields.h"
#include "api/routes/job_view.h"
#include "api/routes/lookup.h"
#include "api/routes/submission.h"
#include "api/routes/tables.h"

/* Only what changes is held to the queue's maxima, which may have been lowered since the job was submitted. */
static bool check_settings(struct call *call, const struct job *job, const struct job_settings *wanted)
{
    const struct queue *queue = job->account->queue;
    if (wanted->time_limit_ms > job->settings.time_limit_ms && !call->caller.is_admin) {
        error_set(call->error, ERROR_FORBIDDEN, "only an admin may raise or remove a job's time_limit");
        return error_within(call->error, "time_limit");
    }
    if (!job->is_unfinished)
        return error_set_code(call->error, ERROR_CONFLICT, "job_ended", "the job has ended; submit a new one");
    return (wanted->priority == job->settings.priority ||
            submission_check_priority(queue, wanted->priority, call->error)) &&
           (wanted->time_limit_ms == job->settings.time_limit_ms ||
            submission_check_time_limit(queue, wanted->time_limit_ms, call->error));
}

static bool change_service(struct call *call, struct job *job, struct job_form *form)
{
    struct job_spec *wanted = &form->spec;
    struct kinds_draft kinds = kinds_draft(call->model);
    if (job->cancelled_at_ms)
        return error_set_code(call->error, ERROR_CONFLICT, "job_ended", "the service is cancelled; submit a new one");
    wanted->queue = job->account->queue;
    wanted->resources = job->request->resources;
    if (form->resources && !(submission_read_resources(form->resources, wanted, &kinds, call->error) &&
                             submission_check_tier(wanted, call->error)))
        return false;

    g_autofree struct job_details *details = job_details(job);
    if (wanted->details.command || wanted->details.command_text) {
        details->command = wanted->details.command;
        details->command_text = wanted->details.command_text;
    }
    if (wanted->details.env)
        details->env = wanted->details.env;
    kinds_adopt(call->model, &kinds);
    service_change(call->model, job, &wanted->resources, details);
    service_scale(call->model, job, wanted->settings.count);
    return true;
}

static bool patch_job(struct call *call)
{
    struct job *job = lookup_job(call);
    if (!job || !lookup_check_owner(call, job, "change it"))
        return false;
    struct job_form form;
    bool changed = job_fields_read_change(call->body, job, &form, call->error) &&
                   check_settings(call, job, &form.spec.settings) &&
                   (!job_is_service(job) || change_service(call, job, &form));
    if (changed) {
        job_update(call->model, job, &form.spec.settings);
        call->answer = job_view_json(call, job);
    }
    job_fields_release(&form.spec);
    return changed;
}

const struct route job_change_routes[] = {
    {"PATCH", "/v1/jobs/{id}", ROUTE_USERS, patch_job},
    {NULL},
};
