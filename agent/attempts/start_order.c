#include "agent/attempts/start_order.h"

#include "base/json/read.h"
#include "base/units.h"

#define DEFAULT_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

enum { HEALTH_INTERVAL_MIN_MS = 10 };

static int64_t duration_of(const cJSON *json, const char *key)
{
    int64_t duration_ms = json_get_thousandths(json, key, 0);
    return CLAMP(duration_ms, 0, UNITS_DURATION_MAX_MS);
}

static int64_t at_least(int64_t number, int64_t least)
{
    return MAX(number, least);
}

static bool read_command(const cJSON *json, GPtrArray *command, struct error *error)
{
    JSON_EACH(word, json_get(json, "command")) {
        if (!cJSON_IsString(word))
            return error_set(error, ERROR_INVALID, "the order's command is not a list of texts");
        g_ptr_array_add(command, g_strdup(word->valuestring));
    }
    return true;
}

static void read_environment(const cJSON *variables, struct task_spec *spec)
{
    JSON_EACH(variable, variables)
        if (variable->string && cJSON_IsString(variable))
            g_ptr_array_add(spec->environment, g_strconcat(variable->string, "=", variable->valuestring, NULL));
}

static bool read_health(const cJSON *health, struct task_spec *spec, struct error *error)
{
    if (!health)
        return true;
    spec->health_interval_ms = at_least(duration_of(health, "interval"), HEALTH_INTERVAL_MIN_MS);
    spec->health_failures = at_least(json_get_integer(health, "failures", 1), 1);
    return read_command(health, spec->health_command, error);
}

static bool read_order(const cJSON *json, struct task_spec *spec, struct error *error)
{
    const cJSON *resources = json_get(json, "resources");
    spec->script = g_strdup(json_get_text(json, "script", NULL));
    spec->cwd = g_strdup(json_get_text(json, "cwd", NULL));
    spec->output = g_strdup(json_get_text(json, "output", NULL));
    spec->cpu_millicores = at_least(json_get_thousandths(resources, "cpu", 0), 0);
    spec->memory_bytes = at_least(json_get_integer(resources, "memory", 0), 0);
    spec->time_limit_ms = duration_of(json, "time_limit");
    spec->kill_grace_ms = duration_of(json, "kill_grace");
    read_environment(json_get(json, "env"), spec);
    return read_command(json, spec->command, error) &&
           (spec->script || spec->command->len > 0 || error_set(error, ERROR_INVALID, "the order has no command")) &&
           units_parse_signal(json_get_text(json, "kill_signal", "TERM"), &spec->kill_signal, error) &&
           read_health(json_get(json, "health"), spec, error);
}

struct task_spec *start_order_read(const cJSON *json, int64_t log_cap_bytes)
{
    struct task_spec *spec = task_spec_new();
    spec->attempt = g_strdup(json_get_text(json, "id", NULL));
    spec->log_cap_bytes = log_cap_bytes;
    struct error error;
    if (!read_order(json, spec, &error))
        spec->refusal = g_strdup(error.message);
    return spec;
}

void start_order_set_account(struct task_spec *spec, const struct accounts *accounts, const char *user)
{
    if (spec->refusal)
        return;
    struct error error;
    const struct unix_account *account = accounts_choose(accounts, user, &error);
    if (!account) {
        spec->refusal = g_strdup(error.message);
        spec->meets_outage = error.kind == ERROR_SYSTEM;
        spec->lacks_account = !spec->meets_outage;
        return;
    }
    spec->changes_account = !account->is_own;
    spec->uid = account->uid;
    spec->gid = account->gid;
    g_array_append_vals(spec->groups, account->groups->data, account->groups->len);
    task_spec_add_variable(spec, "HOME", account->home);
    task_spec_add_variable(spec, "USER", account->name);
    task_spec_add_variable(spec, "PATH", DEFAULT_PATH);
}
