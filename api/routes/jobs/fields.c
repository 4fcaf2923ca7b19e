#include "api/routes/jobs/fields.h"

#include <string.h>

#include "api/fields/constraints.h"
#include "api/fields/fields.h"
#include "api/fields/moment.h"
#include "api/fields/output_pattern.h"
#include "api/routes/jobs/image.h"
#include "base/text.h"
#include "base/units.h"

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
    if (settings->ends_with_first && (!settings->gang || settings->kind == JOB_SERVICE))
        return error_invalid(error, "ends_with_first", "this is for a gang that is no service; %s",
                             settings->gang ? "leave it out" : "make the job a gang, or leave it out");
    return true;
}

/* It implies two other fields, which may be given too, as they are in a job that has been read back. */
static bool follow_mpi(const cJSON *object, struct job_spec *spec, struct error *error)
{
    if (!spec->details.mpi)
        return true;
    if (spec->settings.kind == JOB_SERVICE)
        return error_invalid(error, "mpi", "a service cannot be an MPI job; leave this out");
    if (cJSON_IsFalse(json_get(object, "gang")) || cJSON_IsFalse(json_get(object, "ends_with_first")))
        return error_invalid(error, "mpi", "an MPI job is a gang that ends with its first task; leave those two out");
    spec->settings.gang = spec->settings.ends_with_first = true;
    return true;
}

/* A `count` beside them is allowed if it agrees, as it does in a job that has been read back. */
static bool count_indices(const cJSON *object, struct job_spec *spec, struct error *error)
{
    if (!spec->details.indices)
        return true;
    if (spec->settings.gang || spec->settings.kind == JOB_SERVICE)
        return error_invalid(error, "indices", "the tasks of a %s are numbered from 0; give a count",
                             spec->settings.gang ? "gang" : "service");
    g_autofree struct indices *indices = indices_parse(spec->details.indices, error);
    if (!indices)
        return error_within(error, "indices");
    if (json_get(object, "count") && spec->settings.count != indices->count)
        return error_invalid(error, "indices", "these name %u tasks, and count is %u; give only one of the two",
                             indices->count, spec->settings.count);
    spec->settings.count = indices->count;
    return true;
}

static bool check_warning(const struct job_spec *spec, struct error *error)
{
    int64_t limit_ms = spec->settings.time_limit_ms;
    return limit_ms == UNSET || spec->details.warn.before_ms < limit_ms ||
           error_invalid(error, "warn.before",
                         "the warning would come before the task starts; give less than its time_limit");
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
    for (field_rows rows = fields_index(&JOB_FIELDS, JOB_SERVICE_SETTINGS)->groups; rows;) {
        const struct field *field = field_rows_take(&JOB_FIELDS, &rows);
        if (json_get(object, field->name) &&
            strcmp(json_get_text(object, "kind", JOB_KIND_NAMES[JOB_BATCH]), JOB_KIND_NAMES[JOB_BATCH]) == 0)
            return error_invalid(error, field->name,
                                 "only a service has \"%s\"; add \"kind\": \"service\", or leave it out", field->name);
    }
    return true;
}

static bool check_service(const struct job_spec *spec, struct error *error)
{
    if (spec->settings.kind == JOB_SERVICE && !spec->settings.requeue)
        return error_invalid(error, "requeue", "a service is restarted however it ends; leave this out");
    if (spec->settings.kind == JOB_SERVICE && spec->details.input)
        return error_invalid(error, "stdin", "a service outlasts any client, so it can read from none; leave this out");
    if (spec->settings.kind == JOB_SERVICE && spec->details.requeue_on && spec->details.requeue_on[0])
        return error_invalid(error, "requeue_on", "a service is restarted however it ends; leave this out");
    return !job_command_is_script(spec->details.health_check.text) ||
           error_invalid(error, "health.command",
                         "a check cannot be a script; give a shell command, or a program and its arguments");
}

static bool check_path(const char *pattern, const char *field, struct error *error)
{
    return !pattern || output_pattern_check(pattern, error) || error_within(error, "%s", field);
}

static bool check_details(const struct job_details *details, struct error *error)
{
    int mask;
    if (details->umask && !units_parse_umask(details->umask, &mask, error))
        return error_within(error, "umask");
    if (details->input && details->input_file)
        return error_invalid(error, "input",
                             "the task reads from a client, as the job has \"stdin\"; leave one of the two out");
    return check_path(details->output, "output", error) && check_path(details->error_output, "error_output", error) &&
           check_path(details->input_file, "input", error);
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
           json_read_known_fields(object, of_queue, queue, error) && follow_mpi(object, spec, error) &&
           count_indices(object, spec, error) && check_gang(&spec->settings, error) && check_service(spec, error) &&
           check_warning(spec, error) && check_details(&spec->details, error) && job_image_check(&spec->details, error);
}

bool job_fields_read_start(const cJSON *object, int64_t now_ms, struct job_spec *spec, struct error *error)
{
    const cJSON *value = cJSON_GetObjectItemCaseSensitive(object, "start_at");
    if (cJSON_IsNull(value))
        spec->start_at_ms = 0;
    else if (value && !moment_read(value, now_ms, &spec->start_at_ms, error))
        return error_within(error, "start_at");
    return true;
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
    return check_gang(&spec->settings, error) && (!job_is_service(job) || job_image_check(&spec->details, error));
}
