#include "api/metrics/table.h"

#include "api/http/http.h"
#include "api/metrics/metrics.h"
#include "api/request/long_poll.h"
#include "api/request/stats.h"
#include "service/model/notice/notice.h"
#include "service/model/queue/bounds.h"
#include "service/model/queue/demand.h"
#include "service/model/queue/past_use.h"
#include "service/model/task/attempt.h"
#include "service/model/task/reservation.h"
#include "service/scheduler/scheduler.h"

struct scrape {
    GString *out;
    const struct api *api;
    struct model *model; /* NULL unless this replica leads */
    const struct metric *metric;
};

struct metric {
    const char *name, *type;
    void (*write)(const struct scrape *scrape);
    const char *help;
    int detail; /* which of several metrics `write` is to write */
};

/* The names of queues, resources and hooks hold nothing that a label must escape. */
static void G_GNUC_PRINTF(3, 4) labelled(const struct scrape *scrape, double value, const char *labels, ...)
{
    va_list arguments;
    va_start(arguments, labels);
    g_string_append_printf(scrape->out, "%s{", scrape->metric->name);
    g_string_append_vprintf(scrape->out, labels, arguments);
    g_string_append_printf(scrape->out, "} %.16g\n", value);
    va_end(arguments);
}

static void plain(const struct scrape *scrape, double value)
{
    g_string_append_printf(scrape->out, "%s %.16g\n", scrape->metric->name, value);
}

/* ---- Of this replica */

static void write_build(const struct scrape *scrape)
{
    labelled(scrape, 1, "version=\"%s\"", BERTH_VERSION);
}

static void write_ready(const struct scrape *scrape)
{
    plain(scrape, replica_ready(scrape->api->replica, NULL));
}

static void write_leader(const struct scrape *scrape)
{
    plain(scrape, scrape->model != NULL);
}

static void write_requests(const struct scrape *scrape)
{
    g_autoptr(GList) routes = g_hash_table_get_values(scrape->api->route_stats);
    for (const GList *each = routes; each; each = each->next) {
        const struct route_stats *route = each->data;
        for (int i = 0; i < STATS_STATUSES; i++)
            if (route->answers[i])
                labelled(scrape, (double)route->answers[i], "%s,code=\"%d\"", route->labels, STATS_STATUS_LEAST + i);
    }
}

static void write_request_times(const struct scrape *scrape)
{
    g_autoptr(GList) routes = g_hash_table_get_values(scrape->api->route_stats);
    for (const GList *each = routes; each; each = each->next) {
        const struct route_stats *route = each->data;
        histogram_write(&route->duration, scrape->out, scrape->metric->name, route->labels);
    }
}

static void write_connections(const struct scrape *scrape)
{
    static const char *const PEERS[PEER_KINDS] = {"stranger", "client", "node"};
    for (int peer = 0; peer < PEER_KINDS; peer++)
        labelled(scrape, http_connections(scrape->api->http, peer), "peer=\"%s\"", PEERS[peer]);
}

static void write_displaced(const struct scrape *scrape)
{
    plain(scrape, (double)http_displaced(scrape->api->http));
}

static void write_long_polls(const struct scrape *scrape)
{
    plain(scrape, long_polls_count(scrape->api->long_polls));
}

enum { WAITING_TIME, ROUND_TIME, COMMIT_TIME };

static void write_time(const struct scrape *scrape)
{
    const struct metrics *metrics = scrape->api->metrics;
    const struct histogram *histograms[] = {&metrics->waiting, &metrics->round, &metrics->commit};
    histogram_write(histograms[scrape->metric->detail], scrape->out, scrape->metric->name, "");
}

static void write_submitted(const struct scrape *scrape)
{
    plain(scrape, (double)metrics_decisions(scrape->api->metrics).submitted_jobs);
}

static void write_placements(const struct scrape *scrape)
{
    plain(scrape, (double)metrics_decisions(scrape->api->metrics).placements);
}

static void write_evictions(const struct scrape *scrape)
{
    struct model_counters counters = metrics_decisions(scrape->api->metrics);
    for (int ground = 0; ground < GROUND_COUNT; ground++)
        labelled(scrape, (double)counters.evictions[ground], "ground=\"%s\"", EVICTION_GROUND_NAMES[ground]);
}

static void write_work_lost(const struct scrape *scrape)
{
    struct model_counters counters = metrics_decisions(scrape->api->metrics);
    labelled(scrape, counters.evicted_cpu_seconds, "resource=\"cpu\"");
    labelled(scrape, counters.evicted_gpu_seconds, "resource=\"gpu\"");
}

static const struct metric OF_REPLICA[] = {
    {"berth_build_info", "gauge", write_build, "Always 1; the label is the release."},
    {"berth_ready", "gauge", write_ready, "1 if this replica has the state and reaches Redis."},
    {"berth_leader", "gauge", write_leader, "1 if this replica leads."},
    {"berth_http_requests_total", "counter", write_requests, "Requests answered, by route and status."},
    {"berth_http_request_duration_seconds", "histogram", write_request_times,
     "From a request's arrival to the start of its answer, less the time that it spent as a long poll."},
    {"berth_http_connections", "gauge", write_connections,
     "Open connections, by the kind of peer that last used them."},
    {"berth_http_connections_displaced_total", "counter", write_displaced,
     "Connections closed to stay under the limit on open files."},
    {"berth_http_held_requests", "gauge", write_long_polls,
     "Long polls: heartbeats and other requests that wait for a change."},
    {"berth_task_wait_seconds", "histogram", write_time, "Time from when a task could run to its placement.",
     WAITING_TIME},
    {"berth_round_duration_seconds", "histogram", write_time, "How long scheduling rounds took.", ROUND_TIME},
    {"berth_commit_duration_seconds", "histogram", write_time, "How long Redis took to commit.", COMMIT_TIME},
    {"berth_jobs_submitted_total", "counter", write_submitted, "Jobs accepted while this replica led."},
    {"berth_placements_total", "counter", write_placements, "Tasks placed while this replica led."},
    {"berth_evictions_total", "counter", write_evictions, "Tasks preempted while this replica led."},
    {"berth_evicted_work_seconds_total", "counter", write_work_lost,
     "Core-seconds and GPU-seconds that preempted tasks had run."},
    {0},
};

/* ---- Of the cluster */

/* In the units of the API: cores, bytes, devices. */
static double in_api_units(unsigned kind, double amount)
{
    if (kind == RESOURCE_CPU || kind == RESOURCE_GPU)
        return amount / 1000;
    return kind == RESOURCE_MEMORY || kind == RESOURCE_DISK ? amount * (1 << 20) : amount;
}

static resource_set known_kinds(const struct model *model)
{
    resource_set known = 0;
    for (unsigned kind = 0; kind < RESOURCE_KINDS_MAX; kind++)
        known |= model->kinds.name[kind][0] ? RESOURCE_BIT(kind) : 0;
    return known;
}

enum metric_amount { CAPACITY, USED, DEMAND, FAIR_SHARE, MINIMUM, MAXIMUM };

static void write_cluster_amounts(const struct scrape *scrape)
{
    const struct model *model = scrape->model;
    const struct resources *amounts =
        scrape->metric->detail == CAPACITY ? &model->capacity : &model->root->all.of[HOLDING_USED];
    BITS_EACH(kind, known_kinds(model))
        labelled(scrape, in_api_units(kind, (double)amounts->amount[kind]), "resource=\"%s\"", model->kinds.name[kind]);
}

static void write_nodes(const struct scrape *scrape)
{
    for (int state = 0; state < NODE_STATE_COUNT; state++)
        labelled(scrape, scrape->model->nodes_by_state[state], "state=\"%s\"", NODE_STATE_NAMES[state]);
}

static void write_resting_nodes(const struct scrape *scrape)
{
    plain(scrape, node_count_resting(scrape->model));
}

static void write_tasks(const struct scrape *scrape)
{
    labelled(scrape, (double)scrape->model->root->pending_tasks, "state=\"pending\"");
    labelled(scrape, (double)scrape->model->root->live_tasks, "state=\"running\"");
}

static void write_reservations(const struct scrape *scrape)
{
    unsigned counts[RESERVATION_WAITING + 1] = {0};
    LIST_EACH(struct reservation, reservation, &scrape->model->reservations, in_model)
        counts[reservation->kind]++;
    for (unsigned kind = 0; kind < G_N_ELEMENTS(counts); kind++)
        labelled(scrape, counts[kind], "kind=\"%s\"", RESERVATION_KIND_NAMES[kind]);
}

static void write_queue_tasks(const struct scrape *scrape)
{
    for (GTreeNode *entry = g_tree_node_first(scrape->model->queues); entry; entry = g_tree_node_next(entry)) {
        const struct queue *queue = g_tree_node_value(entry);
        labelled(scrape, (double)queue->pending_tasks, "queue=\"%s\",state=\"pending\"", queue->path);
        labelled(scrape, (double)queue->live_tasks, "queue=\"%s\",state=\"running\"", queue->path);
    }
}

static struct bound amounts_of(const struct scrape *scrape, const struct queue *queue)
{
    switch (scrape->metric->detail) {
    case FAIR_SHARE:
        return (struct bound){RESOURCES_ALL, scheduler_fair_share(replica_scheduler(scrape->api->replica), queue)};
    case MINIMUM:
        return queue->min;
    case MAXIMUM:
        return queue->max;
    default:
        return (struct bound){RESOURCES_ALL, queue->all.of[HOLDING_USED]};
    }
}

static void write_unoffered_demand(const struct scrape *scrape, const struct queue *queue)
{
    g_autoptr(GTree) demand = queue_unoffered_demand(queue, &scrape->model->kinds);
    for (GTreeNode *entry = g_tree_node_first(demand); entry; entry = g_tree_node_next(entry))
        labelled(scrape, (double)*(const wide_amount *)g_tree_node_value(entry), "queue=\"%s\",resource=\"%s\"",
                 queue->path, (const char *)g_tree_node_key(entry));
}

static void write_queue_amounts(const struct scrape *scrape)
{
    struct model *model = scrape->model;
    queue_bounds_refresh(model);
    for (GTreeNode *entry = g_tree_node_first(model->queues); entry; entry = g_tree_node_next(entry)) {
        const struct queue *queue = g_tree_node_value(entry);
        struct bound bound = amounts_of(scrape, queue);
        BITS_EACH(kind, known_kinds(model) & bound.named) {
            wide_amount amount =
                scrape->metric->detail == DEMAND ? queue_demand(queue, kind) : bound.amounts.amount[kind];
            labelled(scrape, in_api_units(kind, (double)amount), "queue=\"%s\",resource=\"%s\"", queue->path,
                     model->kinds.name[kind]);
        }
        if (scrape->metric->detail == DEMAND)
            write_unoffered_demand(scrape, queue);
    }
}

static void write_past_use(const struct scrape *scrape)
{
    const struct model *model = scrape->model;
    for (GTreeNode *entry = g_tree_node_first(model->queues); entry; entry = g_tree_node_next(entry)) {
        const struct queue *queue = g_tree_node_value(entry);
        BITS_EACH(kind, queue->parent ? known_kinds(model) : 0)
            labelled(scrape, in_api_units(kind, past_use_of(queue, NULL)[kind]), "queue=\"%s\",resource=\"%s\"",
                     queue->path, model->kinds.name[kind]);
    }
}

enum { HOOK_BACKLOG, HOOK_OLDEST, HOOK_DELIVERED, HOOK_DROPPED };

static void write_hooks(const struct scrape *scrape)
{
    for (GTreeNode *entry = g_tree_node_first(scrape->model->hooks); entry; entry = g_tree_node_next(entry)) {
        const struct hook *hook = g_tree_node_value(entry);
        int64_t waited_ms = hook->by_age.count > 0 ? scrape->model->now_ms - notice_oldest_ms(hook) : 0;
        const double values[] = {hook->by_age.count, (double)waited_ms / 1000, (double)hook->history.delivered,
                                 (double)hook->history.dropped};
        if (!hook_is_deleted(hook))
            labelled(scrape, values[scrape->metric->detail], "hook=\"%s\"", hook->name);
    }
}

/* Only the leader writes these, so that a sum over replicas is right. */
static const struct metric OF_CLUSTER[] = {
    {"berth_nodes", "gauge", write_nodes, "Nodes, by state."},
    {"berth_nodes_resting", "gauge", write_resting_nodes,
     "Nodes that get no tasks for a while, after failed launches."},
    {"berth_tasks", "gauge", write_tasks, "Tasks that are pending, and tasks that hold resources."},
    {"berth_reservations", "gauge", write_reservations, "Reservations of room on nodes."},
    {"berth_cluster_capacity", "gauge", write_cluster_amounts,
     "Resources of the nodes that are not lost, without disabled GPUs.", CAPACITY},
    {"berth_cluster_used", "gauge", write_cluster_amounts, "Resources that tasks hold.", USED},
    {"berth_queue_tasks", "gauge", write_queue_tasks, "Tasks in a queue and those below it."},
    {"berth_queue_used", "gauge", write_queue_amounts, "Resources that a queue's tasks hold.", USED},
    {"berth_queue_past_use", "gauge", write_past_use,
     "What a queue's tasks have held on average, fading with its parent's history."},
    {"berth_queue_demand", "gauge", write_queue_amounts, "Resources that a queue's tasks hold or wait for.", DEMAND},
    {"berth_queue_fair_share", "gauge", write_queue_amounts, "A queue's fair share.", FAIR_SHARE},
    {"berth_queue_min", "gauge", write_queue_amounts, "Resources that a queue is guaranteed.", MINIMUM},
    {"berth_queue_max", "gauge", write_queue_amounts, "The most that a queue may hold.", MAXIMUM},
    {"berth_notices_waiting", "gauge", write_hooks, "Notices that a hook has yet to take.", HOOK_BACKLOG},
    {"berth_notices_oldest_seconds", "gauge", write_hooks, "How long the oldest of them has waited.", HOOK_OLDEST},
    {"berth_notices_delivered_total", "counter", write_hooks, "Notices that a hook has taken.", HOOK_DELIVERED},
    {"berth_notices_dropped_total", "counter", write_hooks, "Notices that were given up.", HOOK_DROPPED},
    {0},
};

static void write_table(struct scrape *scrape, const struct metric *table)
{
    for (const struct metric *metric = table; metric->name; metric++) {
        g_string_append_printf(scrape->out, "# HELP %s %s\n# TYPE %s %s\n", metric->name, metric->help, metric->name,
                               metric->type);
        scrape->metric = metric;
        metric->write(scrape);
    }
}

/* A leader that has lost Redis may have been replaced without knowing it. */
void metrics_write(const struct api *api, GString *out)
{
    bool leads = replica_leads(api->replica) && replica_ready(api->replica, NULL);
    struct scrape scrape = {out, api, leads ? replica_model(api->replica) : NULL};
    write_table(&scrape, OF_REPLICA);
    if (scrape.model)
        write_table(&scrape, OF_CLUSTER);
}
