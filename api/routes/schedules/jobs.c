#include "api/routes/schedules/jobs.h"

#include <string.h>

#include "api/fields/fields.h"
#include "base/json/read.h"
#include "base/json/write.h"
#include "service/model/job/job.h"

#define INHERITED_ENV "inherited_env"

/* The others follow it by `next`. */
static cJSON *first_job(cJSON *jobs)
{
    return cJSON_IsArray(jobs) ? cJSON_GetArrayItem(jobs, 0) : jobs;
}

static cJSON *parse(const struct schedule_settings *settings)
{
    struct error ignored;
    return json_parse_unbounded(settings->jobs, strlen(settings->jobs), &ignored);
}

cJSON *schedule_jobs_json(const struct call *call, const struct schedule_settings *settings)
{
    cJSON *jobs = parse(settings);
    for (cJSON *job = first_job(jobs); job; job = job->next)
        fields_redact(job, &JOB_FIELDS, call_acts_for(call, settings->user));
    return jobs ? jobs : json_null();
}

/* `before` may be NULL. */
static void choose_inherited_env(cJSON *job, cJSON *before, const char *owner, const char *caller)
{
    const char *user = json_get_text(job, "user", owner);
    bool is_given = json_get(job, INHERITED_ENV) != NULL;
    if (is_given && strcmp(user, caller) == 0)
        return;
    cJSON_DeleteItemFromObjectCaseSensitive(job, INHERITED_ENV);
    if (!is_given && strcmp(user, json_get_text(before, "user", owner)) == 0)
        cJSON_AddItemToObject(job, INHERITED_ENV, cJSON_DetachItemFromObjectCaseSensitive(before, INHERITED_ENV));
}

char *schedule_jobs_text(const struct call *call, const cJSON *jobs, const char *owner, const struct schedule *old)
{
    g_autoptr(cJSON) kept = cJSON_Duplicate(jobs, true);
    g_autoptr(cJSON) earlier = old ? parse(&old->settings) : NULL;
    cJSON *before = first_job(earlier);
    for (cJSON *job = first_job(kept); job; job = job->next, before = before ? before->next : NULL)
        choose_inherited_env(job, before, owner, call->caller.user);
    GString *text = g_string_new(NULL);
    json_print(text, kept);
    return g_string_free(text, FALSE);
}
