#include "cli/slurm/step/target.h"

#include "cli/slurm/job_id.h"

#include <inttypes.h>

static cJSON *get(const struct driver *driver, struct error *error, const char *format, ...) G_GNUC_PRINTF(3, 4);

static cJSON *get(const struct driver *driver, struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *path = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return driver_send(driver, "GET", path, NULL, error);
}

static cJSON *get_tasks(const struct target *target, const struct driver *driver, const struct job_id *id,
                        struct error *error)
{
    if (json_get_bool(target->job, "gang")) {
        g_autoptr(cJSON) page =
            get(driver, error, "/v1/jobs/%" PRId64 "/tasks?limit=%" PRId64, id->number, target->allocation.nodes);
        return cJSON_DetachItemFromObjectCaseSensitive(page, "items");
    }
    cJSON *task = id->elements ? get(driver, error, "/v1/tasks/%" PRId64 ".%u", id->number, indices_at(id->elements, 0))
                               : get(driver, error, "/v1/tasks/%" PRId64, id->number);
    cJSON *tasks = task ? cJSON_CreateArray() : NULL;
    cJSON_AddItemToArray(tasks, task);
    return tasks;
}

static bool fetch(struct target *target, const struct driver *driver, const struct job_id *id, struct error *error)
{
    if (id->step != JOB_ID_NO_STEP || (id->elements && id->elements->count > 1))
        return error_set(error, ERROR_NOT_FOUND, "it names no single job");
    if (!(target->job = get(driver, error, "/v1/jobs/%" PRId64, id->number)))
        return false;
    target->allocation = allocation_of(target->job);
    return (target->tasks = get_tasks(target, driver, id, error)) != NULL;
}

bool target_find(struct target *target, const struct driver *driver, const char *id, struct error *error)
{
    __attribute__((cleanup(job_id_clear))) struct job_id parsed = {0};
    if (!job_id_parse(id, &parsed, error) || !fetch(target, driver, &parsed, error))
        return error->kind == ERROR_NOT_FOUND &&
               error_set(error, ERROR_NOT_FOUND, "job %s: Invalid job id specified", id);
    JSON_EACH(task, target->tasks) {
        const char *state = json_get_text(task, "state", "");
        if (!g_str_equal(state, "running") && !g_str_equal(state, "assigned"))
            return error_set(error, ERROR_CONFLICT, "job %s is not running: its state is %s", id, state);
    }
    g_autofree char *number = g_strdup_printf("%" PRId64, target_number(target));
    target->is_callers = g_strcmp0(g_getenv("SLURM_JOB_ID"), number) == 0;
    return true;
}

void target_release(struct target *target)
{
    cJSON_Delete(target->job);
    cJSON_Delete(target->tasks);
}

const cJSON *target_task(const struct target *target)
{
    return json_first(target->tasks);
}

int64_t target_number(const struct target *target)
{
    return json_get_integer(target->allocation.is_array ? target_task(target) : target->job, "number", 0);
}

int target_find_node(const struct target *target, const char *name)
{
    int at = 0;
    JSON_EACH(task, target->tasks) {
        if (g_str_equal(json_get_text(task, "node", ""), name))
            return at;
        at++;
    }
    return -1;
}
