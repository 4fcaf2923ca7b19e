#include "api/routes/job_fields.h"

#include <string.h>

#include "api/routes/bodies.h"
#include "api/routes/constraints.h"
#include "api/routes/ports.h"
#include "api/routes/service_fields.h"
#include "base/text.h"
#include "base/units.h"

enum { NAME_BYTES_MAX = 1024, LABELS_MAX = 32, PATH_BYTES_MAX = 4095, GRACE_MAX_MS = 3600000 };

#define BLANKS " \t\r\n"

static bool check_script(const char *text, struct error *error)
{
    if (g_str_has_prefix(text, "\xef\xbb\xbf"))
        return error_invalid(error, NULL, "the text starts with a byte-order mark; save it as UTF-8 without one");
    if (job_command_is_script(text) && text[strcspn(text, "\r\n")] == '\r')
        return error_invalid(error, NULL, "the script has Windows line ends (CRLF); save it with LF");
    return true;
}

bool job_fields_read_command(const struct json_field *field, const cJSON *value, const char **text, const char ***words,
                             struct error *error)
{
    if (cJSON_IsString(value) && value->valuestring[strspn(value->valuestring, BLANKS)]) {
        *text = value->valuestring;
        return check_script(*text, error);
    }
    if (!cJSON_IsArray(value) || !value->child)
        return json_refuse(value, error, "a program and its arguments as an array, or a shell command as a string");
    if (!json_read_texts(field, value, words, error))
        return false;
    return *(*words)[0] || error_invalid(error, "[0]", "the program's name is empty");
}

static bool read_command(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    struct job_details *details = place;
    return job_fields_read_command(field, value, &details->command_text, &details->command, error);
}

static bool read_name(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    const char *name;
    if (!json_read_text(field, value, &name, error))
        return false;
    *(const char **)place = g_strdup(name);
    return true;
}

static bool read_pairs(const cJSON *object, bool check_name(const char *, struct error *), const char ***pairs,
                       struct error *error)
{
    if (!cJSON_IsObject(object))
        return json_refuse(object, error, "an object of strings, such as {\"NAME\": \"value\"}");
    const char **next = *pairs = g_new0(const char *, 2 * (size_t)cJSON_GetArraySize(object) + 1);
    JSON_EACH(member, object) {
        if (!check_name(member->string, error) || (!cJSON_IsString(member) && !json_refuse(member, error, "a string")))
            return json_blame(object, member, error);
        *next++ = member->string;
        *next++ = member->valuestring;
    }
    return true;
}

static bool read_labels(G_GNUC_UNUSED const struct json_field *field, const cJSON *value, void *place,
                        struct error *error)
{
    if (cJSON_GetArraySize(value) > LABELS_MAX)
        return error_invalid(error, NULL, "a job can have at most %d labels", LABELS_MAX);
    return read_pairs(value, constraints_check_label, place, error);
}

static bool check_variable(const char *name, struct error *error)
{
    static const char *const clients[] = {"BERTH_SERVER",  "BERTH_TOKEN", "BERTH_TOKEN_FILE",
                                          "BERTH_CA_CERT", "BERTH_QUEUE", NULL};
    if (!*name || strchr(name, '='))
        return error_invalid(error, NULL, "a variable's name cannot be empty or hold \"=\"");
    if (g_str_has_prefix(name, "BERTH_") && text_index(name, clients) < 0)
        return error_invalid(error, NULL, "names that start with BERTH_ are set by Berth; choose another name");
    return true;
}

static bool read_env(G_GNUC_UNUSED const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    return read_pairs(value, check_variable, place, error);
}

static bool read_cwd(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    return json_read_text(field, value, place, error) &&
           (value->valuestring[0] == '/' || json_refuse(value, error, "a path that starts with \"/\""));
}

static bool read_signal(G_GNUC_UNUSED const struct json_field *field, const cJSON *value, void *place,
                        struct error *error)
{
    int number = value->valueint;
    if (cJSON_IsString(value)) {
        if (!units_parse_signal(value->valuestring, &number, error))
            return false;
    } else if (!cJSON_IsNumber(value) || value->valuedouble != number || !units_signal_name(number)) {
        return json_refuse(value, error, "a signal's name, such as \"TERM\"");
    }
    *(uint8_t *)place = (uint8_t)number;
    return true;
}

#define SETTING(member) JSON_AT(struct job_form, spec.settings.member)
#define DETAIL(member) JSON_AT(struct job_form, spec.details.member)

const struct json_field job_fields[] = {
    {"command", read_command, JSON_AT(struct job_form, spec.details), .required = true},
    {"resources", json_read_any, JSON_AT(struct job_form, resources)},
    {"name", read_name, DETAIL(name), .most = NAME_BYTES_MAX},
    {"labels", read_labels, DETAIL(labels)},
    {"count", json_read_integer, SETTING(count), .least = 1, .most = JOB_COUNT_MAX},
    {"max_parallel", json_read_integer, SETTING(max_parallel), .least = 1, .most = JOB_COUNT_MAX},
    {"queue", json_read_text, JSON_AT(struct job_form, queue)},
    {"user", json_read_name, JSON_AT(struct job_form, spec.user), .detail = TEXT_NAME_MARKS},
    {"priority", json_read_integer, SETTING(priority), .least = -JOB_PRIORITY_MAX, .most = JOB_PRIORITY_MAX},
    {"tier", json_read_choice, SETTING(tier), .detail = TIER_NAMES},
    {"constraints", constraints_read, JSON_AT(struct job_form, spec)},
    {"gang", json_read_bool, SETTING(gang)},
    {"time_limit", json_read_duration, SETTING(time_limit_ms), .least = 1, .most = UNITS_DURATION_MAX_MS},
    {"kill_signal", read_signal, SETTING(kill_signal)},
    {"kill_grace", json_read_duration, SETTING(kill_grace_ms), .most = GRACE_MAX_MS},
    {"retries", json_read_integer, SETTING(retries), .most = JOB_RETRIES_MAX},
    {"requeue", json_read_bool, SETTING(requeue)},
    {"env", read_env, DETAIL(env)},
    {"inherited_env", read_env, DETAIL(inherited_env)},
    {"cwd", read_cwd, DETAIL(cwd), .least = 1, .most = PATH_BYTES_MAX},
    {"output", json_read_text, DETAIL(output), .least = 1, .most = PATH_BYTES_MAX},
    {"held", json_read_bool, SETTING(held)},
    {"after", json_read_array, JSON_AT(struct job_form, after), .most = DEPENDENCIES_MAX},
    {"kind", json_read_choice, SETTING(kind), .detail = JOB_KIND_NAMES},
    {"ports", ports_read, DETAIL(ports), .most = JOB_PORTS_MAX},
    {"health", json_read_any, JSON_AT(struct job_form, health)},
    {"update", json_read_any, JSON_AT(struct job_form, update)},
    {NULL},
};

static const char *const CHANGES_OF_SERVICES[] = {"count", "command", "env", "resources", NULL};

const struct json_field job_change_fields[] = {
    {"priority", json_read_integer, SETTING(priority), .least = -JOB_PRIORITY_MAX, .most = JOB_PRIORITY_MAX},
    {"held", json_read_bool, SETTING(held)},
    {"max_parallel", json_read_integer, SETTING(max_parallel), .least = 1, .most = JOB_COUNT_MAX, .clearable = true},
    {"time_limit", json_read_duration, SETTING(time_limit_ms), .least = 1, .most = UNITS_DURATION_MAX_MS,
     .clearable = true, .cleared = NEVER},
    {"count", json_read_integer, SETTING(count), .least = 1, .most = JOB_COUNT_MAX},
    {"command", read_command, JSON_AT(struct job_form, spec.details)},
    {"env"}, /* null has a meaning here, so merge_env() reads it */
    {"resources", json_read_any, JSON_AT(struct job_form, resources)},
    {NULL},
};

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

bool job_fields_read(const cJSON *object, struct job_form *form, struct error *error)
{
    *form = (struct job_form){.spec.settings = job_settings_default()};
    form->spec.settings.time_limit_ms = UNSET;
    if (!json_read_fields(object, job_fields, form, error))
        return hint_at_misplaced_resource(error);
    if (!check_gang(&form->spec.settings, error) || !service_fields_read(form, error))
        return false;
    if (!form->spec.details.name)
        form->spec.details.name = job_default_name(&form->spec.details);
    return true;
}

void job_fields_release(struct job_spec *spec)
{
    constraints_release(spec);
    g_free((char *)spec->details.name);
    g_free(spec->details.command);
    g_free(spec->details.labels);
    g_free(spec->details.env);
    g_free(spec->details.inherited_env);
    g_free(spec->details.ports);
    g_free(spec->details.health_command);
    g_free((struct dependency *)spec->after);
}

static bool is_fixed(const char *name)
{
    bool known = false;
    for (const struct json_field *field = job_fields; field->name; field++)
        known |= strcmp(field->name, name) == 0;
    for (const struct json_field *field = job_change_fields; field->name; field++)
        known &= strcmp(field->name, name) != 0;
    return known;
}

static bool check_changeable(const cJSON *member, const struct job *job, struct error *error)
{
    const char *name = member->string;
    if (is_fixed(name))
        return error_invalid(
            error, name,
            "\"%s\" is fixed at submission; what can change is priority, held, max_parallel and time_limit%s", name,
            job_is_service(job) ? ", and count, command, env and resources" : "");
    return job_is_service(job) || cJSON_IsNull(member) || text_index(name, CHANGES_OF_SERVICES) < 0 ||
           error_invalid(error, name, "\"%s\" can be changed only in a service; cancel this job and submit another",
                         name);
}

/* As in a merge patch, null removes a variable. Those that stay keep their order, so that nothing seems to change that
 * has not. */
static bool merge_env(const cJSON *change, const struct job *job, const char ***merged, struct error *error)
{
    if (!cJSON_IsObject(change) && !cJSON_IsNull(change))
        return json_refuse(change, error, "an object of strings, such as {\"NAME\": \"value\"}");
    g_autoptr(GHashTable) changed = g_hash_table_new(text_hash, g_str_equal);
    JSON_EACH(member, change) {
        if (!check_variable(member->string, error) ||
            !(cJSON_IsString(member) || cJSON_IsNull(member) || json_refuse(member, error, "a string, or null")))
            return json_blame(change, member, error);
        g_hash_table_insert(changed, member->string, member->valuestring);
    }
    g_autofree struct job_details *details = job_details(job);
    const char **next = *merged =
        g_new0(const char *, g_strv_length((char **)details->env) + 2 * g_hash_table_size(changed) + 1);
    for (const char **pair = details->env; *pair && !cJSON_IsNull(change); pair += 2) {
        gpointer value;
        if (!g_hash_table_steal_extended(changed, pair[0], NULL, &value))
            value = (char *)pair[1];
        if (value) {
            *next++ = pair[0];
            *next++ = value;
        }
    }
    JSON_EACH(member, change) {
        if (g_hash_table_lookup(changed, member->string)) {
            *next++ = member->string;
            *next++ = member->valuestring;
        }
    }
    return true;
}

/* A variable that the change removes is gone from the task, wherever it came from. */
static const char **prune_inherited_env(const cJSON *change, const struct job *job)
{
    g_autoptr(GHashTable) removed = g_hash_table_new(text_hash, g_str_equal);
    JSON_EACH(member, change)
        if (cJSON_IsNull(member))
            g_hash_table_add(removed, member->string);
    g_autofree struct job_details *details = job_details(job);
    const char **kept = g_new0(const char *, g_strv_length((char **)details->inherited_env) + 1), **next = kept;
    for (const char **pair = details->inherited_env; *pair && !cJSON_IsNull(change); pair += 2) {
        if (!g_hash_table_contains(removed, pair[0])) {
            *next++ = pair[0];
            *next++ = pair[1];
        }
    }
    return kept;
}

bool job_fields_read_change(const cJSON *object, const struct job *job, struct job_form *form, struct error *error)
{
    *form = (struct job_form){.spec.settings = job->settings};
    JSON_EACH(member, object)
        if (member->string && !check_changeable(member, job, error))
            return false;
    if (!json_read_fields(object, job_change_fields, form, error))
        return false;
    if (job->settings.gang && form->spec.settings.count != job->settings.count)
        return error_invalid(error, "count", "a gang keeps its size; cancel this service and submit another");
    const cJSON *env = cJSON_GetObjectItemCaseSensitive(object, "env");
    if (env && !merge_env(env, job, &form->spec.details.env, error))
        return error_within(error, "env");
    if (env)
        form->spec.details.inherited_env = prune_inherited_env(env, job);
    return check_gang(&form->spec.settings, error);
}
