/* What Redis and the replicas do in a real cluster: keep records, follow them, load them and change leader. */
#include <string.h>

#include "oracle/world/world.h"
#include "service/model/model.h"

static void keep_and_follow(void *context, const struct record *record)
{
    struct world *world = context;
    char *key = g_strndup(record->key.data, record->key.length);
    if (record->value.length > 0) {
        g_tree_replace(world->store[record->kind], key, g_bytes_new(record->value.data, record->value.length));
    } else {
        g_tree_remove(world->store[record->kind], key);
        g_free(key);
    }
    struct error error;
    if (!world->failure && !record_apply(world->follower.model, record, &error))
        world_fail(world, "the follower refuses a record: %s", error.message);
}

void world_commit(struct world *world)
{
    changes_take(world->leader.model, keep_and_follow, world);
}

static bool load_kind(struct world *world, struct model *model, enum record_kind kind, GRand *chance)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    for (GTreeNode *entry = g_tree_node_first(world->store[kind]); entry; entry = g_tree_node_next(entry))
        g_ptr_array_insert(entries, g_rand_int_range(chance, 0, (gint)entries->len + 1), entry);
    for (guint index = 0; index < entries->len; index++) {
        const char *key = g_tree_node_key(entries->pdata[index]);
        struct record record = {kind, {key, strlen(key)}};
        record.value.data = g_bytes_get_data(g_tree_node_value(entries->pdata[index]), &record.value.length);
        struct error error;
        if (!record_apply(model, &record, &error))
            return world_fail(world, "a fresh load refuses a record: %s", error.message);
    }
    return true;
}

/* Silence is no record: every replica times the nodes itself. */
static void copy_silence(struct model *model, const struct model *from)
{
    for (GTreeNode *entry = g_tree_node_first(model->nodes); entry; entry = g_tree_node_next(entry)) {
        const struct node *known = node_find(from, g_tree_node_key(entry));
        node_set_silent(model, g_tree_node_value(entry), known && known->silent);
    }
}

struct world_replica world_load(struct world *world)
{
    const struct model *leader = world->leader.model;
    int64_t now_ms = leader ? leader->now_ms : WORLD_EPOCH_MS;
    struct model *model = model_create(now_ms);
    g_autoptr(GRand) chance = g_rand_new_with_seed((guint32)now_ms);
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        if (!load_kind(world, model, kind, chance)) {
            model_destroy(model);
            model = model_create(now_ms);
            break;
        }
    }
    record_finish_load(model);
    if (leader)
        copy_silence(model, leader);
    return (struct world_replica){model, scheduler_create(model, world->threads.count > 1 ? &world->threads : NULL)};
}

void world_replica_release(struct world_replica *replica)
{
    scheduler_destroy(replica->scheduler);
    model_destroy(replica->model);
}

void world_fail_over(struct world *world)
{
    if (world->leader.model)
        world_commit(world);
    if (world->failure)
        return;
    world_replica_release(&world->leader);
    world->leader = world->follower;
    world->follower = world_load(world);
    model_lead(world->leader.model, ++world->leaderships * UINT64_C(0x9e3779b97f4a7c15));
    world_watch_leader(world);
}
