#include "api/routes/jobs/view.h"

#include "api/fields/amounts.h"
#include "api/fields/constraints.h"
#include "api/fields/fields.h"
#include "api/routes/jobs/after.h"
#include "base/json/write.h"
#include "service/model/services/revision.h"

static cJSON *counts_json(struct task_counts counts)
{
    cJSON *object = json_object();
    json_put(object, "pending", json_integer(counts.pending));
    json_put(object, "running", json_integer(counts.running));
    json_put(object, "succeeded", json_integer(counts.succeeded));
    json_put(object, "failed", json_integer(counts.failed));
    json_put(object, "cancelled", json_integer(counts.cancelled));
    return object;
}

static const char *reason_of(const struct job *job)
{
    const struct dependencies *dependencies = job_dependencies(job);
    return dependencies && dependencies->verdict == DEPENDENCY_FAILED ? "dependency_failed" : NULL;
}

static const char *rollout_state(const struct service *service, uint32_t outdated)
{
    if (service->rollback_cause)
        return outdated > 0 ? "rolling_back" : "rolled_back";
    return outdated > 0 || service->revision != service->stable_revision ? "rolling" : "complete";
}

static cJSON *rollout_json(const struct service *service)
{
    uint32_t outdated = service_count_outdated(service->job);
    cJSON *object = json_object();
    json_put(object, "state", json_text(rollout_state(service, outdated)));
    json_put(object, "revision", json_integer(service->revision));
    json_put(object, "outdated", json_integer(outdated));
    json_put(object, "message", json_text(service->rollback_cause));
    return object;
}

const char *job_view_name(const struct call *call, const struct job *job)
{
    return job->has_private_name && !call_acts_for(call, job->account->user) ? job_public_name(job)
                                                                             : job_given_name(job);
}

cJSON *job_view_json(const struct call *call, const struct job *job)
{
    struct service *service = job_service(job);
    g_autoptr(job_details_t) details = job_details(job);
    details->name = job_view_name(call, job);
    struct field_values values = {&JOB_FIELDS, {(void *)&job->settings, details, service ? &service->settings : NULL}};
    char id[ID_TEXT_SIZE];
    cJSON *object = json_object();
    json_put(object, "id", json_text(id_format(job->id, id)));
    json_put(object, "state", json_text(JOB_STATE_NAMES[job_state(job)]));
    json_put(object, "reason", json_text(reason_of(job)));
    json_put(object, "tasks", counts_json(job_counts(job)));
    json_put(object, "user", json_text(job->account->user));
    json_put(object, "queue", json_text(job->account->queue->path));
    fields_put(object, values, NULL, call_acts_for(call, job->account->user));
    json_put(object, "resources", amounts_request_json(&call->model->kinds, job->request));
    json_put(object, "constraints", constraints_json(job->request));
    json_put(object, "after", after_json(job));
    json_put(object, "rerun_of", json_text(job_rerun(job) ? id_format(job_rerun(job)->original, id) : NULL));
    json_put(object, "rollout", service ? rollout_json(service) : json_null());
    json_put(object, "submitted_at", json_time(job->submitted_at_ms));
    json_put(object, "finished_at", json_time(job->finished_at_ms));
    return object;
}

static void put_count(cJSON *object, const char *objection, uint32_t nodes)
{
    if (nodes > 0)
        json_put_copy(object, objection, json_integer(nodes));
}

static cJSON *tally_json(const struct resource_kinds *kinds, const struct node_tally *tally)
{
    cJSON *object = json_object();
    json_put(object, "total", json_integer(tally->total));
    for (int rule = 0; rule < REFUSAL_COUNT; rule++)
        if (NODE_RULES[rule].name)
            put_count(object, NODE_RULES[rule].name, tally->refused[rule]);
    for (unsigned kind = 0; kind < RESOURCE_KINDS_MAX; kind++) {
        g_autofree char *objection = g_strconcat("insufficient_", kinds->name[kind], NULL);
        put_count(object, objection, tally->insufficient[kind]);
    }
    g_autofree char *unoffered = g_strconcat("insufficient_", tally->unoffered_name, NULL);
    put_count(object, unoffered, tally->refused[REFUSAL_UNOFFERED]);
    put_count(object, "reserved", tally->reserved);
    put_count(object, "fits", tally->fits);
    return object;
}

cJSON *job_view_why(const struct resource_kinds *kinds, const struct why *why)
{
    cJSON *object = json_object();
    json_put(object, "reason", json_text(why->reason == WHY_NOTHING_WAITS ? NULL : WHY_REASON_NAMES[why->reason]));
    json_put(object, "message", json_text(why->message));
    json_put(object, "nodes", tally_json(kinds, &why->nodes));
    json_put(object, "estimated_start", amounts_time_json(why->estimated_start_ms));
    return object;
}
