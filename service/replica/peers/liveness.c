#include "service/replica/peers/liveness.h"

#include "base/log.h"
#include "service/model/lifecycle/heartbeat.h"
#include "service/model/model.h"
#include "service/model/record/record.h"

enum {
    /* When most nodes fall silent at once, the fault is more likely the network's than theirs. */
    MASS_SILENCE_NODES = 3,
    MASS_SILENCE_FACTOR = 5,
    REPORTS_PER_TIMEOUT = 20,
    REPORT_PAUSE_MAX_MS = 1000,
};

struct tracked_node {
    struct node *node;
    int64_t heard_ms; /* in listening time */
    bool silent;
    struct list link, unreported;
};

static struct tracked_node *first_of(const struct list *list)
{
    return list_is_empty(list) ? NULL : CONTAINER_OF(list->next, struct tracked_node, link);
}

static void mark_heard(struct liveness *liveness, struct tracked_node *tracked)
{
    liveness->silent_count -= tracked->silent;
    tracked->silent = false;
    tracked->heard_ms = liveness->listening_ms;
    list_append(&liveness->heard, &tracked->link);
}

static void forget_node(void *context, struct node *node)
{
    struct liveness *liveness = context;
    struct tracked_node *tracked = g_steal_pointer(&node->replica_data);
    if (!tracked)
        return;
    liveness->count--;
    liveness->silent_count -= tracked->silent;
    list_remove(&tracked->link);
    list_remove(&tracked->unreported);
    g_free(tracked);
}

static void track_node(void *context, struct node *node)
{
    struct liveness *liveness = context;
    if (node->lost) {
        forget_node(liveness, node);
    } else if (!node->replica_data) {
        struct tracked_node *tracked = node->replica_data = g_new0(struct tracked_node, 1);
        tracked->node = node;
        liveness->count++;
        mark_heard(liveness, tracked);
    }
}

static gboolean track_each(void *name G_GNUC_UNUSED, void *node, void *liveness)
{
    track_node(liveness, node);
    return false;
}

void liveness_init(struct liveness *liveness, struct replica_state *state, int64_t timeout_ms)
{
    liveness->state = state;
    liveness->timeout_ms = timeout_ms;
    liveness->observer =
        (struct model_observer){.context = liveness, .node_changed = track_node, .node_removed = forget_node};
    list_init(&liveness->heard);
    list_init(&liveness->silent);
    list_init(&liveness->unreported);
}

void liveness_attach(struct liveness *liveness)
{
    g_tree_foreach(liveness->state->model->nodes, track_each, liveness);
    model_observe(liveness->state->model, &liveness->observer);
}

void liveness_detach(struct liveness *liveness)
{
    list_remove(&liveness->observer.link);
    LIST_EACH(struct tracked_node, tracked, &liveness->heard, link)
        forget_node(liveness, tracked->node);
    LIST_EACH(struct tracked_node, tracked, &liveness->silent, link)
        forget_node(liveness, tracked->node);
}

void liveness_restart(struct liveness *liveness)
{
    LIST_EACH(struct tracked_node, tracked, &liveness->heard, link)
        tracked->heard_ms = liveness->listening_ms;
    LIST_EACH(struct tracked_node, tracked, &liveness->silent, link)
        tracked->heard_ms = liveness->listening_ms;
}

static struct tracked_node *hear(struct liveness *liveness, struct node *node)
{
    struct tracked_node *tracked = node ? node->replica_data : NULL;
    if (tracked) {
        mark_heard(liveness, tracked);
        node_hear(liveness->state->model, node);
    }
    return tracked;
}

void liveness_note_heard(struct liveness *liveness, struct node *node)
{
    struct tracked_node *tracked = hear(liveness, node);
    if (tracked && !list_is_linked(&tracked->unreported))
        list_append(&liveness->unreported, &tracked->unreported);
}

void liveness_note_relayed(struct liveness *liveness, const char *name)
{
    if (liveness->state->model)
        hear(liveness, node_find(liveness->state->model, name));
}

static bool has_been_unheard(struct liveness *liveness, const struct tracked_node *tracked, int64_t duration_ms)
{
    int64_t left_ms = tracked->heard_ms + duration_ms - liveness->listening_ms;
    /* While listening time stands still, a wake that is due at once would spin. */
    return left_ms <= 0 || loop_clock_is_due(&liveness->state->clock, liveness->state->clock.now_ms + MAX(left_ms, 10));
}

GPtrArray *liveness_take_report(struct liveness *liveness)
{
    if (list_is_empty(&liveness->unreported) || !loop_clock_is_due(&liveness->state->clock, liveness->report_at_ms))
        return NULL;
    liveness->report_at_ms =
        liveness->state->clock.now_ms + MIN(liveness->timeout_ms / REPORTS_PER_TIMEOUT, REPORT_PAUSE_MAX_MS);
    GPtrArray *names = g_ptr_array_new();
    LIST_EACH(struct tracked_node, tracked, &liveness->unreported, unreported) {
        g_ptr_array_add(names, tracked->node->name);
        list_remove(&tracked->unreported);
    }
    return names;
}

void liveness_step(struct liveness *liveness)
{
    struct tracked_node *tracked;
    while ((tracked = first_of(&liveness->heard)) && has_been_unheard(liveness, tracked, liveness->timeout_ms / 2)) {
        tracked->silent = true;
        liveness->silent_count++;
        list_append(&liveness->silent, &tracked->link);
        node_set_silent(liveness->state->model, tracked->node, true);
    }
}

static int64_t loss_timeout_ms(const struct liveness *liveness)
{
    bool most_are_silent = liveness->count >= MASS_SILENCE_NODES && 2 * liveness->silent_count > liveness->count;
    return liveness->timeout_ms * (most_are_silent ? MASS_SILENCE_FACTOR : 1);
}

void liveness_lose_overdue(struct liveness *liveness, size_t most_changes)
{
    struct tracked_node *tracked;
    while ((tracked = first_of(&liveness->silent)) && has_been_unheard(liveness, tracked, loss_timeout_ms(liveness)) &&
           changes_count(liveness->state->model) < most_changes) {
        struct node *node = tracked->node;
        log_warn("node %s is lost: it has sent no heartbeat for %.1f s, and held %u tasks", node->name,
                 (double)(liveness->listening_ms - tracked->heard_ms) / 1000, node->attempt_count);
        forget_node(liveness, node);
        node_lose(liveness->state->model, node);
    }
}
