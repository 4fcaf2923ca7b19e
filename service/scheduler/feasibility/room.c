#include "service/scheduler/feasibility/room.h"

#include <string.h>

struct node_room room_when_empty(const struct node *node)
{
    int64_t count = node->capacity.amount[RESOURCE_GPU] / GPU_WHOLE;
    uint64_t present = count >= GPU_DEVICES_MAX ? UINT64_MAX : (UINT64_C(1) << count) - 1;
    struct node_room room = {.free = node->capacity, .devices = present & ~node->disabled_gpus};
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

int64_t room_gpu_offer(const struct node_room *room)
{
    int64_t whole = 0, largest = 0;
    BITS_EACH(device, room->devices) {
        whole += room->gpu_free[device] == GPU_WHOLE ? GPU_WHOLE : 0;
        largest = MAX(largest, room->gpu_free[device]);
    }
    return MAX(0, MIN(MAX(whole, largest), room->free.amount[RESOURCE_GPU]));
}

int room_lacks(const struct node_room *room, const struct request *request)
{
    BITS_EACH(kind, request->asked)
        if (request->resources.amount[kind] > (kind == RESOURCE_GPU ? room_gpu_offer(room) : room->free.amount[kind]))
            return (int)kind;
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
    BITS_EACH(device, room->devices)
        shares += MAX(room->gpu_free[device], 0) / MIN(gpu, GPU_WHOLE);
    return MIN(copies, shares / MAX(gpu / GPU_WHOLE, 1));
}

/* The device with the least free of those that have at least `amount`, or -1. */
static int tightest_device(const struct node_room *room, int64_t amount)
{
    int found = -1;
    BITS_EACH(device, room->devices)
        if (room->gpu_free[device] >= amount && (found < 0 || room->gpu_free[device] < room->gpu_free[found]))
            found = (int)device;
    return found;
}

static uint64_t unshared_devices(const struct node_room *room, int64_t count)
{
    uint64_t chosen = 0;
    BITS_EACH(device, room->devices)
        if (room->gpu_free[device] == GPU_WHOLE && count-- > 0)
            chosen |= UINT64_C(1) << device;
    return chosen;
}

int room_gpu_choices(const struct node_room *room, const struct request *request, uint64_t choices[GPU_DEVICES_MAX])
{
    int64_t amount = request->resources.amount[RESOURCE_GPU];
    if (amount % GPU_WHOLE == 0) {
        choices[0] = amount ? unshared_devices(room, amount / GPU_WHOLE) : 0;
        return 1;
    }
    int count = 0;
    for (int device; (device = tightest_device(room, amount)) >= 0; amount = room->gpu_free[device] + 1)
        choices[count++] = UINT64_C(1) << device;
    return count;
}

void claims_add(struct claims *claims, const struct request *request, uint32_t tasks)
{
    BITS_EACH(kind, request->asked)
        claims->total.amount[kind] += request->resources.amount[kind] * tasks;
    int32_t gpu = (int32_t)request->resources.amount[RESOURCE_GPU];
    if (gpu % GPU_WHOLE == 0) {
        claims->whole_gpus += (int64_t)(gpu / GPU_WHOLE) * tasks;
        return;
    }
    int at = 0;
    while (at < claims->fraction_count && claims->fractions[at].amount > gpu)
        at++;
    struct claim_fraction *fraction = &claims->fractions[at];
    if (at < claims->fraction_count && fraction->amount == gpu) {
        fraction->tasks += (int32_t)tasks;
    } else if (claims->fraction_count == CLAIM_FRACTIONS_MAX) {
        claims->whole_gpus += tasks; /* errs towards holding too much */
    } else {
        memmove(fraction + 1, fraction, (size_t)(claims->fraction_count++ - at) * sizeof *fraction);
        *fraction = (struct claim_fraction){gpu, (int32_t)tasks};
    }
}

static bool devices_hold(struct node_room room, const struct claims *claims)
{
    uint64_t whole = unshared_devices(&room, claims->whole_gpus);
    if (__builtin_popcountll(whole) < claims->whole_gpus)
        return false;
    room.devices &= ~whole;
    for (int index = 0; index < claims->fraction_count; index++) {
        struct claim_fraction fraction = claims->fractions[index];
        while (fraction.tasks > 0) {
            int device = tightest_device(&room, fraction.amount);
            if (device < 0)
                return false;
            fraction.tasks--;
            room.gpu_free[device] = (int16_t)(room.gpu_free[device] - fraction.amount);
        }
    }
    return true;
}

bool room_holds(const struct node_room *room, const struct claims *claims, resource_set kinds)
{
    BITS_EACH(kind, kinds)
        if (claims->total.amount[kind] > MAX(room->free.amount[kind], 0))
            return false;
    return !(kinds & RESOURCE_BIT(RESOURCE_GPU)) || devices_hold(*room, claims);
}
