#include "service/scheduler/cluster/topology.h"

#include "service/model/task/reservation.h"
#include "service/scheduler/feasibility/room.h"

const uint64_t *topology_match(struct cluster *cluster, const struct job *job, const struct spread *spread)
{
    const uint64_t *slots = spread_confinement(spread);
    return slots ? slots : node_table_match(&cluster->nodes, job->request, job->account->user);
}

static void keep_values_in_use(struct cluster *cluster, const struct spread *spread,
                               const struct constraint *constraint, uint64_t *slots)
{
    const struct node_table *nodes = &cluster->nodes;
    g_autoptr(GPtrArray) values = spread_values_in_use(spread, constraint);
    if (values->len == 0 && constraint->rule == CONSTRAINT_SAME)
        return;
    g_autofree uint64_t *in_use = g_new0(uint64_t, nodes->words + 1);
    for (guint at = 0; at < values->len; at++) {
        label_index_add_slots(nodes->labels, constraint->label, values->pdata[at], in_use);
        if (constraint->rule == CONSTRAINT_NEAR) /* a node without the label goes by its name */
            label_index_add_slots(nodes->labels, "host", values->pdata[at], in_use);
    }
    for (uint32_t word = 0; word < nodes->words; word++)
        slots[word] &= in_use[word];
    cluster->work += 20 * (uint64_t)values->len + nodes->words / 4;
}

bool topology_confine_to_own(struct cluster *cluster, const struct job *job, struct spread *spread, bool also_near)
{
    struct node_table *nodes = &cluster->nodes;
    const struct request *request = job->request;
    const uint64_t *matches = node_table_match(nodes, request, job->account->user);
    uint64_t *slots = g_new0(uint64_t, nodes->words + 1);
    for (uint32_t word = 0; word < nodes->words; word++)
        slots[word] = matches[word];
    for (uint32_t index = 0; index < request->constraint_count; index++) {
        const struct constraint *constraint = &request->constraints[index];
        if (constraint->rule == CONSTRAINT_SAME || (also_near && constraint->rule == CONSTRAINT_NEAR))
            keep_values_in_use(cluster, spread, constraint, slots);
    }
    cluster->work += 20 + nodes->words;
    return spread_confine(spread, slots, nodes->words);
}

struct domain *topology_survey(struct cluster *cluster, const struct job *job, struct spread *spread, bool only_fitting,
                               site_measure *measure, void *context)
{
    struct node_table *nodes = &cluster->nodes;
    const uint64_t *matches = topology_match(cluster, job, spread);
    struct domain *whole = domain_create();
    for (uint32_t word = 0; word < nodes->words; word++) {
        uint64_t bits = node_table_feasible(nodes, job->request, matches, word);
        cluster->work += 2;
        BITS_EACH(bit, bits && only_fitting ? bits & node_table_fitting(nodes, job->request, word) : bits) {
            const struct node *node = node_table_node(nodes, word, bit);
            int64_t headroom = spread_headroom(spread, node), room = headroom > 0 ? measure(context, node) : 0;
            domain_add(whole, node, MIN(room, headroom));
            cluster->work += SITE_WORK;
        }
    }
    domain_measure(whole, spread);
    return whole;
}

void topology_count_work(struct cluster *cluster, const struct domain *whole, const struct levels *levels)
{
    cluster->work += SITE_WORK * (uint64_t)whole->sites->len * (1 + levels->count);
}

static int64_t room_if_empty(void *request, const struct node *node)
{
    struct node_room room = room_when_empty(node);
    return room_copies(&room, request);
}

GPtrArray *topology_hosts(struct cluster *cluster, const struct job *job, struct spread *spread)
{
    g_autoptr(domain_t) whole = topology_survey(cluster, job, spread, false, room_if_empty, job->request);
    struct levels levels = levels_of(job->request, whole);
    topology_count_work(cluster, whole, &levels);
    return domain_split_down(whole, &levels, levels.same_count, job_step(job), spread);
}

bool topology_could_host(struct cluster *cluster, const struct job *job)
{
    g_autoptr(spread_t) spread = job->settings.gang && job_live(job) == 0 ? spread_create(job) : NULL;
    if (spread && job->request->has_same) {
        g_autoptr(GPtrArray) hosts = topology_hosts(cluster, job, spread);
        return hosts->len > 0;
    }
    struct node_table *nodes = &cluster->nodes;
    const uint64_t *matches = node_table_match(nodes, job->request, job->account->user);
    int64_t wanted = job_step(job);
    for (uint32_t word = 0; word < nodes->words && wanted > 0; word++) {
        BITS_EACH(bit, node_table_feasible(nodes, job->request, matches, word)) {
            const struct node *node = node_table_node(nodes, word, bit);
            int64_t room = room_if_empty(job->request, node), tasks = MIN(room, spread_headroom(spread, node));
            spread_count(spread, node, tasks);
            wanted -= tasks;
            cluster->work += 4;
        }
    }
    return wanted <= 0;
}

static void bind_to_the_past(const struct model *model, const struct job *job, struct spread *spread)
{
    LIST_EACH(struct reservation, reservation, &job->run->reservations, of_job)
        if (reservation->kind == RESERVATION_PREEMPTION)
            spread_count_for(spread, CONSTRAINT_SAME, reservation->node, reservation->tasks);
    if (reservation_tasks(job, RESERVATION_PREEMPTION) > 0 || !topology_binds_by_success(job))
        return;
    const struct node *node = node_find(model, job->run->last_success->attempt->node_name);
    if (node)
        spread_count_for(spread, CONSTRAINT_SAME, node, 1);
}

static bool own_values_could_host(struct cluster *cluster, const struct job *job, struct spread *spread)
{
    const struct node_table *nodes = &cluster->nodes;
    topology_confine_to_own(cluster, job, spread, false);
    const uint64_t *slots = spread_confinement(spread);
    bool could = false;
    for (uint32_t word = 0; word < nodes->words && !could; word++) {
        BITS_EACH(bit, node_table_feasible(nodes, job->request, slots, word)) {
            could = could || room_if_empty(job->request, node_table_node(nodes, word, bit)) > 0;
            cluster->work += 4;
        }
    }
    spread_unconfine(spread);
    return could;
}

struct spread *topology_spread(struct cluster *cluster, const struct job *job)
{
    struct spread *spread = spread_create(job);
    if (!job->request->has_same || !job->run || job_live(job) > 0 || job->settings.gang)
        return spread;
    bind_to_the_past(cluster->model, job, spread);
    if (own_values_could_host(cluster, job, spread))
        return spread;
    spread_destroy(spread);
    return spread_create(job);
}
