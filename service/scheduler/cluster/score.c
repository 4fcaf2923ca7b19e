#include "service/scheduler/cluster/score.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "service/scheduler/cluster/vector.h"
#include "service/scheduler/feasibility/rules.h"

enum {
    LANES = 8,
    FRACTIONS_PER_WHOLE_MAX = 4,
    /* The request histogram is read again once it has grown by one part in so many. */
    DRIFT_PARTS = 64,
    /* Costs are rounded to this part of an average node, so that rounding errors break no ties. */
    COST_STEPS = 100000,
};

static const float PLENTY = 1e6F;

/* The requests that compete for one kind of node, as columns padded with weight 0 to a multiple of LANES. */
struct classes {
    int count, padded, gpu_size_count;
    resource_set asked, valued;
    struct request *requests[REQUEST_HISTOGRAM_SLOTS];
    float need[RESOURCE_KINDS_MAX][REQUEST_HISTOGRAM_SLOTS], per_unit[RESOURCE_KINDS_MAX][REQUEST_HISTOGRAM_SLOTS];
    float weight[RESOURCE_KINDS_MAX]
                [REQUEST_HISTOGRAM_SLOTS]; /* for each kind they sum to 1 over an average node's amount */
    struct gpu_size {                      /* a run of classes that ask for the same amount */
        int32_t amount, end;
    } gpu_sizes[REQUEST_HISTOGRAM_SLOTS];
    uint64_t constrained[REQUEST_HISTOGRAM_SLOTS / 64];
    uint64_t members_version;
};

struct scorer {
    struct classes plain, scarce;
    int64_t counted;
    struct resources capacity;
    uint64_t version;
    uint64_t last_version; /* given to it or to one that it foresaw, as both leave their scores in the sites */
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

static void set_member(struct classes *classes, struct model *model, int at, struct request *request, uint64_t version)
{
    uint64_t bit = UINT64_C(1) << at % 64, *constrained = &classes->constrained[at / 64];
    bool is_constrained = request && request->constraint_count > 0;
    /* Only a request with constraints is kept, as only that is looked at again. */
    struct request *kept = is_constrained ? request : NULL;
    if (classes->requests[at] == kept)
        return;
    request_release(model, classes->requests[at]);
    classes->requests[at] = kept ? request_retain(kept) : NULL;
    *constrained = is_constrained ? *constrained | bit : *constrained & ~bit;
    classes->members_version = version;
}

static void add_class(struct classes *classes, const struct request *request, float tasks)
{
    int at = classes->count++;
    classes->asked |= request->asked;
    BITS_EACH(kind, request->asked) {
        classes->need[kind][at] = (float)request->resources.amount[kind];
        classes->weight[kind][at] = tasks;
    }
    int32_t gpu = (int32_t)request->resources.amount[RESOURCE_GPU];
    if (at == 0 || classes->gpu_sizes[classes->gpu_size_count - 1].amount != gpu)
        classes->gpu_size_count++;
    classes->gpu_sizes[classes->gpu_size_count - 1] = (struct gpu_size){gpu, classes->count};
}

/* A request histogram of fractions alone would see no harm in opening every device. So whole GPUs are always given some
 * weight. */
static void allow_for_whole_gpus(struct classes *classes, struct model *model, uint64_t version)
{
    float whole = 0, fractions = 0;
    for (int at = 0; at < classes->count; at++)
        *(classes->need[RESOURCE_GPU][at] >= GPU_WHOLE ? &whole : &fractions) += classes->weight[RESOURCE_GPU][at];
    float lacking = fractions / FRACTIONS_PER_WHOLE_MAX - whole;
    if (lacking <= 0 || classes->count == REQUEST_HISTOGRAM_SLOTS)
        return;
    struct request one = {.resources.amount[RESOURCE_GPU] = GPU_WHOLE, .asked = RESOURCE_BIT(RESOURCE_GPU)};
    set_member(classes, model, classes->count, NULL, version);
    add_class(classes, &one, lacking);
}

static void normalise(struct classes *classes, unsigned kind, double average_amount)
{
    double total = 0;
    for (int at = 0; at < classes->padded; at++)
        total += classes->weight[kind][at];
    for (int at = 0; at < classes->padded; at++) {
        float need = classes->need[kind][at];
        classes->per_unit[kind][at] = need > 0 ? 1 / need : 2 * PLENTY;
        classes->weight[kind][at] *= total > 0 && average_amount > 0 ? (float)(1 / total / average_amount) : 0;
    }
}

static int compare_gpus(const void *one, const void *other)
{
    const struct request_histogram_entry *first = *(const struct request_histogram_entry *const *)one;
    const struct request_histogram_entry *second = *(const struct request_histogram_entry *const *)other;
    int64_t more = first->request->resources.amount[RESOURCE_GPU] - second->request->resources.amount[RESOURCE_GPU];
    return more ? (more > 0) - (more < 0) : first->slot - second->slot;
}

static void read_histogram(struct classes *classes, bool scarce, struct model *model,
                           const struct request_histogram *histogram, uint32_t node_count, uint64_t version)
{
    BITS_EACH(kind, classes->asked) {
        memset(classes->need[kind], 0, sizeof classes->need[kind]);
        memset(classes->weight[kind], 0, sizeof classes->weight[kind]);
    }
    classes->count = classes->gpu_size_count = 0;
    classes->asked = 0;
    const struct request_histogram_entry *entries[REQUEST_HISTOGRAM_SLOTS];
    size_t count = 0;
    for (const struct request_histogram_entry *entry = histogram->entries;
         entry < histogram->entries + REQUEST_HISTOGRAM_SLOTS; entry++)
        if (entry->request && ((entry->request->asked & RESOURCES_SCARCE) != 0) == scarce)
            entries[count++] = entry;
    qsort(entries, count, sizeof entries[0], compare_gpus);
    for (size_t at = 0; at < count; at++) {
        set_member(classes, model, classes->count, entries[at]->request, version);
        add_class(classes, entries[at]->request, (float)entries[at]->tasks);
    }
    allow_for_whole_gpus(classes, model, version);
    for (int at = classes->count; at < REQUEST_HISTOGRAM_SLOTS; at++)
        set_member(classes, model, at, NULL, version);
    classes->padded = (classes->count + LANES - 1) / LANES * LANES;
    classes->valued = classes->asked & (scarce ? RESOURCES_SCARCE : RESOURCES_ALL);
    BITS_EACH(kind, classes->asked)
        normalise(classes, kind, (double)model->capacity.amount[kind] / MAX(node_count, 1));
}

static bool has_drifted(const struct scorer *scorer, const struct model *model,
                        const struct request_histogram *histogram)
{
    return histogram->counted - scorer->counted > scorer->counted / DRIFT_PARTS ||
           memcmp(&scorer->capacity, &model->capacity, sizeof model->capacity) != 0;
}

static void take_in(struct scorer *scorer, struct model *model, const struct request_histogram *histogram,
                    const struct fleet *fleet, uint64_t version)
{
    scorer->version = version;
    read_histogram(&scorer->plain, false, model, histogram, fleet->node_count, version);
    read_histogram(&scorer->scarce, true, model, histogram, fleet->node_count, version);
    scorer->counted = histogram->counted;
    scorer->capacity = model->capacity;
}

uint64_t scorer_refresh(struct scorer *scorer, struct model *model, const struct fleet *fleet, bool at_once)
{
    if (at_once || has_drifted(scorer, model, model->histogram))
        take_in(scorer, model, model->histogram, fleet, ++scorer->last_version);
    return scorer->version;
}

struct scorer *scorer_foresee(struct scorer *scorer, struct model *model, const struct request_histogram *histogram,
                              const struct fleet *fleet)
{
    if (!has_drifted(scorer, model, histogram))
        return NULL;
    struct scorer *foreseen = scorer_create();
    take_in(foreseen, model, histogram, fleet, ++scorer->last_version);
    return foreseen;
}

/* For each class: how many tasks the devices allow, and how much GPU is in pieces too small for one. */
VECTORISED static void measure_devices(const struct classes *classes, const struct room *room, float *copies,
                                       float *unusable)
{
    float free[GPU_DEVICES_MAX] = {0};
    int devices = 0, at = 0;
    BITS_EACH(device, room->devices)
        free[devices++] = (float)room->gpu_free[device];
    devices = (devices + LANES - 1) / LANES * LANES;

    for (const struct gpu_size *size = classes->gpu_sizes; size < classes->gpu_sizes + classes->gpu_size_count;
         size++) {
        float share = (float)CLAMP(size->amount, 1, GPU_WHOLE), per_share = 1 / share;
        int32_t shares = 0, crumbs = 0;
        for (int device = 0; device < devices; device++) {
            shares += (int32_t)((free[device] + 0.5F) * per_share);
            crumbs += (int32_t)(free[device] < share ? free[device] : 0);
        }
        int32_t tasks = size->amount > GPU_WHOLE ? shares / (size->amount / GPU_WHOLE) : shares;
        for (int end = size->end; at < end; at++) {
            copies[at] = size->amount ? (float)tasks : PLENTY;
            unusable[at] = (float)crumbs;
        }
    }
    for (; at < classes->padded; at++)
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

/* Sums in LANES fixed columns, so that the result does not depend on the width of the processor's vectors. */
VECTORISED static float sum_stranded(const float *copies, const float *unusable, const float *need, const float *weight,
                                     float free, int count)
{
    float stranded[REQUEST_HISTOGRAM_SLOTS], sums[LANES] = {0}, sum = 0;
    for (int at = 0; at < count; at++) {
        float tasks = (float)(int32_t)copies[at], with_tasks = (free - tasks * need[at] + unusable[at]) / 2;
        stranded[at] = weight[at] * (tasks > 0 ? with_tasks : free);
    }
    for (int first = 0; first + LANES <= count; first += LANES)
        for (int lane = 0; lane < LANES; lane++)
            sums[lane] += stranded[first + lane];
    for (int lane = 0; lane < LANES; lane++)
        sum += sums[lane];
    return sum;
}

static float stranded(const struct classes *classes, const struct room *room, const uint64_t *barred)
{
    static const float NONE[REQUEST_HISTOGRAM_SLOTS];
    float copies[REQUEST_HISTOGRAM_SLOTS], unusable[REQUEST_HISTOGRAM_SLOTS], total = 0;
    bool with_gpus = classes->asked & RESOURCE_BIT(RESOURCE_GPU);
    if (with_gpus)
        measure_devices(classes, room, copies, unusable);
    for (int at = 0; at < classes->padded && !with_gpus; at++)
        copies[at] = PLENTY;
    for (int word = 0; word < REQUEST_HISTOGRAM_SLOTS / 64; word++)
        BITS_EACH(bit, barred[word])
            copies[word * 64 + (int)bit] = 0;
    BITS_EACH(kind, classes->asked & ~RESOURCE_BIT(RESOURCE_GPU))
        limit_copies(copies, classes->per_unit[kind], (float)MAX(room->free.amount[kind], 0), classes->padded);

    BITS_EACH(kind, classes->valued)
        if (room->free.amount[kind] > 0)
            total += sum_stranded(copies, kind == RESOURCE_GPU ? unusable : NONE, classes->need[kind],
                                  classes->weight[kind], (float)room->free.amount[kind], classes->padded);
    return total;
}

/* The classes that the node's labels keep off it. */
static void find_barred(const struct classes *classes, bool scarce, struct site *site)
{
    uint64_t version = 2 * classes->members_version + scarce + 1;
    if (site->score.barred_version == version)
        return;
    site->score.barred_version = version;
    for (int word = 0; word < REQUEST_HISTOGRAM_SLOTS / 64; word++) {
        site->score.barred[word] = 0;
        BITS_EACH(bit, classes->constrained[word])
            if (filter_labels(classes->requests[word * 64 + (int)bit], site->node) != OBJECTION_NONE)
                site->score.barred[word] |= UINT64_C(1) << bit;
    }
}

static uint64_t stir(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

static uint64_t condition_of(const struct room *room, const uint64_t *barred)
{
    uint64_t hash = stir(1, room->devices);
    for (unsigned kind = 0; kind < RESOURCE_KINDS_MAX; kind++)
        hash = stir(hash, (uint64_t)room->free.amount[kind]);
    BITS_EACH(device, room->devices)
        hash = stir(hash, (uint64_t)room->gpu_free[device]);
    for (int word = 0; word < REQUEST_HISTOGRAM_SLOTS / 64; word++)
        hash = stir(hash, barred[word]);
    return hash | 1;
}

static struct score best_choice(const struct classes *classes, struct room *room, const struct site_score *before,
                                const struct request *request)
{
    uint64_t choices[GPU_DEVICES_MAX];
    int count = room_gpu_choices(room, request, choices);
    struct score best = {.cost = INT64_MAX};
    for (int choice = 0; choice < count; choice++) {
        room_give(room, request, choices[choice], -1);
        int64_t cost = llrintf((stranded(classes, room, before->barred) - before->stranded) * COST_STEPS);
        if (cost < best.cost)
            best = (struct score){
                cost, room->free.amount[RESOURCE_GPU] * RESOURCE_AMOUNT_MAX + room->free.amount[RESOURCE_CPU],
                choices[choice]};
        room_give(room, request, choices[choice], 1);
    }
    return best;
}

struct score scorer_score(const struct scorer *scorer, const struct fleet *fleet, uint32_t slot,
                          const struct request *request, struct score_memo *memo)
{
    struct site *site = fleet->sites[slot];
    bool scarce = fleet_has(fleet, FLEET_SCARCE, slot);
    const struct classes *classes = scarce ? &scorer->scarce : &scorer->plain;
    struct room room = room_now(site->node);
    find_barred(classes, scarce, site);
    uint64_t condition = memo ? condition_of(&room, site->score.barred) : 0;
    size_t entry = condition >> 58;
    if (memo && memo->entries[entry].condition == condition)
        return memo->entries[entry].score;

    if (site->score.version != fleet->versions[slot] || site->score.histogram_version != scorer->version) {
        site->score.stranded = stranded(classes, &room, site->score.barred);
        site->score.version = fleet->versions[slot];
        site->score.histogram_version = scorer->version;
    }
    struct score score = best_choice(classes, &room, &site->score, request);
    if (memo) {
        memo->entries[entry].condition = condition;
        memo->entries[entry].score = score;
    }
    return score;
}
