#include "api/routes/jobs/after.h"

#include "api/routes/bodies.h"
#include "base/json/write.h"
#include "service/model/job/index.h"

struct after_item {
    const char *job;
    int64_t index; /* -1 when absent */
    enum dependency_condition on;
};

const struct json_field dependency_fields[] = {
    {"job", json_read_text, JSON_AT(struct after_item, job)},
    {"index", json_read_integer, JSON_AT(struct after_item, index), .most = INT32_MAX},
    {"on", json_read_choice, JSON_AT(struct after_item, on), .detail = DEPENDENCY_CONDITION_NAMES},
    {NULL},
};

static bool read_item(const cJSON *object, struct model *model, size_t position, struct dependency *dependency,
                      struct error *error)
{
    struct after_item item = {.index = -1};
    if (!cJSON_IsObject(object))
        return json_refuse(object, error, "{\"job\": ID}, or {\"index\": N} for an earlier job of the same array");
    if (!json_read_fields(object, dependency_fields, &item, error))
        return false;
    if ((item.job != NULL) == (item.index >= 0))
        return error_invalid(error, NULL, "give either \"job\" or \"index\"");
    dependency->on = item.on;
    if (item.job)
        return (id_parse(item.job, &dependency->job) && job_find(model, dependency->job)) ||
               error_invalid(error, "job", "there is no job \"%.64s\"; `berth jobs` lists those that are still kept",
                             item.job);
    dependency->job = job_coming_id(model, (size_t)item.index);
    return (size_t)item.index < position ||
           error_invalid(error, "index",
                         "a job can wait only for one that comes before it in the same array, and this one is at %zu",
                         position);
}

bool after_read(const cJSON *array, struct model *model, size_t position, struct job_spec *spec, struct error *error)
{
    if (!json_read_array(&(struct json_field){.most = DEPENDENCIES_MAX}, array, &array, error))
        return false;
    struct dependency *after = g_new(struct dependency, cJSON_GetArraySize(array));
    spec->after = after;
    JSON_EACH(item, array)
        if (!read_item(item, model, position, &after[spec->after_count++], error))
            return json_blame(array, item, error);
    return true;
}

cJSON *after_json(const struct job *job)
{
    const struct dependencies *all = job_dependencies(job);
    cJSON *array = json_array();
    for (uint32_t index = 0; all && index < all->count; index++) {
        const struct dependency *dependency = &all->edges[index].dependency;
        char id[ID_TEXT_SIZE];
        cJSON *item = json_append(array, json_object());
        json_put(item, "job", json_text(id_format(dependency->job, id)));
        json_put(item, "on", json_text(DEPENDENCY_CONDITION_NAMES[dependency->on]));
    }
    return array;
}
