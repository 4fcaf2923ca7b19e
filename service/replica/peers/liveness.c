#include "base/log.h"
#include "service/replica/core/state.h"

enum {
    /* When most nodes fall silent at once, the fault is more likely the network's than theirs. */
    MASS_SILENCE_NODES = 3,
    MASS_SILENCE_FACTOR = 5,
    TELLS_PER_TIMEOUT = 20,
    TELL_PAUSE_MAX_MS = 1000,
};

struct pulse {
    struct node *node;
    int64_t heard_ms; /* of service */
    bool silent;
    struct list link, untold;
};

static struct pulse *first_of(const struct list *pulses)
{
    return list_is_empty(pulses) ? NULL : CONTAINER_OF(pulses->next, struct pulse, link);
}

static void beat(struct liveness *liveness, struct pulse *pulse)
{
    liveness->silent_count -= pulse->silent;
    pulse->silent = false;
    pulse->heard_ms = liveness->service_ms;
    list_append(&liveness->heard, &pulse->link);
}

static void forget_node(void *context, struct node *node)
{
    struct liveness *liveness = context;
    struct pulse *pulse = g_steal_pointer(&node->replica_data);
    if (!pulse)
        return;
    liveness->count--;
    liveness->silent_count -= pulse->silent;
    list_remove(&pulse->link);
    list_remove(&pulse->untold);
    g_free(pulse);
}

static void track_node(void *context, struct node *node)
{
    struct liveness *liveness = context;
    if (node->lost) {
        forget_node(liveness, node);
    } else if (!node->replica_data) {
        struct pulse *pulse = node->replica_data = g_new0(struct pulse, 1);
        pulse->node = node;
        liveness->count++;
        beat(liveness, pulse);
    }
}

static gboolean track_each(void *name G_GNUC_UNUSED, void *node, void *liveness)
{
    track_node(liveness, node);
    return false;
}

void liveness_init(struct liveness *liveness, int64_t timeout_ms)
{
    liveness->timeout_ms = timeout_ms;
    liveness->observer =
        (struct model_observer){.context = liveness, .node_changed = track_node, .node_removed = forget_node};
    list_init(&liveness->heard);
    list_init(&liveness->silent);
    list_init(&liveness->untold);
}

void liveness_attach(struct replica *replica)
{
    g_tree_foreach(replica->model->nodes, track_each, &replica->liveness);
    model_observe(replica->model, &replica->liveness.observer);
}

void liveness_detach(struct replica *replica)
{
    struct liveness *liveness = &replica->liveness;
    list_remove(&liveness->observer.link);
    LIST_EACH(struct pulse, pulse, &liveness->heard, link)
        forget_node(liveness, pulse->node);
    LIST_EACH(struct pulse, pulse, &liveness->silent, link)
        forget_node(liveness, pulse->node);
}

void liveness_restart(struct replica *replica)
{
    struct liveness *liveness = &replica->liveness;
    LIST_EACH(struct pulse, pulse, &liveness->heard, link)
        pulse->heard_ms = liveness->service_ms;
    LIST_EACH(struct pulse, pulse, &liveness->silent, link)
        pulse->heard_ms = liveness->service_ms;
}

static struct pulse *hear(struct replica *replica, struct node *node)
{
    struct pulse *pulse = node ? node->replica_data : NULL;
    if (pulse) {
        beat(&replica->liveness, pulse);
        node_hear(replica->model, node);
    }
    return pulse;
}

void replica_heard(struct replica *replica, struct node *node)
{
    core_tick(replica);
    struct pulse *pulse = hear(replica, node);
    if (pulse && !list_is_linked(&pulse->untold))
        list_append(&replica->liveness.untold, &pulse->untold);
}

void liveness_note_relayed(struct replica *replica, const char *name)
{
    if (replica->model)
        hear(replica, node_find(replica->model, name));
}

static bool has_been_unheard(struct replica *replica, const struct pulse *pulse, int64_t duration_ms)
{
    int64_t left_ms = pulse->heard_ms + duration_ms - replica->liveness.service_ms;
    /* While the clock of service stands still, a wake that is due at once would spin. */
    return left_ms <= 0 || core_is_due(replica, replica->now_ms + MAX(left_ms, 10));
}

static void tell_others(struct replica *replica)
{
    struct liveness *liveness = &replica->liveness;
    if (list_is_empty(&liveness->untold) || !core_is_due(replica, liveness->tell_at_ms))
        return;
    liveness->tell_at_ms = replica->now_ms + MIN(liveness->timeout_ms / TELLS_PER_TIMEOUT, TELL_PAUSE_MAX_MS);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    LIST_EACH(struct pulse, pulse, &liveness->untold, untold) {
        g_ptr_array_add(names, pulse->node->name);
        list_remove(&pulse->untold);
    }
    relay_heard(replica, names);
}

void liveness_step(struct replica *replica)
{
    struct liveness *liveness = &replica->liveness;
    struct pulse *pulse;
    while ((pulse = first_of(&liveness->heard)) && has_been_unheard(replica, pulse, liveness->timeout_ms / 2)) {
        pulse->silent = true;
        liveness->silent_count++;
        list_append(&liveness->silent, &pulse->link);
        node_set_silent(replica->model, pulse->node, true);
    }
    tell_others(replica);
}

static int64_t loss_timeout_ms(const struct liveness *liveness)
{
    bool most_are_silent = liveness->count >= MASS_SILENCE_NODES && 2 * liveness->silent_count > liveness->count;
    return liveness->timeout_ms * (most_are_silent ? MASS_SILENCE_FACTOR : 1);
}

void liveness_lose_overdue(struct replica *replica, size_t most_changes)
{
    struct liveness *liveness = &replica->liveness;
    struct pulse *pulse;
    while ((pulse = first_of(&liveness->silent)) && has_been_unheard(replica, pulse, loss_timeout_ms(liveness)) &&
           changes_count(replica->model) < most_changes) {
        struct node *node = pulse->node;
        log_warn("node %s is lost: it has sent no heartbeat for %.1f s, and held %u tasks", node->name,
                 (double)(liveness->service_ms - pulse->heard_ms) / 1000, node->attempt_count);
        forget_node(liveness, node);
        node_lose(replica->model, node);
    }
}
