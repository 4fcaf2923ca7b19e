#include "api/routes/jobs/fields.h"

#include <string.h>

#include "api/fields/constraints.h"
#include "api/fields/fields.h"
#include "base/text.h"

static struct field_values values_of(struct job_spec *spec)
{
    return (struct field_values){&JOB_FIELDS, {&spec->settings, &spec->details, &spec->service}};
}

static bool check_gang(const struct job_settings *settings, struct error *error)
{
    if (settings->gang && settings->count > GANG_COUNT_MAX)
        return error_invalid(error, "count", "a gang can have at most %d tasks", GANG_COUNT_MAX);
    if (settings->gang && settings->max_parallel && settings->max_parallel < settings->count)
        return error_invalid(error, "max_parallel", "a gang runs all its %u tasks at once; leave this out",
                             settings->count);
    return true;
}

/* For these the nearest name would mislead: that to "cpu" is "cwd". Returns false. */
static bool hint_at_misplaced_resource(struct error *error)
{
    static const char *const resources[] = {"cpu", "cpus", "memory", "mem", "disk", "gpu", "gpus", NULL};
    int index = text_index(error->field, resources);
    return index >= 0 && error_invalid(error, resources[index],
                                       "unknown field \"%s\"; amounts go within \"resources\", as in "
                                       "\"resources\": {\"cpu\": 2, \"memory\": \"4Gi\"}",
                                       resources[index]);
}

/* Before they are read, since no value would do. */
static bool check_service_fields(const cJSON *object, struct error *error)
{
    FIELDS_EACH(field, &JOB_FIELDS)
        if (field->part == JOB_SERVICE_SETTINGS && field_name_in(field, NULL) && json_get(object, field->name) &&
            strcmp(json_get_text(object, "kind", JOB_KIND_NAMES[JOB_BATCH]), JOB_KIND_NAMES[JOB_BATCH]) == 0)
            return error_invalid(error, field->name,
                                 "only a service has \"%s\"; add \"kind\": \"service\", or leave it out", field->name);
    return true;
}

static bool check_service(const struct job_spec *spec, struct error *error)
{
    if (spec->settings.kind == JOB_SERVICE && !spec->settings.requeue)
        return error_invalid(error, "requeue", "a service is restarted however it ends; leave this out");
    return !job_command_is_script(spec->details.health_check.text) ||
           error_invalid(error, "health.command",
                         "a check cannot be a script; give a shell command, or a program and its arguments");
}

bool job_fields_read(const cJSON *object, struct job_spec *spec, const char **queue, struct error *error)
{
    static const struct json_field of_spec[] = {
        {"user", json_read_name, JSON_AT(struct job_spec, user), .detail = TEXT_NAME_MARKS},
        {"constraints", constraints_read},
        {NULL},
    };
    static const struct json_field of_queue[] = {{"queue", json_read_text}, {NULL}};
    *spec = (struct job_spec){.settings = job_settings_default(), .service = service_settings_default()};
    fields_init(&JOB_FIELDS, JOB_DETAILS, &spec->details);
    spec->settings.time_limit_ms = UNSET;
    if (!check_service_fields(object, error))
        return false;
    if (!fields_read(object, values_of(spec), NULL, error))
        return hint_at_misplaced_resource(error);
    return json_read_known_fields(object, of_spec, spec, error) &&
           json_read_known_fields(object, of_queue, queue, error) && check_gang(&spec->settings, error) &&
           check_service(spec, error);
}

static char *list_fields(unsigned trait)
{
    GString *names = g_string_new(NULL);
    FIELDS_EACH(field, &JOB_FIELDS)
        if (field->traits & trait)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", field->name);
    return g_string_free(names, FALSE);
}

static bool check_changeable(const cJSON *object, const struct field *field, const struct job *job, struct error *error)
{
    const char *name = field->name;
    if (field->traits & FIELD_CHANGES || !field_name_in(field, NULL) || !cJSON_GetObjectItemCaseSensitive(object, name))
        return true;
    if (field->traits & FIELD_CHANGES_IN_SERVICE)
        return job_is_service(job) || !json_get(object, name) ||
               error_invalid(error, name, "\"%s\" can be changed only in a service; cancel this job and submit another",
                             name);
    g_autofree char *changeable = list_fields(job_is_service(job) ? FIELD_ANY_CHANGE : FIELD_CHANGES);
    return error_invalid(error, name, "\"%s\" is fixed at submission; what can change is %s", name, changeable);
}

/* A variable that a change of `env` removes is gone from the task, wherever it came from. */
static void prune_inherited_env(const cJSON *change, const char **pairs)
{
    g_autoptr(GHashTable) removed = g_hash_table_new(text_hash, g_str_equal);
    JSON_EACH(member, change)
        if (cJSON_IsNull(member))
            g_hash_table_add(removed, member->string);
    const char **next = pairs;
    for (const char **pair = pairs; *pair && !cJSON_IsNull(change); pair += 2) {
        if (!g_hash_table_contains(removed, pair[0])) {
            *next++ = pair[0];
            *next++ = pair[1];
        }
    }
    *next = NULL;
}

bool job_fields_read_change(const cJSON *object, const struct job *job, struct job_spec *spec, struct error *error)
{
    *spec = job_spec_of(job);
    FIELDS_EACH(field, &JOB_FIELDS)
        if (cJSON_IsObject(object) && !check_changeable(object, field, job, error))
            return false;
    if (!fields_read_change(object, values_of(spec), error))
        return false;
    if (job->settings.gang && spec->settings.count != job->settings.count)
        return error_invalid(error, "count", "a gang keeps its size; cancel this service and submit another");
    if (spec->details.inherited_env)
        prune_inherited_env(cJSON_GetObjectItemCaseSensitive(object, "env"), spec->details.inherited_env);
    return check_gang(&spec->settings, error);
}
