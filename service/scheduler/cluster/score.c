#include "service/scheduler/cluster/score.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "service/scheduler/cluster/vector.h"
#include "service/scheduler/feasibility/room.h"

enum {
    VECTOR_WIDTH = 8,
    FRACTIONS_PER_WHOLE_MAX = 4,
    /* The request histogram is read again once it has grown by one part in so many. */
    DRIFT_PARTS = 64,
    /* Costs are rounded to this part of an average node, so that rounding errors break no ties. */
    COST_STEPS = 100000,
};

static const float PLENTY = 1e6F;

/* The requests that compete for one kind of node, as columns padded with weight 0 to a multiple of VECTOR_WIDTH. */
struct request_columns {
    int count, padded, gpu_size_count;
    resource_set asked, valued;
    struct request *requests[REQUEST_HISTOGRAM_SLOTS];
    float need[RESOURCE_KINDS_MAX][REQUEST_HISTOGRAM_SLOTS], per_unit[RESOURCE_KINDS_MAX][REQUEST_HISTOGRAM_SLOTS];
    float weight[RESOURCE_KINDS_MAX]
                [REQUEST_HISTOGRAM_SLOTS]; /* for each kind they sum to 1 over an average node's amount */
    struct gpu_size {                      /* a run of requests that ask for the same amount */
        int32_t amount, end;
    } gpu_sizes[REQUEST_HISTOGRAM_SLOTS];
    uint64_t constrained[REQUEST_HISTOGRAM_SLOTS / 64];
    uint64_t members_version;
};

struct scorer {
    struct request_columns plain, scarce;
    int64_t counted;
    struct resources capacity;
    uint64_t version;
    uint64_t last_version; /* also counts those from scorer_foresee(), which share the scores in the node table */
};

struct scorer *scorer_create(void)
{
    return g_new0(struct scorer, 1);
}

void scorer_destroy(struct scorer *scorer, struct model *model)
{
    for (int at = 0; scorer && at < REQUEST_HISTOGRAM_SLOTS; at++) {
        request_release(model, scorer->plain.requests[at]);
        request_release(model, scorer->scarce.requests[at]);
    }
    g_free(scorer);
}

static void set_member(struct request_columns *columns, struct model *model, int at, struct request *request,
                       uint64_t version)
{
    uint64_t bit = UINT64_C(1) << at % 64, *constrained = &columns->constrained[at / 64];
    bool is_constrained = request && request->constraint_count > 0;
    /* Only a request with constraints is kept, as only that is looked at again. */
    struct request *kept = is_constrained ? request : NULL;
    if (columns->requests[at] == kept)
        return;
    request_release(model, columns->requests[at]);
    columns->requests[at] = kept ? request_retain(kept) : NULL;
    *constrained = is_constrained ? *constrained | bit : *constrained & ~bit;
    columns->members_version = version;
}

static void add_request(struct request_columns *columns, const struct request *request, float tasks)
{
    int at = columns->count++;
    columns->asked |= request->asked;
    BITS_EACH(kind, request->asked) {
        columns->need[kind][at] = (float)request->resources.amount[kind];
        columns->weight[kind][at] = tasks;
    }
    int32_t gpu = (int32_t)request->resources.amount[RESOURCE_GPU];
    if (at == 0 || columns->gpu_sizes[columns->gpu_size_count - 1].amount != gpu)
        columns->gpu_size_count++;
    columns->gpu_sizes[columns->gpu_size_count - 1] = (struct gpu_size){gpu, columns->count};
}

/* With only fractions in the histogram, opening every device would seem harmless. So whole GPUs always weigh in. */
static void allow_for_whole_gpus(struct request_columns *columns, struct model *model, uint64_t version)
{
    float whole = 0, fractions = 0;
    for (int at = 0; at < columns->count; at++)
        *(columns->need[RESOURCE_GPU][at] >= GPU_WHOLE ? &whole : &fractions) += columns->weight[RESOURCE_GPU][at];
    float lacking = fractions / FRACTIONS_PER_WHOLE_MAX - whole;
    if (lacking <= 0 || columns->count == REQUEST_HISTOGRAM_SLOTS)
        return;
    struct request one = {.resources.amount[RESOURCE_GPU] = GPU_WHOLE, .asked = RESOURCE_BIT(RESOURCE_GPU)};
    set_member(columns, model, columns->count, NULL, version);
    add_request(columns, &one, lacking);
}

static void normalise(struct request_columns *columns, unsigned kind, double average_amount)
{
    double total = 0;
    for (int at = 0; at < columns->padded; at++)
        total += columns->weight[kind][at];
    for (int at = 0; at < columns->padded; at++) {
        float need = columns->need[kind][at];
        columns->per_unit[kind][at] = need > 0 ? 1 / need : 2 * PLENTY;
        columns->weight[kind][at] *= total > 0 && average_amount > 0 ? (float)(1 / total / average_amount) : 0;
    }
}

static int compare_gpus(const void *one, const void *other)
{
    const struct request_histogram_entry *first = *(const struct request_histogram_entry *const *)one;
    const struct request_histogram_entry *second = *(const struct request_histogram_entry *const *)other;
    int64_t more = first->request->resources.amount[RESOURCE_GPU] - second->request->resources.amount[RESOURCE_GPU];
    return more ? (more > 0) - (more < 0) : first->slot - second->slot;
}

static void read_histogram(struct request_columns *columns, bool scarce, struct model *model,
                           const struct request_histogram *histogram, uint32_t node_count, uint64_t version)
{
    BITS_EACH(kind, columns->asked) {
        memset(columns->need[kind], 0, sizeof columns->need[kind]);
        memset(columns->weight[kind], 0, sizeof columns->weight[kind]);
    }
    columns->count = columns->gpu_size_count = 0;
    columns->asked = 0;
    const struct request_histogram_entry *entries[REQUEST_HISTOGRAM_SLOTS];
    size_t count = 0;
    for (const struct request_histogram_entry *entry = histogram->entries;
         entry < histogram->entries + REQUEST_HISTOGRAM_SLOTS; entry++)
        if (entry->request && ((entry->request->asked & RESOURCES_SCARCE) != 0) == scarce)
            entries[count++] = entry;
    qsort(entries, count, sizeof entries[0], compare_gpus);
    for (size_t at = 0; at < count; at++) {
        set_member(columns, model, columns->count, entries[at]->request, version);
        add_request(columns, entries[at]->request, (float)entries[at]->tasks);
    }
    allow_for_whole_gpus(columns, model, version);
    for (int at = columns->count; at < REQUEST_HISTOGRAM_SLOTS; at++)
        set_member(columns, model, at, NULL, version);
    columns->padded = (columns->count + VECTOR_WIDTH - 1) / VECTOR_WIDTH * VECTOR_WIDTH;
    columns->valued = columns->asked & (scarce ? RESOURCES_SCARCE : RESOURCES_ALL);
    BITS_EACH(kind, columns->asked)
        normalise(columns, kind, (double)model->capacity.amount[kind] / MAX(node_count, 1));
}

static bool has_drifted(const struct scorer *scorer, const struct model *model,
                        const struct request_histogram *histogram)
{
    return histogram->counted - scorer->counted > scorer->counted / DRIFT_PARTS ||
           memcmp(&scorer->capacity, &model->capacity, sizeof model->capacity) != 0;
}

static void take_in(struct scorer *scorer, struct model *model, const struct request_histogram *histogram,
                    const struct node_table *nodes, uint64_t version)
{
    scorer->version = version;
    read_histogram(&scorer->plain, false, model, histogram, nodes->node_count, version);
    read_histogram(&scorer->scarce, true, model, histogram, nodes->node_count, version);
    scorer->counted = histogram->counted;
    scorer->capacity = model->capacity;
}

uint64_t scorer_refresh(struct scorer *scorer, struct model *model, const struct node_table *nodes, bool at_once)
{
    if (at_once || has_drifted(scorer, model, model->histogram))
        take_in(scorer, model, model->histogram, nodes, ++scorer->last_version);
    return scorer->version;
}

struct scorer *scorer_foresee(struct scorer *scorer, struct model *model, const struct request_histogram *histogram,
                              const struct node_table *nodes)
{
    if (!has_drifted(scorer, model, histogram))
        return NULL;
    struct scorer *foreseen = scorer_create();
    take_in(foreseen, model, histogram, nodes, ++scorer->last_version);
    return foreseen;
}

/* For each request: how many tasks the devices allow, and how much GPU is in pieces too small for one. */
VECTORISED static void measure_devices(const struct request_columns *columns, const struct node_room *room,
                                       float *copies, float *unusable)
{
    float free[GPU_DEVICES_MAX] = {0};
    int devices = 0, at = 0;
    BITS_EACH(device, room->devices)
        free[devices++] = (float)room->gpu_free[device];
    devices = (devices + VECTOR_WIDTH - 1) / VECTOR_WIDTH * VECTOR_WIDTH;

    for (const struct gpu_size *size = columns->gpu_sizes; size < columns->gpu_sizes + columns->gpu_size_count;
         size++) {
        float share = (float)CLAMP(size->amount, 1, GPU_WHOLE), per_share = 1 / share;
        int32_t shares = 0, too_small = 0;
        for (int device = 0; device < devices; device++) {
            shares += (int32_t)((free[device] + 0.5F) * per_share);
            too_small += (int32_t)(free[device] < share ? free[device] : 0);
        }
        int32_t tasks = size->amount > GPU_WHOLE ? shares / (size->amount / GPU_WHOLE) : shares;
        for (int end = size->end; at < end; at++) {
            copies[at] = size->amount ? (float)tasks : PLENTY;
            unusable[at] = (float)too_small;
        }
    }
    for (; at < columns->padded; at++)
        copies[at] = unusable[at] = 0;
}

/* Leaves fractions of a task in `copies`: GCC does not vectorise a loop that both chooses and rounds. */
VECTORISED static void limit_copies(float *restrict copies, const float *restrict per_unit, float free, int count)
{
    for (int at = 0; at < count; at++) {
        float fit = (free + 0.5F) * per_unit[at];
        copies[at] = fit < copies[at] ? fit : copies[at];
    }
}

/* Sums in VECTOR_WIDTH fixed columns, so that the result does not depend on the width of the processor's vectors. */
VECTORISED static float sum_stranded(const float *copies, const float *unusable, const float *need, const float *weight,
                                     float free, int count)
{
    float stranded[REQUEST_HISTOGRAM_SLOTS], sums[VECTOR_WIDTH] = {0}, sum = 0;
    for (int at = 0; at < count; at++) {
        float tasks = (float)(int32_t)copies[at], with_tasks = (free - tasks * need[at] + unusable[at]) / 2;
        stranded[at] = weight[at] * (tasks > 0 ? with_tasks : free);
    }
    for (int first = 0; first + VECTOR_WIDTH <= count; first += VECTOR_WIDTH)
        for (int column = 0; column < VECTOR_WIDTH; column++)
            sums[column] += stranded[first + column];
    for (int column = 0; column < VECTOR_WIDTH; column++)
        sum += sums[column];
    return sum;
}

static float stranded(const struct request_columns *columns, const struct node_room *room, const uint64_t *barred)
{
    static const float NONE[REQUEST_HISTOGRAM_SLOTS];
    float copies[REQUEST_HISTOGRAM_SLOTS], unusable[REQUEST_HISTOGRAM_SLOTS], total = 0;
    bool with_gpus = columns->asked & RESOURCE_BIT(RESOURCE_GPU);
    if (with_gpus)
        measure_devices(columns, room, copies, unusable);
    for (int at = 0; at < columns->padded && !with_gpus; at++)
        copies[at] = PLENTY;
    for (int word = 0; word < REQUEST_HISTOGRAM_SLOTS / 64; word++)
        BITS_EACH(bit, barred[word])
            copies[word * 64 + (int)bit] = 0;
    BITS_EACH(kind, columns->asked & ~RESOURCE_BIT(RESOURCE_GPU))
        limit_copies(copies, columns->per_unit[kind], (float)MAX(room->free.amount[kind], 0), columns->padded);

    BITS_EACH(kind, columns->valued)
        if (room->free.amount[kind] > 0)
            total += sum_stranded(copies, kind == RESOURCE_GPU ? unusable : NONE, columns->need[kind],
                                  columns->weight[kind], (float)room->free.amount[kind], columns->padded);
    return total;
}

/* The requests that the node's labels keep off it. */
static void find_barred(const struct request_columns *columns, bool scarce, struct node_entry *entry)
{
    uint64_t version = 2 * columns->members_version + scarce + 1;
    if (entry->score.barred_version == version)
        return;
    entry->score.barred_version = version;
    for (int word = 0; word < REQUEST_HISTOGRAM_SLOTS / 64; word++) {
        entry->score.barred[word] = 0;
        BITS_EACH(bit, columns->constrained[word])
            if (rules_check_request(columns->requests[word * 64 + (int)bit], entry->node) != REFUSAL_NONE)
                entry->score.barred[word] |= UINT64_C(1) << bit;
    }
}

static uint64_t hash_in(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

static uint64_t condition_of(const struct node_room *room, const uint64_t *barred)
{
    uint64_t hash = hash_in(1, room->devices);
    for (unsigned kind = 0; kind < RESOURCE_KINDS_MAX; kind++)
        hash = hash_in(hash, (uint64_t)room->free.amount[kind]);
    BITS_EACH(device, room->devices)
        hash = hash_in(hash, (uint64_t)room->gpu_free[device]);
    for (int word = 0; word < REQUEST_HISTOGRAM_SLOTS / 64; word++)
        hash = hash_in(hash, barred[word]);
    return hash | 1;
}

static struct score best_choice(const struct request_columns *columns, struct node_room *room,
                                const struct node_score *before, const struct request *request)
{
    uint64_t choices[GPU_DEVICES_MAX];
    int count = room_gpu_choices(room, request, choices);
    struct score best = {.cost = INT64_MAX};
    for (int choice = 0; choice < count; choice++) {
        room_give(room, request, choices[choice], -1);
        int64_t cost = llrintf((stranded(columns, room, before->barred) - before->stranded) * COST_STEPS);
        if (cost < best.cost)
            best = (struct score){
                cost, room->free.amount[RESOURCE_GPU] * RESOURCE_AMOUNT_MAX + room->free.amount[RESOURCE_CPU],
                choices[choice]};
        room_give(room, request, choices[choice], 1);
    }
    return best;
}

uint64_t scorer_work(const struct scorer *scorer, bool scarce)
{
    const struct request_columns *columns = scarce ? &scorer->scarce : &scorer->plain;
    return 8 + (uint64_t)(columns->padded / 8 + columns->gpu_size_count / 2);
}

struct score scorer_score(const struct scorer *scorer, const struct node_table *nodes, uint32_t slot,
                          const struct request *request, struct score_memo *memo)
{
    assert(node_table_fits(nodes, request, slot));
    struct node_entry *entry = nodes->entries[slot];
    bool scarce = node_table_has(nodes, NODES_SCARCE, slot);
    const struct request_columns *columns = scarce ? &scorer->scarce : &scorer->plain;
    struct node_room room = room_now(entry->node);
    find_barred(columns, scarce, entry);
    memo = room.mix ? NULL : memo; /* a condition does not say which device is of which model */
    uint64_t condition = memo ? condition_of(&room, entry->score.barred) : 0;
    size_t bucket = condition >> 58;
    if (memo && memo->entries[bucket].condition == condition)
        return memo->entries[bucket].score;

    if (entry->score.version != nodes->versions[slot] || entry->score.histogram_version != scorer->version) {
        entry->score.stranded = stranded(columns, &room, entry->score.barred);
        entry->score.version = nodes->versions[slot];
        entry->score.histogram_version = scorer->version;
    }
    struct score score = best_choice(columns, &room, &entry->score, request);
    if (memo) {
        memo->misses++;
        memo->entries[bucket].condition = condition;
        memo->entries[bucket].score = score;
    }
    return score;
}
