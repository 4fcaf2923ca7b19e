#include "api/routes/submission.h"

#include <string.h>

#include "api/routes/after.h"
#include "api/routes/amounts.h"
#include "api/routes/job_fields.h"
#include "base/text.h"
#include "service/model/quota.h"

static bool fill_in(struct job_form *form, const struct admission *admission, struct error *error)
{
    struct job_spec *spec = &form->spec;
    const struct inheritable *inherited = &spec->queue->inherited;
    /* The job's user could print it. */
    if (strcmp(spec->user, admission->caller.user) != 0)
        g_clear_pointer(&spec->details.inherited_env, g_free);
    if (spec->settings.time_limit_ms == UNSET)
        spec->settings.time_limit_ms = inherited->default_time_limit_ms;
    spec->resources.amount[RESOURCE_CPU] = 1000;
    BITS_EACH(kind, inherited->defaults_named)
        spec->resources.amount[kind] = inherited->defaults.amount[kind];
    return !form->resources || amounts_read_of_job(form->resources, &admission->model->kinds, spec, error) ||
           error_within(error, "resources");
}

static bool add_job(struct submission *submission, const cJSON *job, struct error *error)
{
    const struct admission *admission = &submission->admission;
    struct job_form form;
    bool valid = job_fields_read(job, &form, error) &&
                 admission_choose_queue(admission, &form.spec, form.queue, error) && fill_in(&form, admission, error) &&
                 admission_check(admission, &form.spec, error);
    if (valid && form.after && !after_read(form.after, admission->model, submission->count, &form.spec, error))
        valid = error_within(error, "after");
    submission->specs[submission->count++] = form.spec;
    return valid;
}

bool submission_read(struct submission *submission, struct admission admission, const cJSON *jobs, struct error *error)
{
    *submission = (struct submission){admission, .is_array = cJSON_IsArray(jobs)};
    int count = cJSON_IsArray(jobs) ? cJSON_GetArraySize(jobs) : 1;
    if (count < 1 || count > SUBMISSION_JOBS_MAX)
        return json_refuse(jobs, error, "1 to %d jobs at a time", SUBMISSION_JOBS_MAX);
    submission->specs = g_new(struct job_spec, count);
    if (!cJSON_IsArray(jobs))
        return add_job(submission, jobs, error);
    JSON_EACH(job, jobs)
        if (!add_job(submission, job, error))
            return json_blame(jobs, job, error);
    return true;
}

bool submission_rerun(struct submission *submission, struct admission admission, const struct job *job,
                      struct error *error)
{
    *submission = (struct submission){admission, job_rerun_spec(admission.model, job), 1};
    return admission_choose_queue(&admission, submission->specs, job->account->queue->path, error) &&
           admission_check(&admission, submission->specs, error);
}

void submission_release(struct submission *submission)
{
    /* A rerun's spec is one block. */
    for (size_t index = 0; index < submission->count; index++)
        if (!submission->specs[index].rerun_of)
            job_fields_release(&submission->specs[index]);
    g_free(submission->specs);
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

static bool check_names(const struct submission *submission, struct error *error)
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
        if (!check_name(spec, submission->admission.model, error))
            return submission->is_array && error_within(error, "[%zu]", index);
    }
    return true;
}

bool submission_check(const struct submission *submission, struct error *error)
{
    int64_t bytes = 0;
    for (size_t index = 0; index < submission->count; index++)
        bytes += quota_spec_bytes(&submission->specs[index]);
    return check_names(submission, error) && admission_check_room(&submission->admission, bytes, error);
}

struct id submission_apply(const struct submission *submission)
{
    struct model *model = submission->admission.model;
    struct id first = job_submit(model, &submission->specs[0])->id;
    for (size_t index = 1; index < submission->count; index++)
        job_submit(model, &submission->specs[index]);
    admission_make_room(&submission->admission);
    return first;
}
