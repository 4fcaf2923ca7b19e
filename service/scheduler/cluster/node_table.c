#include "service/scheduler/cluster/node_table.h"

#include <string.h>

#include "service/scheduler/cluster/occupancy.h"
#include "service/scheduler/cluster/vector.h"

void fleet_init(struct fleet *fleet)
{
    *fleet = (struct fleet){.labels = label_index_create(), .free_slots = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    list_init(&fleet->loosened);
    list_init(&fleet->gains);
}

void fleet_release(struct fleet *fleet)
{
    for (uint32_t slot = 0; slot < fleet->slots; slot++)
        g_free(fleet->sites[slot]);
    for (int kind = 0; kind < RESOURCE_KINDS_MAX; kind++)
        g_free(fleet->free[kind]);
    for (int set = 0; set < FLEET_SETS; set++)
        g_free(fleet->sets[set]);
    g_free(fleet->sites);
    g_free(fleet->versions);
    g_free(fleet->occupancies);
    g_free(fleet->matches);
    g_array_unref(fleet->free_slots);
    label_index_destroy(fleet->labels);
}

static void *widen(void *items, size_t size, size_t before, size_t after)
{
    char *wider = g_realloc_n(items, after, size);
    memset(wider + before * size, 0, (after - before) * size);
    return wider;
}

static void grow(struct fleet *fleet)
{
    uint32_t before = fleet->capacity, after = MAX(64, 2 * before);
    for (int kind = 0; kind < RESOURCE_KINDS_MAX; kind++)
        fleet->free[kind] = widen(fleet->free[kind], sizeof(int32_t), before, after);
    for (int set = 0; set < FLEET_SETS; set++)
        fleet->sets[set] = widen(fleet->sets[set], sizeof(uint64_t), before / 64, after / 64);
    fleet->matches = widen(fleet->matches, sizeof(uint64_t), before / 64, after / 64);
    fleet->sites = widen(fleet->sites, sizeof(struct site *), before, after);
    fleet->versions = widen(fleet->versions, sizeof(uint64_t), before, after);
    fleet->occupancies = widen(fleet->occupancies, sizeof(struct occupancy), before, after);
    fleet->capacity = after;
}

static struct site *take_slot(struct fleet *fleet)
{
    if (fleet->free_slots->len > 0) {
        uint32_t slot = g_array_index(fleet->free_slots, uint32_t, fleet->free_slots->len - 1);
        g_array_set_size(fleet->free_slots, fleet->free_slots->len - 1);
        return fleet->sites[slot];
    }
    if (fleet->slots == fleet->capacity)
        grow(fleet);
    struct site *site = g_new0(struct site, 1);
    site->slot = fleet->slots++;
    fleet->words = (fleet->slots + 63) / 64;
    fleet->sites[site->slot] = site;
    return site;
}

static void put(struct fleet *fleet, enum fleet_set set, uint32_t slot, bool is_member)
{
    if (is_member == fleet_has(fleet, set, slot))
        return;
    fleet->sets[set][slot / 64] ^= UINT64_C(1) << slot % 64;
    if (set == FLEET_RESERVED)
        fleet->reserved_count += is_member ? 1 : -1;
    else if (set == FLEET_RESTRICTED)
        fleet->restricted_count += is_member ? 1 : -1;
}

static void fill_columns(struct fleet *fleet, const struct node *node, unsigned kinds)
{
    for (unsigned kind = 0; kind < kinds; kind++)
        fleet->free[kind][node->slot] = (int32_t)MAX(node->capacity.amount[kind] - node->used.amount[kind], 0);
    if (fleet->free[RESOURCE_GPU][node->slot] > 0) {
        struct room room = room_now(node);
        fleet->free[RESOURCE_GPU][node->slot] = (int32_t)room_gpu_offer(&room);
    }
}

void fleet_refresh(struct fleet *fleet, const struct node *node, enum fleet_change change)
{
    uint32_t slot = node->slot;
    fill_columns(fleet, node, fleet_has(fleet, FLEET_SCARCE, slot) ? RESOURCE_KINDS_MAX : RESOURCE_GPU);
    bool available = fleet_has(fleet, FLEET_AVAILABLE, slot), reserved = !list_is_empty(&node->reservations);
    put(fleet, FLEET_OPEN, slot, available && !reserved && fleet->free[RESOURCE_CPU][slot] > 0);
    put(fleet, FLEET_RESERVED, slot, available && reserved);
    fleet->versions[slot] = ++fleet->clock;
    if (change == FLEET_TIGHTENED)
        return;
    struct site *site = fleet->sites[slot];
    site->loosened_at = fleet->clock;
    list_append(&fleet->loosened, &site->by_loosening);
    if (change == FLEET_GAINED)
        list_append(&fleet->gains, &site->in_gains);
}

void fleet_update(struct fleet *fleet, struct node *node)
{
    bool is_new = node->slot >= fleet->slots || fleet->sites[node->slot]->node != node;
    struct site *site = is_new ? take_slot(fleet) : fleet->sites[node->slot];
    site->node = node;
    node->slot = site->slot;
    fleet->node_count += is_new;
    if (is_new)
        occupancy_recount(&fleet->occupancies[site->slot], node);

    bool relabelled = is_new || site->labels_version != node->labels_version;
    bool scarce = resources_present(&node->capacity) & RESOURCES_SCARCE;
    if (relabelled) {
        label_index_set(fleet->labels, site->slot, node->labels);
        site->labels_version = node->labels_version;
        site->score = (struct site_score){0};
    }
    fleet->epoch += !is_new && (relabelled || scarce != fleet_has(fleet, FLEET_SCARCE, site->slot));
    fleet->layout++;
    put(fleet, FLEET_SCARCE, site->slot, scarce);
    put(fleet, FLEET_DEDICATED, site->slot, labels_find(node->labels, LABEL_DEDICATED) != NULL);
    put(fleet, FLEET_RESTRICTED, site->slot, node->only_users != NULL);
    put(fleet, FLEET_AVAILABLE, site->slot, node_takes_tasks(node));
    fill_columns(fleet, node, RESOURCE_KINDS_MAX);
    fleet_refresh(fleet, node, FLEET_GAINED);
}

void fleet_remove(struct fleet *fleet, struct node *node)
{
    struct site *site = fleet->sites[node->slot];
    for (int set = 0; set < FLEET_SETS; set++)
        put(fleet, set, site->slot, false);
    label_index_set(fleet->labels, site->slot, NULL);
    list_remove(&site->by_loosening);
    list_remove(&site->in_gains);
    site->node = NULL;
    g_array_append_val(fleet->free_slots, site->slot);
    fleet->node_count--;
    fleet->epoch++;
    fleet->layout++;
}

void fleet_take_in(struct fleet *fleet, const struct attempt *attempt)
{
    occupancy_take_in(&fleet->occupancies[attempt->node->slot], attempt);
}

uint64_t fleet_taking(const struct fleet *fleet, const char *user, uint32_t word, uint64_t bits)
{
    uint64_t restricted = bits & fleet->sets[FLEET_RESTRICTED][word], taking = bits & ~restricted;
    BITS_EACH(bit, user ? restricted : 0)
        if (node_takes_user(fleet_node(fleet, word, bit), user))
            taking |= UINT64_C(1) << bit;
    return taking;
}

bool fleet_names_user(const struct fleet *fleet, const char *user)
{
    for (uint32_t word = 0; word < fleet->words; word++)
        if (fleet_taking(fleet, user, word, fleet->sets[FLEET_RESTRICTED][word]))
            return true;
    return false;
}

const uint64_t *fleet_match(struct fleet *fleet, const struct request *request, const char *user)
{
    label_index_match(fleet->labels, request, fleet->matches, fleet->words);
    for (uint32_t word = 0; fleet->restricted_count > 0 && word < fleet->words; word++)
        fleet->matches[word] = fleet_taking(fleet, user, word, fleet->matches[word]);
    return fleet->matches;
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

uint64_t fleet_fitting(const struct fleet *fleet, const struct request *request, uint32_t word)
{
    uint64_t bits = UINT64_MAX;
    BITS_EACH(kind, request->asked)
        if (bits)
            bits &= at_least(fleet->free[kind] + (size_t)word * 64, (int32_t)request->resources.amount[kind]);
    return bits;
}
