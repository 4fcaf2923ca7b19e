#include "cli/commands/admin/sim_setup.h"

#include <string.h>

#include "base/text.h"
#include "cli/commands/admin/queue_list.h"
#include "cli/flags/input.h"
#include "cli/text/terminal.h"
#include "service/model/queue/queue.h"

enum trace_kind { TRACE_SWF, TRACE_NODES, TRACE_PODS, TRACE_UNTIMED_PODS };

static bool read_trace(const char *path, enum trace_kind kind, struct trace *trace, struct error *error)
{
    size_t length;
    g_autofree char *data = input_read_unbounded(path, &length, error);
    if (!data)
        return false;
    struct bytes text = {data, length};
    bool read = kind == TRACE_SWF     ? trace_read_swf(trace, text, error)
                : kind == TRACE_NODES ? trace_read_openb_nodes(trace, text, error)
                                      : trace_read_openb_pods(trace, text, kind == TRACE_PODS, error);
    if (read && kind == TRACE_NODES)
        read = trace->nodes->len > 0 || error_invalid(error, NULL, "it has no node");
    else if (read)
        read = trace_check_jobs(trace, error);
    return read || input_blame(path, error);
}

bool sim_setup_trace(const struct invocation *invocation, struct trace *trace, struct error *error)
{
    const char *swf = invocation_text(invocation, "swf"), *pods = invocation_text(invocation, "pods");
    const char *nodes = invocation_text(invocation, "nodes");
    int64_t cpus = 0, fill = 0, seed = 0;
    if (!invocation_integer(invocation, "cpus", 1, 1000000, &cpus, error) ||
        !invocation_integer(invocation, "fill", 1, 1000, &fill, error) ||
        !invocation_integer(invocation, "seed", 0, UINT32_MAX, &seed, error))
        return false;
    if (swf && cpus && !pods && !nodes && !fill) {
        g_array_append_vals(trace->nodes, &(struct trace_node){"pool", .cpu_milli = cpus * 1000}, 1);
        return read_trace(swf, TRACE_SWF, trace, error);
    }
    if (swf || cpus || !pods || !nodes)
        return flag_misuse(error, "give either --swf and --cpus, or --pods and --nodes (and perhaps --fill)");
    return read_trace(nodes, TRACE_NODES, trace, error) &&
           read_trace(pods, fill ? TRACE_UNTIMED_PODS : TRACE_PODS, trace, error) &&
           (!fill || trace_inflate(trace, fill, (uint32_t)seed, error));
}

/* `fair` compares guarantees on memory, which is not replayed. The cores stand in for it. */
static void share_cores(cJSON *queue)
{
    if (g_str_equal(json_get_text(queue, "policy", ""), QUEUE_POLICY_NAMES[POLICY_FAIR]))
        cJSON_SetValuestring(cJSON_GetObjectItemCaseSensitive(queue, "policy"), QUEUE_POLICY_NAMES[POLICY_DRF]);
}

/* A parent's path is shorter than its children's, root's aside. */
static gint compare_lengths(gconstpointer one, gconstpointer other)
{
    const char *paths[] = {json_get_text(*(cJSON *const *)one, "path", ""),
                           json_get_text(*(cJSON *const *)other, "path", "")};
    int lengths[2];
    for (int at = 0; at < 2; at++)
        lengths[at] = (int)strlen(paths[at]) - (g_str_has_prefix(paths[at], "root.") ? (int)strlen("root.") : 0);
    return lengths[0] - lengths[1];
}

static bool add_queues(const struct invocation *invocation, const char *path, struct model *model, struct error *error)
{
    g_autofree char *text = input_read(path, error);
    if (!text)
        return false;
    g_autoptr(cJSON) file = json_parse(text, strlen(text), error);
    if (!file)
        return input_blame(path, error);
    const cJSON *list = cJSON_IsArray(file) ? file : json_get(file, json_get(file, "items") ? "items" : "queues");
    if (!cJSON_IsArray(list))
        return error_invalid(error, NULL, "%s is not an array of queues, nor what `berth queues --json` prints",
                             input_name(path));

    g_autoptr(GPtrArray) queues = g_ptr_array_new();
    JSON_EACH(queue, list)
        g_ptr_array_add(queues, (gpointer)queue);
    g_ptr_array_sort(queues, compare_lengths);
    g_autoptr(cJSON) sorted = cJSON_CreateArray();
    for (guint at = 0; at < queues->len; at++) {
        if (invocation_text(invocation, "swf"))
            share_cores(queues->pdata[at]);
        cJSON_AddItemReferenceToArray(sorted, queues->pdata[at]);
    }
    return queue_list_put(model, sorted, error) || input_blame(path, error);
}

static bool has_user(const struct trace *trace, const char *pattern)
{
    for (guint at = 0; at < trace->jobs->len; at++)
        if (g_pattern_match_simple(pattern, g_array_index(trace->jobs, struct trace_job, at).user))
            return true;
    return false;
}

static bool add_rule(const char *text, const char *flag, struct trace *trace, struct sim_policy *policy,
                     struct error *error)
{
    g_auto(GStrv) sides = g_strsplit(text, "=", 2);
    if (g_strv_length(sides) != 2)
        return error_invalid(error, flag, "\"%s\" is not USERS=QUEUE, such as '1*=eng'", text);
    bool production = g_str_has_suffix(sides[1], ":production");
    if (production)
        *strrchr(sides[1], ':') = '\0';
    struct replay_rule rule = {trace_keep(trace, sides[0]), queue_find(policy->model, sides[1]), production};
    if (!rule.queue)
        return error_invalid(error, flag, "there is no queue \"%s\" in %s; describe it in the file of %s", sides[1],
                             policy->name, policy->is_compared ? "--compare, or use --compare-assign" : "--queues");
    if (!has_user(trace, rule.users))
        terminal_note("%s: no user of the trace matches \"%s\"; patterns know only * and ?", flag, rule.users);
    g_array_append_val(policy->rules, rule);
    return true;
}

bool sim_setup_policy(const struct invocation *invocation, bool is_compared, struct trace *trace,
                      struct sim_policy *policy, struct error *error)
{
    const char *path = invocation_text(invocation, is_compared ? "compare" : "queues");
    bool is_twin = is_compared && g_strcmp0(path, invocation_text(invocation, "queues")) == 0;
    g_autofree char *name = text_printable(path ? input_name(path) : "the defaults");
    *policy = (struct sim_policy){g_strconcat(name, is_twin ? " (2)" : "", NULL), is_compared, replay_model(),
                                  g_array_new(FALSE, FALSE, sizeof(struct replay_rule))};
    if (path && !add_queues(invocation, path, policy->model, error))
        return false;
    const char *flag = is_compared && invocation_text(invocation, "compare-assign") ? "--compare-assign" : "--assign";
    g_auto(GStrv) texts = invocation_texts(invocation, flag + strlen("--"));
    for (char **text = texts; *text; text++)
        if (!add_rule(*text, flag, trace, policy, error))
            return false;
    return true;
}

void sim_policy_release(struct sim_policy *policy)
{
    g_free(policy->name);
    model_destroy(policy->model);
    g_clear_pointer(&policy->rules, g_array_unref);
}
