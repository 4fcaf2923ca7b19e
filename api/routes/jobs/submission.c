#include "api/routes/jobs/submission.h"

#include <string.h>

#include "api/fields/amounts.h"
#include "api/routes/jobs/after.h"
#include "api/routes/jobs/fields.h"
#include "api/routes/jobs/notify.h"
#include "api/routes/jobs/whole.h"
#include "base/text.h"
#include "service/model/job/retention.h"
#include "service/model/lifecycle/jobs.h"
#include "service/model/task/rerun.h"
#include "service/model/user/quota.h"

static bool fill_in(struct job_spec *spec, const cJSON *resources, const struct admission *admission,
                    struct error *error)
{
    const struct inheritable *inherited = &spec->queue->inherited;
    /* The job's user could print it. */
    if (strcmp(spec->user, admission->caller.user) != 0)
        g_clear_pointer(&spec->details.inherited_env, g_free);
    if (spec->settings.time_limit_ms == UNSET)
        spec->settings.time_limit_ms = inherited->default_time_limit_ms;
    spec->resources.amount[RESOURCE_CPU] = 1000;
    BITS_EACH(kind, inherited->defaults.named)
        spec->resources.amount[kind] = inherited->defaults.amounts.amount[kind];
    return !resources || amounts_read_of_job(resources, &admission->model->kinds, spec, error) ||
           error_within(error, "resources");
}

/* It looks at every node for each job. */
static bool take_whole(const struct submission *submission, struct job_spec *spec, struct error *error)
{
    enum { LOOKS_MAX = 200000 };
    struct model *model = submission->admission.model;
    if (spec->details.whole && (submission->count - 1) * (size_t)g_tree_nnodes(model->nodes) > LOOKS_MAX)
        return error_invalid(error, "whole", "one request cannot have so many jobs with this; submit them in several");
    return whole_resolve(model, spec, error) || error_within(error, "whole");
}

static bool add_job(struct submission *submission, const cJSON *job, struct error *error)
{
    const struct admission *admission = &submission->admission;
    size_t position = submission->count++;
    struct job_spec *spec = &submission->specs[position];
    const char *queue = NULL;
    if (!job_fields_read(job, spec, &queue, error) || !admission_choose_queue(admission, spec, queue, error) ||
        !fill_in(spec, json_get(job, "resources"), admission, error) || !take_whole(submission, spec, error) ||
        !admission_check(admission, spec, error))
        return false;
    if (!job_fields_read_start(job, admission->model->now_ms, spec, error))
        return false;
    /* A hook that has changed since must not keep a schedule's jobs from running, or a rerun. */
    if (!admission->is_firing && !job_notify_check(admission->model, spec, error))
        return false;
    if (!spec->details.name)
        spec->details.name = submission->default_names[position] = job_default_name(&spec->details);
    const cJSON *after = json_get(job, "after");
    return !after || after_read(after, admission->model, submission->specs, position, error) ||
           error_within(error, "after");
}

bool submission_read(struct submission *submission, struct admission admission, const cJSON *jobs, struct error *error)
{
    *submission = (struct submission){admission, .is_array = cJSON_IsArray(jobs)};
    int count = cJSON_IsArray(jobs) ? cJSON_GetArraySize(jobs) : 1;
    if (count < 1 || count > SUBMISSION_JOBS_MAX)
        return json_refuse(jobs, error, "1 to %d jobs at a time", SUBMISSION_JOBS_MAX);
    submission->specs = g_new(struct job_spec, count);
    submission->default_names = g_new0(char *, count);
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
    *submission = (struct submission){admission, g_new(struct job_spec, 1), g_new0(char *, 1), 1};
    submission->specs[0] = job_rerun_spec(admission.model, job);
    return admission_choose_queue(&admission, submission->specs, job->account->queue->path, error) &&
           admission_check(&admission, submission->specs, error);
}

void submission_release(struct submission *submission)
{
    for (size_t index = 0; index < submission->count; index++) {
        job_spec_release(&submission->specs[index]);
        g_free(submission->default_names[index]);
    }
    g_free(submission->default_names);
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

/* Each pair is looked at when its job is submitted. */
static bool check_pairs(const struct submission *submission, struct error *error)
{
    enum { PAIRS_MAX = DEPENDENCIES_EACH_MAX * JOB_COUNT_MAX };
    size_t pairs = 0;
    for (const struct job_spec *spec = submission->specs; spec < submission->specs + submission->count; spec++)
        pairs += job_spec_count_each(spec) * spec->settings.count;
    return pairs <= PAIRS_MAX ||
           error_invalid(error, NULL, "one request can pair at most %d tasks by \"each\"; submit the jobs in several",
                         PAIRS_MAX);
}

bool submission_check(const struct submission *submission, struct error *error)
{
    int64_t bytes = job_specs_added_bytes(submission->admission.model, submission->specs, submission->count);
    return check_names(submission, error) && check_pairs(submission, error) &&
           admission_check_room(&submission->admission, bytes, error);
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
