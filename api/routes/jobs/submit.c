/* The routes that add jobs: a submission or a rerun, its repeat under an idempotency key, or a dry run. */
#include <string.h>

#include "api/fields/amounts.h"
#include "api/handler/lookup.h"
#include "api/handler/query.h"
#include "api/handler/route.h"
#include "api/routes/jobs/submission.h"
#include "api/routes/jobs/view.h"
#include "base/json/write.h"
#include "service/model/job/index.h"
#include "service/model/task/attempt.h"
#include "service/model/user/idempotency.h"

static int compare_keys(gconstpointer one, gconstpointer other)
{
    return strcmp((*(const cJSON *const *)one)->string, (*(const cJSON *const *)other)->string);
}

static void digest_text(GChecksum *digest, const char *text)
{
    g_checksum_update(digest, (const guchar *)text, (gssize)strlen(text) + 1);
}

/* Spacing and the order of keys make no difference. Digests are stored, so this must never change. */
static void digest_value(GChecksum *digest, const cJSON *value)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    if (cJSON_IsString(value)) {
        digest_text(digest, "\"");
        digest_text(digest, value->valuestring);
    } else if (cJSON_IsNumber(value)) {
        digest_text(digest, g_ascii_formatd(number, sizeof number, "%.17g", value->valuedouble));
    } else if (cJSON_IsArray(value) || cJSON_IsObject(value)) {
        g_autoptr(GPtrArray) members = g_ptr_array_new();
        JSON_EACH(member, value)
            g_ptr_array_add(members, (cJSON *)member);
        if (cJSON_IsObject(value))
            g_ptr_array_sort(members, compare_keys);
        digest_text(digest, cJSON_IsObject(value) ? "{" : "[");
        for (guint index = 0; index < members->len; index++) {
            const cJSON *member = members->pdata[index];
            digest_text(digest, ":");
            digest_text(digest, member->string ? member->string : "");
            digest_value(digest, member);
        }
        digest_text(digest, "end");
    } else {
        digest_text(digest, cJSON_IsNull(value) ? "null" : cJSON_IsTrue(value) ? "true" : "false");
    }
}

static void digest_body(const cJSON *body, unsigned char out[IDEMPOTENCY_DIGEST_SIZE])
{
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    digest_value(digest, body);
    g_checksum_get_digest(digest, out, &(gsize){IDEMPOTENCY_DIGEST_SIZE});
}

/* Of a job that has been purged since, only the id is left. */
static cJSON *submitted_job_json(const struct call *call, struct id id)
{
    const struct job *job = job_find(call->model, id);
    if (job)
        return job_view_json(call, job);
    char text[ID_TEXT_SIZE];
    cJSON *object = json_object();
    json_put(object, "id", json_text(id_format(id, text)));
    return object;
}

/* A job that has been placed since is still shown as it waited, but one that has been cancelled is shown so. Whoever
 * submits a job may see all of it. */
static cJSON *waiting_job_json(struct model *model, struct id id)
{
    const struct call call = {model, .caller.is_admin = true};
    const struct job *job = job_find(model, id);
    if (!job || !job->is_unfinished || job->cancelled_at_ms)
        return submitted_job_json(&call, id);
    return job_view_as_of(&call, job, (struct job_progress){JOB_PENDING, {.pending = job->settings.count}});
}

static bool only_waits(const struct job *job)
{
    return job_state(job) == JOB_PENDING && job->pending == job->settings.count;
}

static bool answer_with_jobs(struct call *call, const struct idempotency_record *record)
{
    struct id id = record->first_job;
    if (!cJSON_IsArray(call->body)) {
        call->answer = submitted_job_json(call, id);
        return true;
    }
    call->answer = json_object();
    cJSON *items = json_put(call->answer, "items", json_array());
    for (uint32_t index = 0; index < record->job_count; index++, id.counter++)
        json_append(items, json_compact(submitted_job_json(call, id)));
    return true;
}

/* Adds jobs, and says which in the record. */
typedef bool job_maker(struct call *call, struct idempotency_record *record);

/* `request` is what tells this request from another under the same key. */
static bool make_once(struct call *call, const cJSON *request, job_maker *make)
{
    struct idempotency_record record = {0};
    if (call->idempotency_key) {
        digest_body(request, record.digest);
        const struct idempotency_record *earlier =
            idempotency_find(call->model, call->caller.user, call->idempotency_key);
        if (earlier && memcmp(earlier->digest, record.digest, sizeof record.digest) != 0)
            return error_set_code(call->error, ERROR_CONFLICT, "idempotency_conflict",
                                  "this Idempotency-Key came with another body before; use a new key for new jobs");
        if (earlier)
            return answer_with_jobs(call, earlier);
    }
    if (!make(call, &record))
        return false;
    if (call->idempotency_key)
        idempotency_put(call->model, call->caller.user, call->idempotency_key, &record,
                        call->caller.is_admin ? INT64_MAX : call->user_quota_bytes);
    call->status = 201;
    if (cJSON_IsArray(call->body) || !only_waits(job_find(call->model, record.first_job)))
        return answer_with_jobs(call, &record);
    call->later = (struct later_answer){waiting_job_json, record.first_job};
    return true;
}

static bool apply(struct call *call, const struct submission *submission, struct idempotency_record *record)
{
    if (!submission_check(submission, call->error))
        return false;
    record->first_job = submission_apply(submission);
    record->job_count = (uint32_t)submission->count;
    return true;
}

static bool submit(struct call *call, struct idempotency_record *record)
{
    __attribute__((cleanup(submission_release))) struct submission submission;
    return submission_read(&submission, admission_of(call), call->body, call->error) &&
           apply(call, &submission, record);
}

static bool rerun(struct call *call, struct idempotency_record *record)
{
    const struct job *job = lookup_whole_job(call);
    if (!job || !lookup_check_owner(call, job, "rerun it"))
        return false;
    if (job->is_unfinished)
        return error_set(call->error, ERROR_CONFLICT, "the job has not ended; wait for it, or cancel it first");
    __attribute__((cleanup(submission_release))) struct submission submission;
    return submission_rerun(&submission, admission_of(call), job, call->error) && apply(call, &submission, record);
}

static cJSON *placement_json(const struct dry_placement *placement)
{
    cJSON *object = json_object();
    json_put(object, "node", json_text(placement->node->name));
    json_put(object, "job", json_integer((int64_t)placement->job));
    json_put(object, "index", json_integer(placement->index));
    json_put(object, "gpus", amounts_devices_json(placement->gpus));
    return object;
}

static cJSON *eviction_json(const struct dry_eviction *eviction)
{
    const struct task *task = eviction->attempt->task;
    char id[TASK_ID_TEXT_SIZE];
    cJSON *object = json_object();
    json_put(object, "task", json_text(id_format_task(task->job->id, task->index, id)));
    json_put(object, "node", json_text(eviction->attempt->node_name));
    json_put(object, "ground", json_text(EVICTION_GROUND_NAMES[eviction->ground]));
    return object;
}

static bool rehearse(struct call *call)
{
    __attribute__((cleanup(submission_release))) struct submission submission;
    if (!submission_read(&submission, admission_of(call), call->body, call->error) ||
        !submission_check(&submission, call->error))
        return false;
    const struct resource_kinds *kinds = &call->model->kinds;
    struct dry_run run = scheduler_dry_run(call->scheduler, submission.specs, submission.count);
    call->answer = json_object();
    cJSON *placements = json_put(call->answer, "placements", json_array());
    for (guint index = 0; index < run.placements->len; index++)
        json_append(placements, placement_json(&g_array_index(run.placements, struct dry_placement, index)));
    cJSON *evictions = json_put(call->answer, "evictions", json_array());
    for (guint index = 0; index < run.evictions->len; index++)
        json_append(evictions, eviction_json(&g_array_index(run.evictions, struct dry_eviction, index)));
    json_put(call->answer, "why", run.why.reason == WHY_NOTHING_WAITS ? json_null() : job_view_why(kinds, &run.why));
    json_put(call->answer, "truncated", json_bool(run.truncated));
    dry_run_release(&run);
    return true;
}

static bool post_jobs(struct call *call)
{
    bool dry_run = false;
    return query_bool(call, "dry_run", &dry_run) && (dry_run ? rehearse(call) : make_once(call, call->body, submit));
}

static bool post_rerun(struct call *call)
{
    g_autoptr(cJSON) request = cJSON_CreateString(call->parameters[0]);
    return query_refuse_body(call) && make_once(call, request, rerun);
}

const struct route submit_routes[] = {
    {"POST", "/v1/jobs", ROUTE_USERS, post_jobs, "dry_run"},
    {"POST", "/v1/jobs/{id}/rerun", ROUTE_USERS, post_rerun},
    {NULL},
};
