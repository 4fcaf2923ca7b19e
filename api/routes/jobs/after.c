#include "api/routes/jobs/after.h"

#include <string.h>

#include "api/routes/bodies.h"
#include "base/json/write.h"
#include "base/units.h"
#include "service/model/job/index.h"
#include "service/model/job/number.h"

struct after_item {
    const cJSON *job;
    int64_t index, task; /* -1 when absent */
    enum dependency_condition on;
    bool each;
    int64_t delay_ms;
    int64_t number; /* ignored, so that a job that was read back can be submitted */
};

const struct json_field dependency_fields[] = {
    {"job", json_read_any, JSON_AT(struct after_item, job)},
    {"index", json_read_integer, JSON_AT(struct after_item, index), .most = INT32_MAX},
    {"task", json_read_integer, JSON_AT(struct after_item, task), .most = TASK_INDEX_MAX},
    {"on", json_read_choice, JSON_AT(struct after_item, on), .detail = DEPENDENCY_CONDITION_NAMES},
    {"delay", json_read_duration, JSON_AT(struct after_item, delay_ms), .most = UNITS_DURATION_MAX_MS},
    {"each", json_read_bool, JSON_AT(struct after_item, each)},
    {"number", json_read_integer, JSON_AT(struct after_item, number), .most = NUMBER_MAX},
    {NULL},
};

/* A job's own number names all of it, and any other one task. */
static bool find_job(const cJSON *value, struct model *model, struct dependency *dependency, struct error *error)
{
    g_autofree char *digits = cJSON_IsNumber(value) ? g_strdup_printf("%.17g", value->valuedouble) : NULL;
    const char *text = digits ? digits : cJSON_GetStringValue(value);
    if (!text)
        return json_refuse(value, error, "the id or the number of a job or a task");
    uint32_t index;
    const struct job *job = job_find_by_task_text(model, text, &index);
    if (job && (strchr(text, '.') || index != job_index_at(job, 0))) {
        if (dependency->is_on_task)
            return error_invalid(error, NULL, "this names a task already; leave \"task\" out");
        dependency->is_on_task = true;
        dependency->task = index;
    }
    if (!job && !(job = job_find_by_text(model, text)))
        return error_invalid(error, NULL, "there is no job \"%.64s\"; `berth jobs` lists those that are still kept",
                             text);
    dependency->job = job->id;
    return true;
}

static bool read_item(const cJSON *object, struct model *model, size_t position, struct dependency *dependency,
                      struct error *error)
{
    struct after_item item = {.index = -1, .task = -1};
    if (!cJSON_IsObject(object))
        return json_refuse(object, error, "{\"job\": ID}, or {\"index\": N} for an earlier job of the same array");
    if (!json_read_fields(object, dependency_fields, &item, error))
        return false;
    if ((item.job != NULL) == (item.index >= 0))
        return error_invalid(error, NULL, "give either \"job\" or \"index\"");
    if (item.delay_ms && item.on != ON_START)
        return error_invalid(error, "delay", "a delay counts from a start; add \"on\": \"start\", or leave it out");
    *dependency = (struct dependency){.on = item.on,
                                      .each = item.each,
                                      .is_on_task = item.task >= 0,
                                      .task = (uint32_t)MAX(item.task, 0),
                                      .delay_ms = item.delay_ms};
    if (item.job)
        return find_job(item.job, model, dependency, error) || error_within(error, "job");
    dependency->job = job_coming_id(model, (size_t)item.index);
    return (size_t)item.index < position ||
           error_invalid(error, "index",
                         "a job can wait only for one that comes before it in the same array, and this one is at %zu",
                         position);
}

/* For a job that is not in the model yet. */
static const struct job_spec *coming_spec(const struct model *model, const struct job_spec *specs, struct id id)
{
    return &specs[id.counter - job_coming_id(model, 0).counter];
}

static bool spec_has_task(const struct job_spec *spec, uint32_t index)
{
    if (!spec->details.indices)
        return index < spec->settings.count;
    g_autofree struct indices *indices = indices_parse(spec->details.indices, &(struct error){0});
    return indices_at(indices, indices_position(indices, index)) == index;
}

static bool check_task(struct model *model, const struct job_spec *specs, const struct dependency *dependency,
                       struct error *error)
{
    const struct job *job = job_find(model, dependency->job);
    const struct job_spec *spec = job ? NULL : coming_spec(model, specs, dependency->job);
    if ((job ? job->settings.kind : spec->settings.kind) == JOB_SERVICE)
        return error_invalid(error, "task", "a service's tasks come and go, so a job can wait only for all of it");
    return (job ? job_has_task(job, dependency->task) : spec_has_task(spec, dependency->task)) ||
           error_invalid(error, "task", "that job has no task with the index %u", dependency->task);
}

static bool check_each(struct model *model, const struct job_spec *specs, size_t position,
                       const struct dependency *dependency, size_t each_count, struct error *error)
{
    const struct job *job = job_find(model, dependency->job);
    const struct job_settings *own = &specs[position].settings;
    const struct job_settings *awaited = job ? &job->settings : &coming_spec(model, specs, dependency->job)->settings;
    if (own->gang)
        return error_invalid(error, "each", "a gang's tasks start together, so it can wait only for whole jobs");
    if (own->kind == JOB_SERVICE || awaited->kind == JOB_SERVICE)
        return error_invalid(error, "each", "a service's tasks are not paired with others; leave this out");
    if (own->after_any || dependency->is_on_task || dependency->on == ON_START)
        return error_invalid(error, "each", "this cannot go with %s; leave one of the two out",
                             own->after_any           ? "after_any"
                             : dependency->is_on_task ? "a single task"
                                                      : "a start");
    return each_count <= DEPENDENCIES_EACH_MAX ||
           error_invalid(error, "each", "at most %d of a job's dependencies can have this", DEPENDENCIES_EACH_MAX);
}

bool after_read(const cJSON *array, struct model *model, struct job_spec *specs, size_t position, struct error *error)
{
    struct job_spec *spec = &specs[position];
    if (!json_read_array(&(struct json_field){.most = DEPENDENCIES_MAX}, array, &array, error))
        return false;
    struct dependency *after = g_new(struct dependency, cJSON_GetArraySize(array));
    spec->after = after;
    size_t each_count = 0;
    JSON_EACH(item, array) {
        struct dependency *dependency = &after[spec->after_count++];
        if (!read_item(item, model, position, dependency, error) ||
            (dependency->is_on_task && !check_task(model, specs, dependency, error)) ||
            (dependency->each && !check_each(model, specs, position, dependency, ++each_count, error)))
            return json_blame(array, item, error);
    }
    return true;
}

cJSON *after_item_json(struct model *model, const struct dependency *dependency)
{
    char id[ID_TEXT_SIZE];
    cJSON *item = json_object();
    json_put(item, "job", json_text(id_format(dependency->job, id)));
    const struct job *awaited = job_find(model, dependency->job);
    if (awaited && awaited->number)
        json_put(item, "number", json_integer((int64_t)awaited->number));
    if (dependency->is_on_task)
        json_put(item, "task", json_integer(dependency->task));
    json_put(item, "on", json_text(DEPENDENCY_CONDITION_NAMES[dependency->on]));
    if (dependency->delay_ms)
        json_put(item, "delay", json_thousandths(dependency->delay_ms));
    if (dependency->each)
        json_put(item, "each", json_bool(true));
    return item;
}

cJSON *after_json(struct model *model, const struct job *job)
{
    const struct dependencies *all = job_dependencies(job);
    cJSON *array = json_array();
    for (uint32_t index = 0; all && index < all->count; index++)
        json_append(array, after_item_json(model, &all->edges[index].dependency));
    return array;
}
