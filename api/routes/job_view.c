#include "api/routes/job_view.h"

#include "api/routes/after.h"
#include "api/routes/amounts.h"
#include "api/routes/constraints.h"
#include "api/routes/service_fields.h"
#include "base/units.h"
#include "json/write.h"

static cJSON *pairs_json(const char *const *pairs)
{
    cJSON *object = json_object();
    for (; *pairs; pairs += 2)
        json_put_copy(object, pairs[0], json_text(pairs[1]));
    return object;
}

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

static void put_settings(cJSON *object, const struct job_settings *settings)
{
    json_put(object, "count", json_integer(settings->count));
    json_put(object, "max_parallel", settings->max_parallel ? json_integer(settings->max_parallel) : json_null());
    json_put(object, "priority", json_integer(settings->priority));
    json_put(object, "tier", json_text(TIER_NAMES[settings->tier]));
    json_put(object, "gang", json_bool(settings->gang));
    json_put(object, "time_limit", amounts_duration_json(settings->time_limit_ms));
    json_put(object, "kill_signal", json_text(units_signal_name(settings->kill_signal)));
    json_put(object, "kill_grace", json_thousandths(settings->kill_grace_ms));
    json_put(object, "retries", json_integer(settings->retries));
    json_put(object, "requeue", json_bool(settings->requeue));
    json_put(object, "held", json_bool(settings->held));
}

static const char *reason_of(const struct job *job)
{
    const struct dependencies *dependencies = job_dependencies(job);
    return dependencies && dependencies->verdict == DEPENDENCY_FAILED ? "dependency_failed" : NULL;
}

static void put_extras(cJSON *object, const struct job *job, const struct job_details *details)
{
    char id[ID_TEXT_SIZE];
    json_put(object, "after", after_json(job));
    json_put(object, "rerun_of", json_text(job_rerun(job) ? id_format(job_rerun(job)->original, id) : NULL));
    json_put(object, "ports", json_texts(details->ports));
    json_put(object, "health", service_health_json(job, details, false));
    json_put(object, "update", service_update_json(job));
    json_put(object, "rollout", service_rollout_json(job));
}

const char *job_view_name(const struct call *call, const struct job *job)
{
    return job->has_private_name && !call_acts_for(call, job->account->user) ? job_public_name(job)
                                                                             : job_given_name(job);
}

cJSON *job_view_json(const struct call *call, const struct job *job)
{
    bool is_owner = call_acts_for(call, job->account->user);
    g_autofree struct job_details *details = job_details(job);
    char id[ID_TEXT_SIZE];
    cJSON *object = json_object();
    json_put(object, "id", json_text(id_format(job->id, id)));
    json_put(object, "name", json_text(job_view_name(call, job)));
    json_put(object, "state", json_text(JOB_STATE_NAMES[job_state(job)]));
    json_put(object, "reason", json_text(reason_of(job)));
    json_put(object, "tasks", counts_json(job_counts(job)));
    json_put(object, "user", json_text(job->account->user));
    json_put(object, "queue", json_text(job->account->queue->path));
    json_put(object, "kind", json_text(JOB_KIND_NAMES[job->settings.kind]));
    if (is_owner || !job_command_is_script(details->command_text))
        json_put(object, "command",
                 details->command_text ? json_text(details->command_text) : json_texts(details->command));
    json_put(object, "resources", amounts_request_json(&call->model->kinds, job->request));
    json_put(object, "constraints", constraints_json(job->request));
    json_put(object, "labels", pairs_json(details->labels));
    put_settings(object, &job->settings);
    put_extras(object, job, details);
    if (is_owner) {
        json_put(object, "env", pairs_json(details->env));
        json_put(object, "cwd", json_text(details->cwd));
    }
    json_put(object, "output", json_text(details->output));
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
    put_count(object, "unavailable", tally->unavailable);
    put_count(object, "other_users", tally->other_users);
    put_count(object, "cannot_run", tally->cannot_run);
    put_count(object, "dedicated", tally->dedicated);
    put_count(object, "constraint", tally->constraint);
    put_count(object, "limit", tally->limit);
    for (unsigned kind = 0; kind < RESOURCE_KINDS_MAX; kind++) {
        g_autofree char *objection = g_strconcat("insufficient_", kinds->name[kind], NULL);
        put_count(object, objection, tally->insufficient[kind]);
    }
    g_autofree char *unoffered = g_strconcat("insufficient_", tally->unoffered_name, NULL);
    put_count(object, unoffered, tally->unoffered);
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
