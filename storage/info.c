#include "storage/info.h"

#include <string.h>

#include "base/log.h"

enum { VERSION_NEEDED = 7 };

/* What follows "NAME:" at the start of a line, to the end of the reply; "" if there is no such line. */
static const char *find_value(const redisReply *info, const char *name)
{
    g_autofree char *label = g_strconcat("\n", name, ":", NULL);
    const char *found = strstr(reply_text(info), label);
    return found ? found + strlen(label) : "";
}

static int64_t find_number(const redisReply *info, const char *name)
{
    return g_ascii_strtoll(find_value(info, name), NULL, 10);
}

bool store_info_memory(struct store_connection *connection, struct store_memory *memory, struct error *error)
{
    g_autoptr(redisReply) info = store_call(connection, error, "INFO memory");
    if (!info)
        return false;
    memory->used_bytes = find_number(info, "used_memory") - find_number(info, "mem_not_counted_for_evict");
    memory->limit_bytes = find_number(info, "maxmemory");
    return true;
}

static void warn_of_settings(const struct store *store, const redisReply *info)
{
    const char *policy = find_value(info, "maxmemory_policy");
    if (policy[0] && !g_str_has_prefix(policy, "noeviction"))
        log_warn("%s has the eviction policy %.*s, which can delete Berth's state; set maxmemory-policy to noeviction",
                 store->name, (int)strcspn(policy, "\r\n"), policy);
    if (find_value(info, "aof_enabled")[0] == '0')
        log_warn("%s has no append-only persistence, so its restart loses acknowledged work; set appendonly to yes and "
                 "appendfsync to always",
                 store->name);
}

bool store_info_vet(struct store_connection *connection, bool warn, struct error *error)
{
    const struct store *store = connection->store;
    g_autoptr(redisReply) info = store_call(connection, error, "INFO");
    if (!info) {
        if (!connection->refused)
            return false;
        if (warn)
            log_warn("%s; without INFO, neither its settings nor its free memory are checked", error->message);
        return store_connect(connection, error);
    }
    if (g_str_has_prefix(find_value(info, "redis_mode"), "sentinel") ||
        g_str_has_prefix(find_value(info, "server_mode"), "sentinel"))
        return error_invalid(error, "redis", "%s is a Sentinel; write %s://host:port/master-name", store->name,
                             store->url->uses_tls ? "sentinel+tls" : "sentinel");
    if (find_number(info, "cluster_enabled"))
        return error_invalid(error, "redis",
                             "%s runs in cluster mode, which Berth does not support; use a single primary, with "
                             "Sentinel or a managed service for failover",
                             store->name);
    if (find_number(info, "redis_version") < VERSION_NEEDED)
        return error_invalid(error, "redis", "%s is too old; Berth needs Redis %d or later, or Valkey", store->name,
                             VERSION_NEEDED);
    if (warn)
        warn_of_settings(store, info);
    return true;
}
