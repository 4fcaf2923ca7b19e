#include "agent/start_order.h"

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

static void read_environment(const cJSON *variables, struct order *order)
{
    JSON_EACH(variable, variables)
        if (variable->string && cJSON_IsString(variable))
            g_ptr_array_add(order->environment, g_strconcat(variable->string, "=", variable->valuestring, NULL));
}

static bool read_health(const cJSON *health, struct order *order, struct error *error)
{
    if (!health)
        return true;
    order->health_interval_ms = at_least(duration_of(health, "interval"), HEALTH_INTERVAL_MIN_MS);
    order->health_failures = at_least(json_get_integer(health, "failures", 1), 1);
    return read_command(health, order->health_command, error);
}

static bool read_order(const cJSON *json, struct order *order, struct error *error)
{
    const cJSON *resources = json_get(json, "resources");
    order->script = g_strdup(json_get_text(json, "script", NULL));
    order->cwd = g_strdup(json_get_text(json, "cwd", NULL));
    order->output = g_strdup(json_get_text(json, "output", NULL));
    order->cpu_millicores = at_least(json_get_thousandths(resources, "cpu", 0), 0);
    order->memory_bytes = at_least(json_get_integer(resources, "memory", 0), 0);
    order->time_limit_ms = duration_of(json, "time_limit");
    order->kill_grace_ms = duration_of(json, "kill_grace");
    read_environment(json_get(json, "env"), order);
    return read_command(json, order->command, error) &&
           (order->script || order->command->len > 0 || error_set(error, ERROR_INVALID, "the order has no command")) &&
           units_parse_signal(json_get_text(json, "kill_signal", "TERM"), &order->kill_signal, error) &&
           read_health(json_get(json, "health"), order, error);
}

struct order *start_order_read(const cJSON *json, int64_t log_cap_bytes)
{
    struct order *order = order_new();
    order->attempt = g_strdup(json_get_text(json, "id", NULL));
    order->log_cap_bytes = log_cap_bytes;
    struct error error;
    if (!read_order(json, order, &error))
        order->refusal = g_strdup(error.message);
    return order;
}

void start_order_set_account(struct order *order, const struct accounts *accounts, const char *user)
{
    if (order->refusal)
        return;
    struct error error;
    const struct account *account = accounts_choose(accounts, user, &error);
    if (!account) {
        order->refusal = g_strdup(error.message);
        order->meets_outage = error.kind == ERROR_SYSTEM;
        order->lacks_account = !order->meets_outage;
        return;
    }
    order->changes_account = !account->is_own;
    order->uid = account->uid;
    order->gid = account->gid;
    g_array_append_vals(order->groups, account->groups->data, account->groups->len);
    order_add_variable(order, "HOME", account->home);
    order_add_variable(order, "USER", account->name);
    order_add_variable(order, "PATH", DEFAULT_PATH);
}
