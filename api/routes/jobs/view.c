#include "api/routes/jobs/view.h"

#include "api/fields/amounts.h"
#include "api/fields/constraints.h"
#include "api/fields/fields.h"
#include "api/routes/jobs/after.h"
#include "base/json/write.h"
#include "service/model/services/revision.h"

/* Most jobs print in less. */
enum { JOB_TEXT_ROOM = 1000 };

static void print_counts(GString *out, struct task_counts counts)
{
    json_print_open(out, '{');
    json_print_integer(json_key(out, "pending"), counts.pending);
    json_print_integer(json_key(out, "running"), counts.running);
    json_print_integer(json_key(out, "succeeded"), counts.succeeded);
    json_print_integer(json_key(out, "failed"), counts.failed);
    json_print_integer(json_key(out, "cancelled"), counts.cancelled);
    json_print_close(out, '}');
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

static void print_rollout(GString *out, const struct service *service)
{
    if (!service) {
        json_print_null(out);
        return;
    }
    uint32_t outdated = service_count_outdated(service->job);
    json_print_open(out, '{');
    json_print_text(json_key(out, "state"), rollout_state(service, outdated));
    json_print_integer(json_key(out, "revision"), service->revision);
    json_print_integer(json_key(out, "outdated"), outdated);
    json_print_text(json_key(out, "message"), service->rollback_cause);
    json_print_close(out, '}');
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
    g_autoptr(GString) out = g_string_sized_new(JOB_TEXT_ROOM);
    json_print_open(out, '{');
    json_print_text(json_key(out, "id"), id_format(job->id, id));
    json_print_text(json_key(out, "state"), JOB_STATE_NAMES[job_state(job)]);
    json_print_text(json_key(out, "reason"), reason_of(job));
    print_counts(json_key(out, "tasks"), job_counts(job));
    json_print_text(json_key(out, "user"), job->account->user);
    json_print_text(json_key(out, "queue"), job->account->queue->path);
    fields_print(out, values, NULL, call_acts_for(call, job->account->user));
    json_print_and_free(json_key(out, "resources"), amounts_request_json(&call->model->kinds, job->request));
    json_print_and_free(json_key(out, "constraints"), constraints_json(job->request));
    json_print_and_free(json_key(out, "after"), after_json(job));
    json_print_text(json_key(out, "rerun_of"), job_rerun(job) ? id_format(job_rerun(job)->original, id) : NULL);
    print_rollout(json_key(out, "rollout"), service);
    json_print_time(json_key(out, "submitted_at"), job->submitted_at_ms);
    json_print_time(json_key(out, "finished_at"), job->finished_at_ms);
    json_print_close(out, '}');
    return json_printed(out);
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
