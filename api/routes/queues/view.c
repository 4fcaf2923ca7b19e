#include "api/routes/queues/view.h"

#include "api/fields/amounts.h"
#include "api/fields/fields.h"
#include "base/json/write.h"
#include "service/model/queue/bounds.h"
#include "service/model/queue/past_use.h"
#include "service/scheduler/scheduler.h"

bool queue_view_read(const cJSON *object, struct kinds_draft *kinds, struct queue_settings *settings,
                     struct error *error)
{
    *settings = queue_settings_default();
    settings->user_limit.present = json_get(object, "user_limit") != NULL;
    struct field_values values = {&QUEUE_FIELDS, {settings, &settings->user_limit, &settings->inheritable}};
    return fields_read(object, values, kinds, error);
}

cJSON *queue_view_settings(const struct model *model, const struct queue *queue)
{
    struct queue_settings *settings = (struct queue_settings *)&queue->settings;
    struct user_limit *limit = settings->user_limit.present ? &settings->user_limit : NULL;
    cJSON *object = json_object();
    json_put(object, "path", json_text(queue->path));
    fields_put(object, (struct field_values){&QUEUE_FIELDS, {settings, limit, &settings->inheritable}}, &model->kinds,
               true);
    return object;
}

static cJSON *effective_json(const struct model *model, const struct queue *queue)
{
    struct field_values inherited = {&QUEUE_FIELDS, {[QUEUE_INHERITABLE] = (void *)&queue->inherited}};
    cJSON *object = json_object();
    json_put(object, "min", amounts_bound_json(&model->kinds, &queue->min));
    json_put(object, "max", amounts_bound_json(&model->kinds, &queue->max));
    fields_put(object, inherited, &model->kinds, true);
    cJSON_DeleteItemFromObjectCaseSensitive(object, "user_limit");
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
    json_put(object, "past_use", amounts_mean_json(&model->kinds, past_use_of(queue, NULL), offered));
    json_put(object, "fair_share", amounts_json(&model->kinds, &fair_share, offered));
    json_put(object, "demand", amounts_demand_json(&model->kinds, queue, offered));
    cJSON *jobs = json_put(object, "jobs", json_object()), *tasks = json_put(object, "tasks", json_object());
    json_put(jobs, "unfinished", json_integer(queue->unfinished_jobs));
    json_put(jobs, "running", json_integer(queue->running_jobs));
    json_put(tasks, "pending", json_integer(queue->pending_tasks));
    json_put(tasks, "running", json_integer(queue->live_tasks));
    return object;
}

cJSON *queue_view_user(const struct model *model, const struct account *account)
{
    resource_set offered = resources_present(&model->capacity);
    cJSON *object = json_object();
    json_put(object, "queue", json_text(account->queue->path));
    json_put(object, "user", json_text(account->user));
    json_put(object, "weight", cJSON_CreateNumber(account->weight));
    json_put(object, "used", amounts_json(&model->kinds, &account->all.of[HOLDING_USED], offered));
    json_put(object, "past_use", amounts_mean_json(&model->kinds, past_use_of(account->queue, account), offered));
    return object;
}
