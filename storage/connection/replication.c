#include "storage/connection/replication.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "storage/connection/info.h"

enum {
    WAIT_MS = 1000,
    SLICE_MS = 250,
    /* A Redis replica reports to its primary every second. Redis drops a silent one only after a minute. */
    SILENCE_S = 4,
    /* A replica that Sentinel promotes leaves its primary a second or two before Sentinel names it. Writes that went on
     * without it meanwhile would be lost, so they are held for this long after any replica's last confirmation. */
    HOLD_MS = 3000,
    TIMEOUT_MS = 6000,
};

/* WAIT covers only the writes of its own connection, and this one comes after all that the connection has seen. */
static bool touch(struct store_connection *connection, struct error *error)
{
    static struct store_script script = {"#!lua flags=allow-oom\n"
                                         "return redis.call('SET', KEYS[1], 1, 'PX', 1000)\n"};
    struct bytes key = store_word(connection->store->keys.touch);
    g_autoptr(redisReply) reply = store_call_script(connection, &script, 1, &key, 1, error);
    return reply != NULL;
}

/* How many replicas have caught up, once `wanted` have or the time is over; -1 after a failure. */
static int64_t count_copies(struct store_connection *connection, unsigned wanted, int timeout_ms, struct error *error)
{
    g_autoptr(redisReply) copies = store_call(connection, error, "WAIT %u %d", wanted, timeout_ms);
    return copies ? reply_number(copies) : -1;
}

static bool await_required(struct store_connection *connection, struct error *error)
{
    const struct store *store = connection->store;
    int64_t copies = touch(connection, error) ? count_copies(connection, store->wait, WAIT_MS, error) : -1;
    if (copies < 0)
        return false;
    return copies >= store->wait ||
           error_set(error, ERROR_UNAVAILABLE, "%s has %" PRId64 " replicas in step, and --redis-wait asks for %u",
                     store->name, copies, store->wait);
}

/* Each has a line such as "slave0:ip=10.0.0.2,port=6379,state=online,offset=512,lag=0". */
static bool lists_live_replica(const redisReply *info)
{
    for (unsigned index = 0;; index++) {
        g_autofree char *name = g_strdup_printf("slave%u", index), *line = store_info_text(info, name);
        if (!line)
            return false;
        const char *lag = strstr(line, ",lag=");
        if (strstr(line, ",state=online") && lag && g_ascii_strtoll(lag + strlen(",lag="), NULL, 10) < SILENCE_S)
            return true;
    }
}

/* Sets `*expects` to whether a wait that has lasted `waited_ms` should go on. */
static bool expect_replica(struct store_connection *connection, int64_t waited_ms, bool *expects, struct error *error)
{
    int64_t replicated_at_ms = connection->store->replicated_at_ms;
    *expects = replicated_at_ms && clock_monotonic_ms() - replicated_at_ms < HOLD_MS;
    if (*expects)
        return true;
    g_autoptr(redisReply) info = store_call_optional(connection, "INFO replication", error);
    if (!info)
        return false;
    /* Without INFO, the only way to find a replica is to wait for it a little. */
    *expects = info->type == REDIS_REPLY_ERROR ? waited_ms < SLICE_MS : lists_live_replica(info);
    return true;
}

static bool await_any(struct store_connection *connection, struct error *error)
{
    struct store *store = connection->store;
    int64_t began_ms = clock_monotonic_ms();
    for (bool is_first = true, expects;; is_first = false) {
        int64_t waited_ms = clock_monotonic_ms() - began_ms;
        if (!expect_replica(connection, waited_ms, &expects, error))
            return false;
        if (connection->primary_changes != store->primary_changes)
            return error_set(error, ERROR_UNAVAILABLE, "%s is failing over to another primary", store->name);
        if (!expects)
            return true;
        if (waited_ms > TIMEOUT_MS)
            return error_set(error, ERROR_UNAVAILABLE, "%s has a replica that is connected, and still catching up",
                             store->name);
        int64_t copies = !is_first || touch(connection, error) ? count_copies(connection, 1, SLICE_MS, error) : -1;
        if (copies > 0)
            store->replicated_at_ms = clock_monotonic_ms();
        if (copies != 0)
            return copies > 0;
    }
}

bool store_await_replicas(struct store_connection *connection, struct error *error)
{
    if (connection->store->wait > 0)
        return await_required(connection, error);
    return !connection->store->url->master || await_any(connection, error);
}
