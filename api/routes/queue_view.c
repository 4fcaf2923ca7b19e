#include "api/routes/queue_view.h"

#include "api/routes/amounts.h"
#include "service/scheduler/scheduler.h"
#include "json/write.h"

static cJSON *ratio_json(double ratio)
{
    return ratio < 0 ? json_null() : cJSON_CreateNumber(ratio);
}

static cJSON *limit_json(int64_t limit)
{
    return limit == NEVER || limit == UNSET ? json_null() : json_integer(limit);
}

static cJSON *duration_or_never_json(int64_t duration_ms)
{
    return duration_ms == NEVER ? json_text("never") : amounts_duration_json(duration_ms);
}

static cJSON *named_json(const struct model *model, resource_set named, const struct resources *amounts)
{
    return amounts_setting_json(&model->kinds, &(struct bound_setting){.named = named, .amounts = *amounts});
}

static void put_if_set(cJSON *group, const char *key, cJSON *value)
{
    if (cJSON_IsNull(value))
        cJSON_Delete(value);
    else
        json_put(group, key, value);
}

static cJSON *null_if_empty(cJSON *group)
{
    if (group->child)
        return group;
    cJSON_Delete(group);
    return json_null();
}

static cJSON *user_limit_json(const struct model *model, const struct user_limit *limit)
{
    if (!limit->present)
        return json_null();
    cJSON *weights = json_object(), *group = json_object();
    for (size_t index = 0; index < limit->weight_count; index++)
        json_put_copy(weights, limit->weights[index].user, ratio_json(limit->weights[index].weight));
    put_if_set(group, "min_percent", ratio_json(limit->min_percent));
    put_if_set(group, "factor", ratio_json(limit->factor));
    put_if_set(group, "weights", null_if_empty(weights));
    put_if_set(group, "max", amounts_setting_json(&model->kinds, &limit->max));
    put_if_set(group, "max_running_jobs", limit_json(limit->max_running_jobs));
    return group;
}

static void put_inheritable(cJSON *object, const struct model *model, const struct inheritable *settings)
{
    cJSON *preemption = json_object(), *defaults = json_object();
    put_if_set(preemption, "after", duration_or_never_json(settings->preempt_after_ms));
    put_if_set(preemption, "share_threshold", ratio_json(settings->share_threshold));
    put_if_set(preemption, "hold", amounts_duration_json(settings->hold_ms));
    put_if_set(preemption, "max_grace", amounts_duration_json(settings->max_grace_ms));
    put_if_set(preemption, "protected",
               settings->is_protected == UNSET ? json_null() : json_bool(settings->is_protected));
    put_if_set(defaults, "resources", named_json(model, settings->defaults_named, &settings->defaults));
    put_if_set(defaults, "time_limit", amounts_duration_json(settings->default_time_limit_ms));

    json_put(object, "preemption", null_if_empty(preemption));
    json_put(object, "reserve_after", duration_or_never_json(settings->reserve_after_ms));
    json_put(object, "defaults", null_if_empty(defaults));
    json_put(object, "max_time_limit", amounts_duration_json(settings->max_time_limit_ms));
    json_put(object, "max_priority", limit_json(settings->max_priority));
    json_put(object, "submitters",
             settings->submitters ? json_texts((const char *const *)settings->submitters) : json_null());
}

cJSON *queue_view_settings(const struct model *model, const struct queue *queue)
{
    const struct queue_settings *settings = &queue->settings;
    cJSON *object = json_object();
    json_put(object, "path", json_text(queue->path));
    json_put(object, "weight", ratio_json(settings->weight));
    json_put(object, "min", amounts_setting_json(&model->kinds, &settings->min));
    json_put(object, "max", amounts_setting_json(&model->kinds, &settings->max));
    json_put(object, "policy", json_text(QUEUE_POLICY_NAMES[settings->policy]));
    json_put(object, "share_between", json_text(SHARE_BETWEEN_NAMES[settings->share_between]));
    json_put(object, "max_running_jobs", limit_json(settings->max_running_jobs));
    json_put(object, "user_limit", user_limit_json(model, &settings->user_limit));
    put_inheritable(object, model, &settings->inheritable);
    json_put(object, "closed", json_bool(settings->closed));
    return object;
}

static cJSON *effective_json(const struct model *model, const struct queue *queue)
{
    cJSON *object = json_object();
    json_put(object, "min", named_json(model, queue->min.named, &queue->min.amounts));
    json_put(object, "max", named_json(model, queue->max.named, &queue->max.amounts));
    put_inheritable(object, model, &queue->inherited);
    json_put(object, "closed", json_bool(queue_closed_by(queue) != NULL));
    return object;
}

cJSON *queue_view_json(struct call *call, const struct queue *queue)
{
    struct model *model = call->model;
    queue_bounds_refresh(model);
    resource_set offered = resources_present(&model->capacity);
    struct resources fair_share = scheduler_fair_share(call->scheduler, queue);

    cJSON *object = queue_view_settings(model, queue);
    json_put(object, "effective", effective_json(model, queue));
    json_put(object, "used", amounts_json(&model->kinds, &queue->all.of[HOLDING_USED], offered));
    json_put(object, "fair_share", amounts_json(&model->kinds, &fair_share, offered));
    json_put(object, "demand", amounts_demand_json(&model->kinds, queue, offered));
    cJSON *jobs = json_put(object, "jobs", json_object()), *tasks = json_put(object, "tasks", json_object());
    json_put(jobs, "unfinished", json_integer(queue->unfinished_jobs));
    json_put(jobs, "running", json_integer(queue->running_jobs));
    json_put(tasks, "pending", json_integer(queue->pending_tasks));
    json_put(tasks, "running", json_integer(queue->live_tasks));
    return object;
}
