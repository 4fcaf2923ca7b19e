#include "storage/connection/fitness.h"

#include "base/clock.h"
#include "base/log.h"
#include "storage/connection/info.h"

enum { VERSION_NEEDED = 7, GOOD_FOR_MS = 500 };

static bool is_sentinel(const redisReply *info)
{
    g_autofree char *of_redis = store_info_text(info, "redis_mode"), *of_valkey = store_info_text(info, "server_mode");
    return g_strcmp0(of_redis ? of_redis : of_valkey, "sentinel") == 0;
}

static bool check_kind(const struct store *store, const redisReply *info, struct error *error)
{
    if (is_sentinel(info))
        return error_invalid(error, "redis", "%s is a Sentinel; write %s://host:port/master-name", store->name,
                             store->url->uses_tls ? "sentinel+tls" : "sentinel");
    if (store_info_number(info, "cluster_enabled"))
        return error_invalid(error, "redis",
                             "%s runs in cluster mode, which Berth does not support; use a single primary, with "
                             "Sentinel or a managed service for failover",
                             store->name);
    if (store_info_number(info, "redis_version") < VERSION_NEEDED)
        return error_invalid(error, "redis", "%s is too old; Berth needs Redis %d or later, or Valkey", store->name,
                             VERSION_NEEDED);
    return true;
}

/* NULL if Redis has not told. `config` may be NULL too. */
static const char *find_setting(const redisReply *config, const char *name)
{
    for (size_t i = 0; config && i + 1 < config->elements; i += 2)
        if (g_str_equal(reply_text(config->element[i]), name))
            return reply_text(config->element[i + 1]);
    return NULL;
}

static void describe_eviction(const redisReply *info, const redisReply *config, GString *faults)
{
    g_autofree char *told = store_info_text(info, "maxmemory_policy");
    const char *policy = told ? told : find_setting(config, "maxmemory-policy");
    if (policy && g_str_has_prefix(policy, "allkeys-"))
        g_string_append_printf(
            faults, " Its maxmemory-policy is %.40s, which deletes Berth's records: set it to noeviction.", policy);
}

static void describe_persistence(const redisReply *info, const redisReply *config, GString *faults)
{
    g_autofree char *aof_enabled = store_info_text(info, "aof_enabled");
    const char *fsync = find_setting(config, "appendfsync");
    if (g_strcmp0(aof_enabled, "0") == 0 || g_strcmp0(find_setting(config, "appendonly"), "no") == 0)
        g_string_append(faults, " Its appendonly is no: set appendonly to yes and appendfsync to always");
    else if (fsync && !g_str_equal(fsync, "always"))
        g_string_append_printf(faults, " Its appendfsync is %.40s: set it to always", fsync);
    else if (g_strcmp0(find_setting(config, "no-appendfsync-on-rewrite"), "yes") == 0)
        g_string_append(faults, " Its no-appendfsync-on-rewrite is yes: set it to no");
    else
        return;
    g_string_append(faults,
                    ", or give --redis-wait if it has replicas, or --redis-allow-loss for a throwaway cluster.");
}

static bool check_settings(const struct store *store, const redisReply *info, const redisReply *config,
                           struct error *error)
{
    g_autoptr(GString) faults = g_string_new(NULL);
    describe_eviction(info, config, faults);
    if (store->wait == 0 && !store->allow_loss)
        describe_persistence(info, config, faults);
    return faults->len == 0 || error_set_code(error, ERROR_UNAVAILABLE, "store_unsafe",
                                              "%s can lose what it acknowledges.%s", store->name, faults->str);
}

bool store_check_fitness(struct store_connection *connection, struct error *error)
{
    struct store *store = connection->store;
    int64_t now_ms = clock_monotonic_ms();
    if (connection->found_fit_at_ms && now_ms - connection->found_fit_at_ms < GOOD_FOR_MS)
        return true;

    g_autoptr(redisReply) info = store_call_optional(connection, "INFO", error);
    if (!info || (info->type != REDIS_REPLY_ERROR && !check_kind(store, info, error)))
        return false;
    if (info->type == REDIS_REPLY_ERROR && !atomic_exchange(&store->has_warned, true))
        log_warn("%s withholds INFO, which tells its settings, its replicas and its free memory; allow it with +info",
                 store->name);

    /* Each refusal leaves a line in Redis's ACL log, so a connection that has had one does not ask again. */
    g_autoptr(redisReply) config = NULL;
    if (!connection->hides_config) {
        config = store_call_optional(
            connection, "CONFIG GET maxmemory-policy appendonly appendfsync no-appendfsync-on-rewrite", error);
        if (!config)
            return false;
        connection->hides_config = config->type == REDIS_REPLY_ERROR;
    }
    if (!check_settings(store, info, config, error))
        return false;
    connection->found_fit_at_ms = now_ms;
    return true;
}
