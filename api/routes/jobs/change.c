/* PATCH /v1/jobs/{id}. A service's `env` and `resources` are merged into those that it has. */
#include "api/fields/amounts.h"
#include "api/handler/lookup.h"
#include "api/handler/route.h"
#include "api/routes/jobs/admission.h"
#include "api/routes/jobs/fields.h"
#include "api/routes/jobs/view.h"
#include "base/units.h"
#include "service/model/job/retention.h"
#include "service/model/lifecycle/jobs.h"
#include "service/model/lifecycle/tasks.h"
#include "service/model/services/revision.h"
#include "service/model/services/scale.h"
#include "service/model/user/quota.h"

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
            admission_check_priority(queue, wanted->priority, call->error)) &&
           (wanted->time_limit_ms == job->settings.time_limit_ms ||
            admission_check_time_limit(queue, wanted->time_limit_ms, call->error));
}

/* A new revision counts beside the old one, which stays for as long as it runs or may be gone back to. */
static bool check_revision(const struct admission *admission, const struct job *job, const struct job_spec *wanted,
                           struct error *error)
{
    if (job_whole_bytes(job) + job_spec_whole_bytes(wanted) > ADMISSION_RECORD_MIB_MAX * UNITS_MIB)
        return error_set(error, ERROR_CONFLICT,
                         "with this change the service's revisions would take over %d MiB; let its update finish "
                         "first, or make its command and env smaller",
                         ADMISSION_RECORD_MIB_MAX);
    return admission_check_room(admission, job_specs_added_bytes(admission->model, wanted, 1), error);
}

static bool is_revised(const cJSON *change)
{
    FIELDS_EACH(field, &JOB_FIELDS)
        if (field->part == JOB_DETAILS && cJSON_GetObjectItemCaseSensitive(change, field->name))
            return true;
    return json_get(change, "resources") != NULL;
}

static bool change_service(struct call *call, struct job *job, struct job_spec *wanted)
{
    if (job->cancelled_at_ms)
        return error_set_code(call->error, ERROR_CONFLICT, "job_ended", "the service is cancelled; submit a new one");
    const cJSON *resources = json_get(call->body, "resources");
    if (resources && !amounts_read_of_job(resources, &call->model->kinds, wanted, call->error))
        return error_within(call->error, "resources");
    struct admission admission = admission_of(call);
    if ((resources && !admission_check_resources(wanted, call->error)) ||
        (is_revised(call->body) && !check_revision(&admission, job, wanted, call->error)))
        return false;
    service_change(call->model, job, wanted);
    service_scale(call->model, job, wanted->settings.count);
    admission_make_room(&admission);
    return true;
}

static bool patch_job(struct call *call)
{
    struct job *job = lookup_whole_job(call);
    if (!job || !lookup_check_owner(call, job, "change it"))
        return false;
    __attribute__((cleanup(job_spec_release))) struct job_spec wanted;
    if (!job_fields_read_change(call->body, job, &wanted, call->error) ||
        !job_fields_read_start(call->body, call->model->now_ms, &wanted, call->error) ||
        !check_settings(call, job, &wanted.settings) || (job_is_service(job) && !change_service(call, job, &wanted)))
        return false;
    job_update(call->model, job, &wanted.settings, wanted.start_at_ms);
    if (cJSON_IsFalse(json_get(call->body, "held")))
        task_release_all(call->model, job);
    call->answer = job_view_json(call, job);
    return true;
}

const struct route job_change_routes[] = {
    {"PATCH", "/v1/jobs/{id}", ROUTE_USERS, patch_job},
    {NULL},
};
