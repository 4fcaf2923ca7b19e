#include "service/scheduler/cluster/node_table.h"

#include <assert.h>
#include <string.h>

#include "service/scheduler/cluster/skyline.h"
#include "service/scheduler/cluster/vector.h"
#include "service/scheduler/feasibility/room.h"

#define IMAGE_LABEL "image"

void node_table_init(struct node_table *nodes)
{
    *nodes = (struct node_table){.labels = label_index_create(),
                                 .images = label_index_create(),
                                 .free_slots = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                                 .has_unindexed_rules = !rules_are_all_indexed()};
    list_init(&nodes->loosened);
    list_init(&nodes->gains);
}

void node_table_release(struct node_table *nodes)
{
    for (uint32_t slot = 0; slot < nodes->slots; slot++) {
        g_clear_pointer(&nodes->entries[slot]->endings.endings, g_array_unref);
        g_free(nodes->entries[slot]);
    }
    for (int kind = 0; kind < RESOURCE_KINDS_MAX; kind++)
        g_free(nodes->free[kind]);
    for (int set = 0; set < NODE_SETS; set++)
        g_free(nodes->sets[set]);
    g_free(nodes->entries);
    g_free(nodes->versions);
    g_free(nodes->occupancies);
    g_free(nodes->matches);
    g_array_unref(nodes->free_slots);
    label_index_destroy(nodes->labels);
    label_index_destroy(nodes->images);
}

static void *widen(void *items, size_t size, size_t before, size_t after)
{
    char *wider = g_realloc_n(items, after, size);
    memset(wider + before * size, 0, (after - before) * size);
    return wider;
}

static void grow(struct node_table *nodes)
{
    uint32_t before = nodes->capacity, after = MAX(64, 2 * before);
    for (int kind = 0; kind < RESOURCE_KINDS_MAX; kind++)
        nodes->free[kind] = widen(nodes->free[kind], sizeof(int32_t), before, after);
    for (int set = 0; set < NODE_SETS; set++)
        nodes->sets[set] = widen(nodes->sets[set], sizeof(uint64_t), before / 64, after / 64);
    nodes->matches = widen(nodes->matches, sizeof(uint64_t), before / 64, after / 64);
    nodes->entries = widen(nodes->entries, sizeof(struct node_entry *), before, after);
    nodes->versions = widen(nodes->versions, sizeof(uint64_t), before, after);
    nodes->occupancies = widen(nodes->occupancies, sizeof(struct occupancy), before, after);
    nodes->capacity = after;
}

static struct node_entry *take_slot(struct node_table *nodes)
{
    if (nodes->free_slots->len > 0) {
        uint32_t slot = g_array_index(nodes->free_slots, uint32_t, nodes->free_slots->len - 1);
        g_array_set_size(nodes->free_slots, nodes->free_slots->len - 1);
        return nodes->entries[slot];
    }
    if (nodes->slots == nodes->capacity)
        grow(nodes);
    struct node_entry *entry = g_new0(struct node_entry, 1);
    entry->slot = nodes->slots++;
    nodes->words = (nodes->slots + 63) / 64;
    nodes->entries[entry->slot] = entry;
    return entry;
}

static void put(struct node_table *nodes, enum node_set set, uint32_t slot, bool is_member)
{
    if (is_member == node_table_has(nodes, set, slot))
        return;
    nodes->sets[set][slot / 64] ^= UINT64_C(1) << slot % 64;
    if (set == NODES_RESERVED)
        nodes->reserved_count += is_member ? 1 : -1;
    else if (set == NODES_RESTRICTED)
        nodes->restricted_count += is_member ? 1 : -1;
    else if (set == NODES_PLANNED)
        nodes->planned_count += is_member ? 1 : -1;
}

static void fill_columns(struct node_table *nodes, const struct node *node, unsigned kinds)
{
    for (unsigned kind = 0; kind < kinds; kind++)
        nodes->free[kind][node->slot] = (int32_t)MAX(node->capacity.amount[kind] - node->used.amount[kind], 0);
    if (nodes->free[RESOURCE_GPU][node->slot] > 0) {
        struct node_room room = room_now(node);
        nodes->free[RESOURCE_GPU][node->slot] = (int32_t)room_gpu_offer(&room);
    }
}

void node_table_refresh(struct node_table *nodes, const struct node *node, enum node_change change)
{
    uint32_t slot = node->slot;
    assert(slot < nodes->slots && nodes->entries[slot]->node == node);
    fill_columns(nodes, node, node_table_has(nodes, NODES_SCARCE, slot) ? RESOURCE_KINDS_MAX : RESOURCE_GPU);
    bool available = node_table_has(nodes, NODES_AVAILABLE, slot), reserved = !list_is_empty(&node->reservations);
    put(nodes, NODES_OPEN, slot, available && !reserved && nodes->free[RESOURCE_CPU][slot] > 0);
    put(nodes, NODES_RESERVED, slot, available && reserved);
    nodes->versions[slot] = ++nodes->clock;
    if (change == NODE_TIGHTENED)
        return;
    struct node_entry *entry = nodes->entries[slot];
    entry->loosened_at = nodes->clock;
    list_append(&nodes->loosened, &entry->by_loosening);
    if (change == NODE_GAINED)
        list_append(&nodes->gains, &entry->in_gains);
}

static void index_images(struct node_table *nodes, const struct node *node)
{
    struct label images = {IMAGE_LABEL, (const char **)node->images};
    label_index_set(nodes->images, node->slot, node->images ? &(struct labels){1, &images} : NULL);
}

uint64_t *node_table_find_image(struct node_table *nodes, const char *reference)
{
    uint64_t *slots = g_new0(uint64_t, nodes->words);
    label_index_add_slots(nodes->images, IMAGE_LABEL, reference, slots);
    return slots;
}

void node_table_update(struct node_table *nodes, struct node *node)
{
    bool is_new = node->slot >= nodes->slots || nodes->entries[node->slot]->node != node;
    struct node_entry *entry = is_new ? take_slot(nodes) : nodes->entries[node->slot];
    entry->node = node;
    node->slot = entry->slot;
    nodes->node_count += is_new;
    if (is_new)
        occupancy_recount(&nodes->occupancies[entry->slot], node);

    bool relabelled = is_new || entry->labels_version != node->labels_version;
    bool scarce = resources_present(&node->capacity) & RESOURCES_SCARCE;
    if (relabelled) {
        label_index_set(nodes->labels, entry->slot, node->labels);
        entry->labels_version = node->labels_version;
        entry->tags = corner_tags_of_labels(node->labels);
        entry->score = (struct node_score){0};
    }
    nodes->epoch += !is_new && (relabelled || scarce != node_table_has(nodes, NODES_SCARCE, entry->slot));
    index_images(nodes, node);
    nodes->layout++;
    put(nodes, NODES_SCARCE, entry->slot, scarce);
    put(nodes, NODES_MIXED, entry->slot, node->gpu_mix != NULL);
    put(nodes, NODES_DEDICATED, entry->slot, labels_find(node->labels, LABEL_DEDICATED) != NULL);
    put(nodes, NODES_RESTRICTED, entry->slot, node->only_users != NULL);
    put(nodes, NODES_AVAILABLE, entry->slot, node_takes_tasks(node));
    put(nodes, NODES_PLANNED, entry->slot, node_takes_tasks(node) && node->drain_at_ms != NEVER);
    fill_columns(nodes, node, RESOURCE_KINDS_MAX);
    node_table_refresh(nodes, node, NODE_GAINED);
}

void node_table_remove(struct node_table *nodes, struct node *node)
{
    struct node_entry *entry = nodes->entries[node->slot];
    assert(entry->node == node);
    for (int set = 0; set < NODE_SETS; set++)
        put(nodes, set, entry->slot, false);
    label_index_set(nodes->labels, entry->slot, NULL);
    label_index_set(nodes->images, entry->slot, NULL);
    list_remove(&entry->by_loosening);
    list_remove(&entry->in_gains);
    entry->node = NULL;
    g_array_append_val(nodes->free_slots, entry->slot);
    nodes->node_count--;
    nodes->epoch++;
    nodes->layout++;
}

void node_table_take_in(struct node_table *nodes, const struct attempt *attempt)
{
    occupancy_take_in(&nodes->occupancies[attempt->node->slot], attempt);
}

struct planned_span node_table_planned(struct node_table *nodes)
{
    struct planned_span *span = &nodes->planned;
    if (span->layout == nodes->layout)
        return *span;
    *span = (struct planned_span){NEVER, 0, nodes->layout};
    for (uint32_t word = 0; word < nodes->words; word++) {
        BITS_EACH(bit, nodes->sets[NODES_PLANNED][word]) {
            span->first_ms = MIN(span->first_ms, node_table_node(nodes, word, bit)->drain_at_ms);
            span->last_ms = MAX(span->last_ms, node_table_node(nodes, word, bit)->drain_at_ms);
        }
    }
    return *span;
}

const struct node_endings *node_table_endings(struct node_table *nodes, const struct node *node,
                                              struct foresight *foresight)
{
    struct node_endings *endings = &nodes->entries[node->slot]->endings;
    endings_refresh(endings, node, nodes->versions[node->slot], foresight);
    return endings;
}

uint64_t node_table_taking_user(const struct node_table *nodes, const char *user, uint32_t word, uint64_t bits)
{
    uint64_t restricted = bits & nodes->sets[NODES_RESTRICTED][word], taking = bits & ~restricted;
    BITS_EACH(bit, user ? restricted : 0)
        if (node_takes_user(node_table_node(nodes, word, bit), user))
            taking |= UINT64_C(1) << bit;
    return taking;
}

bool node_table_names_user(const struct node_table *nodes, const char *user)
{
    for (uint32_t word = 0; word < nodes->words; word++)
        if (node_table_taking_user(nodes, user, word, nodes->sets[NODES_RESTRICTED][word]))
            return true;
    return false;
}

const uint64_t *node_table_match(struct node_table *nodes, const struct request *request, const char *user)
{
    label_index_match(nodes->labels, request, nodes->matches, nodes->words);
    for (uint32_t word = 0; nodes->restricted_count > 0 && word < nodes->words; word++)
        nodes->matches[word] = node_table_taking_user(nodes, user, word, nodes->matches[word]);
    return nodes->matches;
}

VECTORISED static uint64_t at_least(const int32_t *column, int32_t amount)
{
    uint8_t enough[64];
    for (int slot = 0; slot < 64; slot++)
        enough[slot] = column[slot] >= amount;
    /* The product gathers the low bit of each of eight bytes in its top byte. */
    uint64_t bits = 0;
    for (size_t byte = 0; byte < 8; byte++) {
        uint64_t eight;
        memcpy(&eight, enough + 8 * byte, sizeof eight);
        bits |= (GUINT64_FROM_LE(eight) * UINT64_C(0x0102040810204080)) >> 56 << 8 * byte;
    }
    return bits;
}

uint64_t node_table_fitting(const struct node_table *nodes, const struct request *request, uint32_t word)
{
    uint64_t bits = UINT64_MAX;
    BITS_EACH(kind, request->asked)
        if (bits)
            bits &= at_least(nodes->free[kind] + (size_t)word * 64, (int32_t)request->resources.amount[kind]);
    BITS_EACH(bit, bits & nodes->sets[NODES_MIXED][word])
        if (!node_table_fits_models(nodes, request, word * 64 + (uint32_t)bit))
            bits &= ~(UINT64_C(1) << bit);
    return bits;
}

bool node_table_fits_models(const struct node_table *nodes, const struct request *request, uint32_t slot)
{
    if (!(request->asked & RESOURCE_BIT(RESOURCE_GPU)) || request->constraint_count == 0)
        return true;
    struct node_room room = room_now(nodes->entries[slot]->node);
    return room_lacks(&room, request) < 0;
}
