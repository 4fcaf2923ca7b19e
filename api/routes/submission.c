#include "api/routes/submission.h"

#include <inttypes.h>
#include <string.h>

#include "api/routes/after.h"
#include "api/routes/amounts.h"
#include "api/routes/job_fields.h"
#include "base/text.h"
#include "base/units.h"

static bool choose_user(struct job_spec *spec, const struct caller *caller, struct error *error)
{
    if (!spec->user)
        spec->user = caller->user;
    if (caller->is_admin || strcmp(spec->user, caller->user) == 0)
        return true;
    error_set(error, ERROR_FORBIDDEN, "only an admin may submit as another user; leave \"user\" out");
    return error_within(error, "user");
}

static bool may_submit(const struct queue *queue, const struct caller *caller)
{
    const char *const *submitters = (const char *const *)queue->inherited.submitters;
    return caller->is_admin || text_index("*", submitters) >= 0 || text_index(caller->user, submitters) >= 0;
}

static bool check_queue(const struct queue *queue, const char *path, const struct caller *caller, struct error *error)
{
    if (!queue)
        return error_invalid(error, NULL, "there is no queue \"%.300s\"; `berth queues` lists them", path);
    if (!queue_is_leaf(queue))
        return error_invalid(error, NULL, "queue %s only holds other queues; submit to one below it", queue->path);
    if (!may_submit(queue, caller))
        return error_set(error, ERROR_FORBIDDEN,
                         "%s is not among the submitters of queue %s; ask an admin, or choose "
                         "another queue",
                         caller->user, queue->path);
    const struct queue *closed = queue_closed_by(queue);
    return !closed || error_set_code(error, ERROR_CONFLICT, "queue_closed",
                                     "queue %s is closed to new jobs; choose another queue", closed->path);
}

static bool choose_queue(struct job_form *form, const struct model *model, const struct caller *caller,
                         struct error *error)
{
    const char *path = form->queue ? form->queue : caller->queue ? caller->queue : "default";
    form->spec.queue = queue_find(model, path);
    return check_queue(form->spec.queue, path, caller, error) || error_within(error, "queue");
}

bool submission_read_resources(const cJSON *resources, struct job_spec *spec, struct kinds_draft *kinds,
                               struct error *error)
{
    const struct inheritable *inherited = &spec->queue->inherited;
    struct bound_setting asked = {.amounts = spec->resources};
    if (!amounts_read(resources, AMOUNTS_OF_TASK, kinds, &asked, error))
        return error_within(error, "resources");
    bool reserves_memory =
        (inherited->defaults_named & RESOURCE_BIT(RESOURCE_MEMORY)) && inherited->defaults.amount[RESOURCE_MEMORY] > 0;
    if (reserves_memory && asked.amounts.amount[RESOURCE_MEMORY] == 0)
        return error_invalid(error, "resources.memory",
                             "queue %s allows no unlimited memory; ask for an amount, or leave it out for the default",
                             spec->queue->path);
    spec->resources = asked.amounts;
    return true;
}

static bool choose_resources(struct job_form *form, struct kinds_draft *kinds, struct error *error)
{
    struct job_spec *spec = &form->spec;
    spec->resources.amount[RESOURCE_CPU] = 1000;
    BITS_EACH(kind, spec->queue->inherited.defaults_named)
        spec->resources.amount[kind] = spec->queue->inherited.defaults.amount[kind];
    return !form->resources || submission_read_resources(form->resources, spec, kinds, error);
}

bool submission_check_priority(const struct queue *queue, int64_t priority, struct error *error)
{
    return priority <= queue->inherited.max_priority ||
           error_invalid(error, "priority", "queue %s allows a priority of at most %" PRId64, queue->path,
                         queue->inherited.max_priority);
}

bool submission_check_time_limit(const struct queue *queue, int64_t time_limit_ms, struct error *error)
{
    char most[UNITS_TEXT_SIZE];
    return time_limit_ms <= queue->inherited.max_time_limit_ms ||
           error_invalid(error, "time_limit", "queue %s needs a time_limit of at most %s", queue->path,
                         units_format_duration(queue->inherited.max_time_limit_ms, most));
}

bool submission_check_tier(const struct job_spec *spec, struct error *error)
{
    if (spec->settings.tier != TIER_PRODUCTION ||
        queue_min_suits(queue_min_named(spec->queue), resources_present(&spec->resources)))
        return true;
    return error_invalid(error, "tier",
                         "production runs within its queue's \"min\", and that of %s must first name a resource that "
                         "the job asks for, and each of its GPUs and custom resources; or submit as preemptible",
                         spec->queue->path);
}

static bool check_dedication(const struct job_spec *spec, const struct model *model, struct error *error)
{
    for (size_t index = 0; index < spec->constraint_count; index++) {
        const struct constraint *constraint = &spec->constraints[index];
        if (constraint->rule != CONSTRAINT_IN || strcmp(constraint->label, LABEL_DEDICATED) != 0)
            continue;
        for (const char **path = constraint->values; *path; path++) {
            const struct queue *owner = queue_find(model, *path);
            if (owner && queue_is_within(spec->queue, owner))
                continue;
            error_invalid(error, "in",
                          "nodes dedicated to \"%.300s\" are for that queue and those below it, not for %s", *path,
                          spec->queue->path);
            return error_within(error, "constraints[%zu]", index);
        }
    }
    return true;
}

static bool check_limits(const struct job_spec *spec, const struct model *model, struct error *error)
{
    return submission_check_priority(spec->queue, spec->settings.priority, error) &&
           submission_check_time_limit(spec->queue, spec->settings.time_limit_ms, error) &&
           submission_check_tier(spec, error) && check_dedication(spec, model, error);
}

static bool admit(struct job_form *form, const struct model *model, const struct caller *caller,
                  struct kinds_draft *kinds, struct error *error)
{
    struct job_spec *spec = &form->spec;
    if (!choose_user(spec, caller, error) || !choose_queue(form, model, caller, error) ||
        !choose_resources(form, kinds, error))
        return false;
    if (spec->settings.time_limit_ms == UNSET)
        spec->settings.time_limit_ms = spec->queue->inherited.default_time_limit_ms;
    return check_limits(spec, model, error);
}

static bool check_name(const struct job_spec *spec, const struct model *model, struct error *error)
{
    const struct job *namesake =
        spec->settings.kind == JOB_SERVICE ? service_find(model, spec->user, spec->details.name) : NULL;
    if (!namesake)
        return true;
    char id[ID_TEXT_SIZE];
    error_set_code(error, ERROR_CONFLICT, "service_exists",
                   "%s already has a service of this name, %s; update or cancel that one, or choose another name",
                   spec->user, id_format(namesake->id, id));
    return error_within(error, "name");
}

bool submission_check_names(const struct submission *submission, const struct model *model, struct error *error)
{
    g_autoptr(GHashTable) seen = NULL;
    for (size_t index = 0; index < submission->count; index++) {
        const struct job_spec *spec = &submission->specs[index];
        if (spec->settings.kind != JOB_SERVICE)
            continue;
        seen = seen ? seen : g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
        if (!g_hash_table_add(seen, g_strconcat(spec->user, ":", spec->details.name, NULL))) {
            error_set_code(error, ERROR_CONFLICT, "service_exists",
                           "an earlier service of the array has this name; choose another");
            return error_within(error, "[%zu].name", index);
        }
        if (!check_name(spec, model, error))
            return submission->is_array && error_within(error, "[%zu]", index);
    }
    return true;
}

bool submission_check_again(struct job_spec *spec, const char *path, const struct model *model,
                            const struct caller *caller, struct error *error)
{
    spec->queue = queue_find(model, path);
    if (!check_queue(spec->queue, path, caller, error))
        return error_within(error, "queue");
    return check_limits(spec, model, error) && check_name(spec, model, error);
}

static bool add_job(struct submission *submission, struct model *model, const struct caller *caller, const cJSON *job,
                    struct error *error)
{
    struct job_form form;
    bool valid = job_fields_read(job, &form, error) && admit(&form, model, caller, &submission->kinds, error);
    if (valid && form.after && !after_read(form.after, model, submission->count, &form.spec, error))
        valid = error_within(error, "after");
    submission->specs[submission->count++] = form.spec;
    return valid;
}

bool submission_read(struct submission *submission, struct model *model, const struct caller *caller, const cJSON *jobs,
                     struct error *error)
{
    *submission = (struct submission){.is_array = cJSON_IsArray(jobs), .kinds = kinds_draft(model)};
    int count = cJSON_IsArray(jobs) ? cJSON_GetArraySize(jobs) : 1;
    if (count < 1 || count > SUBMISSION_JOBS_MAX)
        return json_refuse(jobs, error, "1 to %d jobs at a time", SUBMISSION_JOBS_MAX);
    submission->specs = g_new(struct job_spec, count);
    if (!cJSON_IsArray(jobs))
        return add_job(submission, model, caller, jobs, error);
    JSON_EACH(job, jobs)
        if (!add_job(submission, model, caller, job, error))
            return json_blame(jobs, job, error);
    return true;
}

void submission_release(struct submission *submission)
{
    for (size_t index = 0; index < submission->count; index++)
        job_fields_release(&submission->specs[index]);
    g_free(submission->specs);
}

struct id submission_apply(const struct submission *submission, struct model *model)
{
    kinds_adopt(model, &submission->kinds);
    struct id first = job_submit(model, &submission->specs[0])->id;
    for (size_t index = 1; index < submission->count; index++)
        job_submit(model, &submission->specs[index]);
    return first;
}
