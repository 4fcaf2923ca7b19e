#include "service/scheduler/feasibility/room.h"

#include <string.h>

struct node_room room_when_empty(const struct node *node)
{
    int64_t count = node->capacity.amount[RESOURCE_GPU] / GPU_WHOLE;
    uint64_t present = count >= GPU_DEVICES_MAX ? UINT64_MAX : (UINT64_C(1) << count) - 1;
    struct node_room room = {.free = node->capacity,
                             .devices = present & ~(node->disabled_gpus | node->unusable_gpus),
                             .mix = node->gpu_mix};
    BITS_EACH(device, room.devices)
        room.gpu_free[device] = GPU_WHOLE;
    return room;
}

struct node_room room_now(const struct node *node)
{
    struct node_room room = room_when_empty(node);
    for (unsigned kind = 0; kind < RESOURCE_KINDS_MAX; kind++)
        room.free.amount[kind] -= node->used.amount[kind];
    BITS_EACH(device, room.devices)
        room.gpu_free[device] = (int16_t)(GPU_WHOLE - node->gpu_used[device]);
    return room;
}

void room_give(struct node_room *room, const struct request *request, uint64_t gpus, int tasks)
{
    BITS_EACH(kind, request->asked)
        room->free.amount[kind] += request->resources.amount[kind] * tasks;
    int share = (int)MIN(request->resources.amount[RESOURCE_GPU], GPU_WHOLE);
    BITS_EACH(device, gpus & room->devices)
        room->gpu_free[device] = (int16_t)(room->gpu_free[device] + share * tasks);
}

static bool names_models(const struct constraint *constraint)
{
    return constraint->rule == CONSTRAINT_IN && strcmp(constraint->label, LABEL_GPU_MODEL) == 0;
}

/* A constraint that the node meets, though none of its devices does, names a label that an admin gave to them all. */
static uint64_t devices_for(const struct node_room *room, const struct request *request)
{
    uint64_t devices = room->devices;
    for (uint32_t index = 0; room->mix && index < request->constraint_count; index++) {
        const struct constraint *constraint = &request->constraints[index];
        uint64_t named = names_models(constraint) ? gpu_mix_find(room->mix, constraint->values) : 0;
        devices &= named ? named : UINT64_MAX;
    }
    return devices;
}

/* How many devices a task with so much GPU is on. */
static int32_t devices_of(int32_t amount)
{
    return (amount + GPU_WHOLE - 1) / GPU_WHOLE;
}

static int64_t offer_among(const struct node_room *room, uint64_t among)
{
    int64_t whole = 0, largest = 0;
    BITS_EACH(device, among) {
        whole += room->gpu_free[device] == GPU_WHOLE ? GPU_WHOLE : 0;
        largest = MAX(largest, room->gpu_free[device]);
    }
    return MAX(0, MIN(MAX(whole, largest), room->free.amount[RESOURCE_GPU]));
}

int64_t room_gpu_offer(const struct node_room *room)
{
    return offer_among(room, room->devices);
}

int room_lacks(const struct node_room *room, const struct request *request)
{
    BITS_EACH(kind, request->asked) {
        int64_t offer = kind == RESOURCE_GPU ? offer_among(room, devices_for(room, request)) : room->free.amount[kind];
        if (request->resources.amount[kind] > offer)
            return (int)kind;
    }
    return -1;
}

int64_t room_copies(const struct node_room *room, const struct request *request)
{
    int64_t copies = INT64_MAX;
    BITS_EACH(kind, request->asked)
        copies = MIN(copies, MAX(room->free.amount[kind], 0) / request->resources.amount[kind]);
    int64_t gpu = request->resources.amount[RESOURCE_GPU], shares = 0;
    if (gpu == 0)
        return copies;
    BITS_EACH(device, devices_for(room, request))
        shares += MAX(room->gpu_free[device], 0) / MIN(gpu, GPU_WHOLE);
    return MIN(copies, shares / MAX(gpu / GPU_WHOLE, 1));
}

/* Among some devices, the one with the least free of those that have at least `amount`, or -1. */
static int tightest_device(const struct node_room *room, uint64_t among, int64_t amount)
{
    int found = -1;
    BITS_EACH(device, among)
        if (room->gpu_free[device] >= amount && (found < 0 || room->gpu_free[device] < room->gpu_free[found]))
            found = (int)device;
    return found;
}

/* Fewer than `count` if there are no more. */
static uint64_t unshared_devices(const struct node_room *room, uint64_t among, int64_t count)
{
    uint64_t chosen = 0;
    BITS_EACH(device, among)
        if (room->gpu_free[device] == GPU_WHOLE && count-- > 0)
            chosen |= UINT64_C(1) << device;
    return chosen;
}

/* The GPUs of one task work in step, so it gets several models only if no single one will do. */
static int whole_choices(const struct node_room *room, uint64_t among, int64_t wanted,
                         uint64_t choices[GPU_DEVICES_MAX])
{
    int count = 0;
    for (size_t index = 0; room->mix && index < room->mix->count; index++) {
        choices[count] = unshared_devices(room, among & room->mix->groups[index].devices, wanted);
        count += __builtin_popcountll(choices[count]) == wanted;
    }
    if (count == 0)
        choices[count++] = unshared_devices(room, among, wanted);
    return count;
}

int room_gpu_choices(const struct node_room *room, const struct request *request, uint64_t choices[GPU_DEVICES_MAX])
{
    int64_t amount = request->resources.amount[RESOURCE_GPU];
    choices[0] = 0;
    if (amount == 0)
        return 1;
    uint64_t among = devices_for(room, request);
    if (amount % GPU_WHOLE == 0)
        return whole_choices(room, among, amount / GPU_WHOLE, choices);
    int count = 0;
    for (int device; (device = tightest_device(room, among, amount)) >= 0; among &= ~(UINT64_C(1) << device)) {
        choices[count++] = UINT64_C(1) << device;
        amount = room->mix ? amount : room->gpu_free[device] + 1;
    }
    return count;
}

static bool is_choosy(const struct request *request)
{
    for (uint32_t index = 0; index < request->constraint_count; index++)
        if (names_models(&request->constraints[index]))
            return true;
    return false;
}

void claims_add(struct claims *claims, const struct request *request, uint32_t tasks)
{
    BITS_EACH(kind, request->asked)
        claims->total.amount[kind] += request->resources.amount[kind] * tasks;
    int32_t gpu = (int32_t)request->resources.amount[RESOURCE_GPU];
    const struct request *choosy = gpu > 0 && is_choosy(request) ? request : NULL;
    if (gpu % GPU_WHOLE == 0 && !choosy) {
        claims->whole_gpus += (int64_t)(gpu / GPU_WHOLE) * tasks;
        return;
    }
    int at = 0;
    while (at < claims->part_count && claims->parts[at].amount > gpu)
        at++;
    struct claim_part *part = &claims->parts[at];
    if (at < claims->part_count && part->amount == gpu && part->choosy == choosy) {
        part->tasks += (int32_t)tasks;
    } else if (claims->part_count == CLAIM_PARTS_MAX) {
        claims->whole_gpus += (int64_t)devices_of(gpu) * tasks; /* errs towards holding too much */
    } else {
        memmove(part + 1, part, (size_t)(claims->part_count++ - at) * sizeof *part);
        *part = (struct claim_part){gpu, (int32_t)tasks, choosy};
    }
}

static bool take_part(struct node_room *room, const struct claim_part *part, uint64_t among)
{
    int share = MIN(part->amount, GPU_WHOLE);
    for (int64_t left = (int64_t)devices_of(part->amount) * part->tasks; left > 0; left--) {
        int device = tightest_device(room, among, share);
        if (device < 0)
            return false;
        room->gpu_free[device] = (int16_t)(room->gpu_free[device] - share);
    }
    return true;
}

static bool is_narrower(uint64_t one, uint64_t other)
{
    int more = __builtin_popcountll(one) - __builtin_popcountll(other);
    return more != 0 ? more < 0 : one < other;
}

/* Packs the parts that may not use every device, those with the least choice first, and notes them in `taken`. */
static bool take_choosy_parts(struct node_room *room, const struct claims *claims, uint64_t *taken)
{
    for (;;) {
        int next = -1;
        uint64_t narrowest = room->devices;
        for (int at = 0; at < claims->part_count; at++) {
            const struct request *choosy = *taken >> at & 1 ? NULL : claims->parts[at].choosy;
            if (choosy && is_narrower(devices_for(room, choosy), narrowest)) {
                narrowest = devices_for(room, choosy);
                next = at;
            }
        }
        if (next < 0)
            return true;
        *taken |= UINT64_C(1) << next;
        if (!take_part(room, &claims->parts[next], narrowest))
            return false;
    }
}

static bool devices_hold(struct node_room room, const struct claims *claims)
{
    uint64_t taken = 0;
    if (room.mix && !take_choosy_parts(&room, claims, &taken))
        return false;
    uint64_t whole = unshared_devices(&room, room.devices, claims->whole_gpus);
    if (__builtin_popcountll(whole) < claims->whole_gpus)
        return false;
    for (int at = 0; at < claims->part_count; at++)
        if (!(taken >> at & 1) && !take_part(&room, &claims->parts[at], room.devices & ~whole))
            return false;
    return true;
}

bool room_holds(const struct node_room *room, const struct claims *claims, resource_set kinds)
{
    BITS_EACH(kind, kinds)
        if (claims->total.amount[kind] > MAX(room->free.amount[kind], 0))
            return false;
    return !(kinds & RESOURCE_BIT(RESOURCE_GPU)) || devices_hold(*room, claims);
}
