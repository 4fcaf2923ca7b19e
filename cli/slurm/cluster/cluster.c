#include "cli/slurm/cluster/cluster.h"

#include "base/units.h"
#include "cli/slurm/hostlist.h"

#include <string.h>

const struct host_state_name HOST_STATE_NAMES[HOST_STATES] = {
    {"idle", "idle", "IDLE"},           {"allocated", "alloc", "ALLOCATED"}, {"mixed", "mix", "MIXED"},
    {"drained", "drain", "IDLE+DRAIN"}, {"draining", "drng", "MIXED+DRAIN"}, {"down*", "down*", "DOWN+NOT_RESPONDING"},
};

static enum host_state state_of(const struct host *host)
{
    const char *state = json_get_text(host->json, "state", "");
    bool is_busy = json_get_integer(host->json, "tasks", 0) > 0;
    if (g_str_equal(state, "lost"))
        return HOST_DOWN;
    if (!g_str_equal(state, "ready") || json_get(host->json, "resting_until"))
        return is_busy ? HOST_DRAINING : HOST_DRAINED;
    return !is_busy ? HOST_IDLE : host->used_cpus < host->cpus ? HOST_MIXED : HOST_ALLOCATED;
}

/* Slurm counts whole cores and devices, so one that is partly used is not free. */
static struct host host_of(const cJSON *node)
{
    const cJSON *has = json_get(node, "capacity"), *used = json_get(node, "used");
    struct host host = {node,
                        json_get_text(node, "name", ""),
                        .cpus = json_get_thousandths(has, "cpu", 0) / 1000,
                        .memory_mib = json_get_integer(has, "memory", 0) / UNITS_MIB,
                        .used_memory_mib = json_get_integer(used, "memory", 0) / UNITS_MIB,
                        .disk_mib = json_get_integer(has, "disk", 0) / UNITS_MIB,
                        .gpus = json_get_integer(has, "gpu", 0),
                        .used_gpus = (json_get_thousandths(used, "gpu", 0) + 999) / 1000};
    host.used_cpus = MIN((json_get_thousandths(used, "cpu", 0) + 999) / 1000, host.cpus);
    host.state = state_of(&host);
    return host;
}

static int by_name(gconstpointer one, gconstpointer other)
{
    return hostlist_compare(((const struct host *)one)->name, ((const struct host *)other)->name);
}

static bool is_below(const char *path, const char *top)
{
    return g_str_has_prefix(path, top) && path[strlen(top)] == '.';
}

static void add_leaves(struct cluster_view *view, const char *usual)
{
    g_autoptr(GHashTable) parents = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(parents, g_strdup("root"));
    JSON_EACH(queue, json_get(view->queues, "items")) {
        const char *path = json_get_text(queue, "path", ""), *dot = strrchr(path, '.');
        if (dot)
            g_hash_table_add(parents, g_strndup(path, (size_t)(dot - path)));
    }
    JSON_EACH(queue, json_get(view->queues, "items")) {
        const char *path = json_get_text(queue, "path", "");
        if (!g_hash_table_contains(parents, path))
            g_array_append_vals(view->partitions, &(struct partition){queue, path, g_str_equal(path, usual)}, 1);
    }
}

bool cluster_view_fetch(struct cluster_view *view, struct slurm_call *call, struct error *error)
{
    *view = (struct cluster_view){.hosts = g_array_new(FALSE, FALSE, sizeof(struct host)),
                                  .partitions = g_array_new(FALSE, FALSE, sizeof(struct partition))};
    g_autoptr(cJSON) caller = remote_get(call->remote, "/v1/whoami", error);
    if (!caller || !(view->queues = remote_list(call->remote, "/v1/queues", REMOTE_ALL, error)) ||
        !(view->nodes = remote_list(call->remote, "/v1/nodes", REMOTE_ALL, error)))
        return false;
    JSON_EACH(node, json_get(view->nodes, "items")) {
        struct host host = host_of(node);
        host.dedicated = json_get(json_get(node, "labels"), "dedicated");
        g_array_append_val(view->hosts, host);
    }
    g_array_sort(view->hosts, by_name);
    const char *chosen = g_getenv("BERTH_QUEUE");
    add_leaves(view, chosen && *chosen ? chosen : json_get_text(caller, "queue", "default"));
    return true;
}

void cluster_view_clear(struct cluster_view *view)
{
    cJSON_Delete(view->nodes);
    cJSON_Delete(view->queues);
    g_array_unref(view->hosts);
    g_array_unref(view->partitions);
}

static bool is_for(const cJSON *queue, const char *path)
{
    return cJSON_IsString(queue) && (g_str_equal(path, queue->valuestring) || is_below(path, queue->valuestring));
}

bool partition_has(const struct partition *partition, const struct host *host)
{
    JSON_EACH(queue, host->dedicated)
        if (is_for(queue, partition->name))
            return true;
    return !host->dedicated || is_for(host->dedicated, partition->name);
}
