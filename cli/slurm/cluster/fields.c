#include "cli/slurm/cluster/fields.h"

#include "base/text.h"
#include "cli/slurm/hostlist.h"
#include "cli/slurm/job/features.h"

#include <inttypes.h>

// NOLINTBEGIN(bugprone-macro-parentheses): `host` is a declarator
#define EACH_HOST(host, group)                         \
    for (guint at = 0; at < (group)->hosts->len; at++) \
        for (const struct host *host = (group)->hosts->pdata[at]; host; host = NULL)
// NOLINTEND(bugprone-macro-parentheses)

#define AMOUNT(member) offsetof(struct host, member)

/* ---- Of the partition */

static const cJSON *settings_of(const struct node_group *group)
{
    return json_get(group->partition->json, "effective");
}

static struct value partition(const struct node_group *group)
{
    return value_text(group->partition->name);
}

static struct value starred_partition(const struct node_group *group)
{
    return value_take(g_strconcat(group->partition->name, group->partition->is_default ? "*" : "", NULL));
}

static struct value is_default(const struct node_group *group)
{
    return value_text(group->partition->is_default ? "YES" : "NO");
}

static struct value availability(const struct node_group *group)
{
    return value_text(json_get_bool(settings_of(group), "closed") ? "drain" : "up");
}

static struct value partition_state(const struct node_group *group)
{
    return value_take(g_ascii_strup(availability(group).text, -1));
}

static struct value limit_or(const cJSON *object, const char *key, const char *otherwise)
{
    int64_t limit_s = json_get_integer(object, key, -1);
    return limit_s < 0 ? (struct value){VALUE_RANKED, REPORT_UNLIMITED, otherwise}
                       : value_number(VALUE_DURATION, limit_s);
}

static struct value time_limit(const struct node_group *group)
{
    return limit_or(settings_of(group), "max_time_limit", "infinite");
}

static struct value max_time(const struct node_group *group)
{
    return limit_or(settings_of(group), "max_time_limit", "UNLIMITED");
}

static struct value default_limit(const struct node_group *group)
{
    return limit_or(json_get(settings_of(group), "defaults"), "time_limit", "n/a");
}

static struct value default_time(const struct node_group *group)
{
    return limit_or(json_get(settings_of(group), "defaults"), "time_limit", "NONE");
}

static struct value default_memory(const struct node_group *group)
{
    int64_t bytes = json_get_integer(json_get(json_get(settings_of(group), "defaults"), "resources"), "memory", 0);
    return bytes ? value_number(VALUE_NUMBER, bytes >> 20) : value_text("UNLIMITED");
}

/* ---- Of the first node */

static const struct host *first_of(const struct node_group *group)
{
    static const struct host none = {.state = HOST_STATES};
    return group->hosts->len > 0 ? group->hosts->pdata[0] : &none;
}

static struct value state_as(const struct node_group *group, size_t offset)
{
    enum host_state state = first_of(group)->state;
    const char *text =
        state == HOST_STATES ? "n/a" : *(const char *const *)((const char *)&HOST_STATE_NAMES[state] + offset);
    return (struct value){VALUE_RANKED, state, text};
}

static struct value state_name(const struct node_group *group)
{
    return state_as(group, offsetof(struct host_state_name, name));
}

static struct value state_code(const struct node_group *group)
{
    return state_as(group, offsetof(struct host_state_name, code));
}

static struct value state_with_flags(const struct node_group *group)
{
    return state_as(group, offsetof(struct host_state_name, with_flags));
}

static struct value state_complete(const struct node_group *group)
{
    return value_take(g_ascii_strdown(state_with_flags(group).text, -1));
}

static struct value host_name(const struct node_group *group)
{
    return value_text(first_of(group)->name);
}

static struct value address(const struct node_group *group)
{
    return value_text(json_get_text(first_of(group)->json, "address", first_of(group)->name));
}

static struct value note(const struct node_group *group)
{
    return value_text(json_get_text(first_of(group)->json, "note", NULL));
}

static struct value reason(const struct node_group *group)
{
    const struct host *host = first_of(group);
    const char *own = host->state == HOST_DOWN                ? "Not responding"
                      : json_get(host->json, "resting_until") ? "Tasks failed to start"
                                                              : json_get_text(host->json, "state", NULL);
    return value_text(host->state >= HOST_DRAINED ? json_get_text(host->json, "note", own) : NULL);
}

static struct value take_text(GString *text)
{
    return value_take(g_string_free(text, text->len == 0));
}

static struct value features(const struct node_group *group)
{
    const cJSON *label = json_get(json_get(first_of(group)->json, "labels"), FEATURES_LABEL);
    GString *text = g_string_new(cJSON_GetStringValue(label));
    JSON_EACH(value, label)
        g_string_append_printf(text, "%s%s", text->len ? "," : "", value->valuestring);
    return take_text(text);
}

/* `key` names the amounts to show, of each resource that the node has. */
static struct value generic_resources(const struct node_group *group, const char *key)
{
    const cJSON *node = first_of(group)->json;
    GString *text = g_string_new(NULL);
    JSON_EACH(resource, json_get(node, "capacity"))
        if (resource->valuedouble > 0 &&
            text_index(resource->string, (const char *const[]){"cpu", "memory", "disk", NULL}) < 0)
            g_string_append_printf(text, "%s%s:%" PRId64, text->len ? "," : "", resource->string,
                                   (json_get_thousandths(json_get(node, key), resource->string, 0) + 999) / 1000);
    return take_text(text);
}

static struct value gres(const struct node_group *group)
{
    return generic_resources(group, "capacity");
}

static struct value gres_used(const struct node_group *group)
{
    return generic_resources(group, "used");
}

static struct value partitions(const struct node_group *group)
{
    GString *text = g_string_new(NULL);
    for (guint at = 0; at < group->view->partitions->len; at++) {
        const struct partition *each = &g_array_index(group->view->partitions, struct partition, at);
        if (partition_has(each, first_of(group)))
            g_string_append_printf(text, "%s%s", text->len ? "," : "", each->name);
    }
    return take_text(text);
}

/* ---- Of all the nodes */

static int64_t amount_of(const struct host *host, size_t offset)
{
    return *(const int64_t *)((const char *)host + offset);
}

static int64_t sum_of(const struct node_group *group, size_t offset)
{
    int64_t sum = 0;
    EACH_HOST(host, group)
    {
        sum += amount_of(host, offset);
    }
    return sum;
}

static struct value least_of(const struct node_group *group, size_t offset, const char *after)
{
    int64_t least = amount_of(first_of(group), offset), most = least;
    EACH_HOST(host, group)
    {
        least = MIN(least, amount_of(host, offset));
        most = MAX(most, amount_of(host, offset));
    }
    char *text = g_strdup_printf("%" PRId64 "%s%s", least, most > least ? "+" : "", after);
    return (struct value){VALUE_RANKED, least, text, text};
}

static struct value cpus(const struct node_group *group)
{
    return least_of(group, AMOUNT(cpus), "");
}

/* Berth knows nothing of sockets, and Slurm then takes each CPU for one. */
static struct value layout(const struct node_group *group)
{
    return least_of(group, AMOUNT(cpus), ":1:1");
}

static struct value memory(const struct node_group *group)
{
    return least_of(group, AMOUNT(memory_mib), "");
}

static struct value disk(const struct node_group *group)
{
    return least_of(group, AMOUNT(disk_mib), "");
}

static struct value used_memory(const struct node_group *group)
{
    return least_of(group, AMOUNT(used_memory_mib), "");
}

static struct value free_memory(const struct node_group *group)
{
    int64_t least = INT64_MAX, most = 0;
    EACH_HOST(host, group)
    {
        least = MIN(least, host->memory_mib - host->used_memory_mib);
        most = MAX(most, host->memory_mib - host->used_memory_mib);
    }
    return least >= most ? value_number(VALUE_NUMBER, most)
                         : value_take(g_strdup_printf("%" PRId64 "-%" PRId64, least, most));
}

static struct value used_cpus(const struct node_group *group)
{
    return value_number(VALUE_NUMBER, sum_of(group, AMOUNT(used_cpus)));
}

static struct value all_cpus(const struct node_group *group)
{
    return value_number(VALUE_NUMBER, sum_of(group, AMOUNT(cpus)));
}

static struct value node_count(const struct node_group *group)
{
    return value_number(VALUE_NUMBER, group->hosts->len);
}

static struct value node_list(const struct node_group *group)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    EACH_HOST(host, group)
    {
        g_ptr_array_add(names, (char *)host->name);
    }
    return value_take(hostlist_fold((const char **)names->pdata, names->len));
}

/* Allocated and idle, and with `has_rest` also the others and the total. */
static struct value by_use(const struct node_group *group, bool counts_cpus, bool has_rest)
{
    int64_t allocated = 0, idle = 0, total = 0;
    EACH_HOST(host, group)
    {
        int64_t all = counts_cpus ? host->cpus : 1;
        int64_t used = counts_cpus ? host->used_cpus : json_get_integer(host->json, "tasks", 0) > 0;
        allocated += used;
        idle += host->state < HOST_DRAINED ? all - used : 0;
        total += all;
    }
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" PRId64 "/%" PRId64, allocated, idle);
    if (has_rest)
        g_string_append_printf(text, "/%" PRId64 "/%" PRId64, total - allocated - idle, total);
    return take_text(text);
}

static struct value nodes_in_use(const struct node_group *group)
{
    return by_use(group, false, false);
}

static struct value nodes_by_use(const struct node_group *group)
{
    return by_use(group, false, true);
}

static struct value cpus_by_use(const struct node_group *group)
{
    return by_use(group, true, true);
}

static void append_tres(GString *text, const char *name, struct value value)
{
    if (value.number > 0) {
        g_string_append_printf(text, "%s%s=", text->len ? "," : "", name);
        report_write_value(text, value, DIALECT_CONTROL);
    }
    value_clear(&value);
}

static struct value tres_of(const struct node_group *group, bool is_used, bool counts_nodes)
{
    GString *text = g_string_new(NULL);
    append_tres(text, "cpu", (is_used ? used_cpus : all_cpus)(group));
    append_tres(text, "mem",
                value_size(1024 * sum_of(group, is_used ? AMOUNT(used_memory_mib) : AMOUNT(memory_mib)), 'M', 0));
    append_tres(text, "node", value_number(VALUE_NUMBER, counts_nodes ? group->hosts->len : 0));
    append_tres(text, "billing", value_number(VALUE_NUMBER, is_used ? 0 : all_cpus(group).number));
    append_tres(text, "gres/gpu",
                value_number(VALUE_NUMBER, sum_of(group, is_used ? AMOUNT(used_gpus) : AMOUNT(gpus))));
    return value_take(g_string_free(text, FALSE));
}

static struct value partition_tres(const struct node_group *group)
{
    return tres_of(group, false, true);
}

static struct value node_tres(const struct node_group *group)
{
    return tres_of(group, false, false);
}

static struct value used_tres(const struct node_group *group)
{
    return tres_of(group, true, false);
}

#define FIELD(name, letter, title, getter, own)                    \
    {                                                              \
        name, letter, title, .of_nodes = (getter), .traits = (own) \
    }
#define FIXED(name, letter, title, text)     \
    {                                        \
        name, letter, title, .fixed = (text) \
    }

/* clang-format off */
const struct report_field NODE_GROUP_FIELDS[] = {
    FIELD("Partition", 'P', "PARTITION", starred_partition, OF_PARTITION),
    FIELD("PartitionName", 'R', "PARTITION", partition, OF_PARTITION),
    FIELD("Available", 'a', "AVAIL", availability, OF_PARTITION),
    FIELD("Time", 'l', "TIMELIMIT", time_limit, OF_PARTITION),
    FIELD("DefaultTime", 'L', "DEFAULTTIME", default_limit, OF_PARTITION),

    FIELD("NodeHost", 'n', "HOSTNAMES", host_name, OF_NODE),
    FIELD("NodeAddr", 'o', "NODE_ADDR", address, OF_NODE),
    FIELD("StateLong", 'T', "STATE", state_name, OF_NODE),
    FIELD("StateCompact", 't', "STATE", state_code, OF_NODE),
    FIELD("StateComplete", 0, "STATECOMPLETE", state_complete, OF_NODE),
    {"Reason", 'E', "REASON", .of_nodes = reason, .absent = "none", .traits = OF_NODE},
    FIELD("Comment", 0, "COMMENT", note, OF_NODE),
    FIELD("Features", 'f', "AVAIL_FEATURES", features, OF_NODE),
    FIELD("features_act", 'b', "ACTIVE_FEATURES", features, OF_NODE),
    FIELD("Gres", 'G', "GRES", gres, OF_NODE),
    FIELD("GresUsed", 0, "GRES_USED", gres_used, OF_NODE),
    FIELD("AllocMem", 0, "ALLOCMEM", used_memory, OF_NODE),

    FIELD("CPUs", 'c', "CPUS", cpus, OF_SIZE),
    FIELD("Sockets", 'X', "SOCKETS", cpus, OF_SIZE),
    FIELD("SocketCoreThread", 'z', "S:C:T", layout, OF_SIZE),
    FIELD("Memory", 'm', "MEMORY", memory, OF_SIZE),
    FIELD("Disk", 'd', "TMP_DISK", disk, OF_SIZE),
    FIELD("FreeMem", 'e', "FREE_MEM", free_memory, OF_SIZE),

    FIELD("Nodes", 'D', "NODES", node_count, 0),
    FIELD("NodeList", 'N', "NODELIST", node_list, 0),
    FIELD("NodeAI", 'A', "NODES(A/I)", nodes_in_use, 0),
    FIELD("NodeAIOT", 'F', "NODES(A/I/O/T)", nodes_by_use, 0),
    FIELD("CPUsState", 'C', "CPUS(A/I/O/T)", cpus_by_use, 0),

    /* Without a title, these are only for scontrol's templates. */
    FIELD("IsDefault", 0, NULL, is_default, 0), FIELD("PartitionState", 0, NULL, partition_state, 0),
    FIELD("MaxTime", 0, NULL, max_time, 0), FIELD("DefTime", 0, NULL, default_time, 0),
    FIELD("DefMem", 0, NULL, default_memory, 0), FIELD("TotalCPUs", 0, NULL, all_cpus, 0),
    FIELD("CPUAlloc", 0, NULL, used_cpus, 0), FIELD("State", 0, NULL, state_with_flags, 0),
    FIELD("Partitions", 0, NULL, partitions, 0), FIELD("TRES", 0, NULL, partition_tres, 0),
    FIELD("CfgTRES", 0, NULL, node_tres, 0), FIELD("AllocTRES", 0, NULL, used_tres, 0),

    /* What Berth has no notion of. */
    FIXED("MaxCPUsPerNode", 'B', "MAX_CPUS_PER_NODE", "UNLIMITED"), FIXED("Groups", 'g', "GROUPS", "all"),
    FIXED("OverSubscribe", 'h', "OVERSUBSCRIBE", "NO"), FIXED("TimeStamp", 'H', "TIMESTAMP", "Unknown"),
    FIXED("PriorityJobFactor", 'I', "PRIO_JOB_FACTOR", "1"), FIXED("PreemptMode", 'M', "PREEMPT_MODE", "REQUEUE"),
    FIXED("CPUsLoad", 'O', "CPU_LOAD", "N/A"), FIXED("PriorityTier", 'p', "PRIO_TIER", "1"),
    FIXED("Priority", 0, "PRIO_TIER", "1"), FIXED("Root", 'r', "ROOT", "no"),
    FIXED("Size", 's', "JOB_SIZE", "1-infinite"), FIXED("AllocNodes", 'S', "ALLOCNODES", "all"),
    FIXED("User", 'u', "USER", "Unknown"), FIXED("UserLong", 'U', "USER", "Unknown"),
    FIXED("Version", 'v', "VERSION", SLURM_RELEASE), FIXED("Cluster", 'V', "CLUSTER", "N/A"),
    FIXED("Weight", 'w', "WEIGHT", "1"), FIXED("Cores", 'Y', "CORES", "1"), FIXED("Threads", 'Z', "THREADS", "1"),
    FIXED("Extra", 0, "EXTRA", NULL), FIXED("Port", 0, "PORT", "0"),
    {NULL},
};
/* clang-format on */
