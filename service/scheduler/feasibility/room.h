/* What is free on one node, device by device, as a value that a search can play with.
 *
 * Where a node's GPUs differ, a task with a constraint `gpu_model in ...` may use only those that meet it. */
#pragma once

#include "service/model/job/request.h"
#include "service/model/node/node.h"

struct node_room {
    struct resources free;     /* below 0 on a node that has shrunk */
    uint64_t devices;          /* those that exist and may get tasks */
    const struct gpu_mix *mix; /* the node's */
    int16_t gpu_free[GPU_DEVICES_MAX];
};

struct node_room room_now(const struct node *node);
struct node_room room_when_empty(const struct node *node);
/* Frees one task's resources (1), or takes them (-1). */
void room_give(struct node_room *room, const struct request *request, uint64_t gpus, int tasks);

/* The largest amount of GPU that one task could have. One that takes any model fits if it asks for no more. */
int64_t room_gpu_offer(const struct node_room *room);
/* The first kind of which there is too little for one task, or -1. */
int room_lacks(const struct node_room *room, const struct request *request);
/* How many such tasks fit. */
int64_t room_copies(const struct node_room *room, const struct request *request);

/* The ways to give a task that fits its GPUs, one for each different result, tightest first. Returns how many.
 * Where the GPUs differ, a fraction has every device that can hold it, and whole ones come first from a single model.
 */
int room_gpu_choices(const struct node_room *room, const struct request *request, uint64_t choices[GPU_DEVICES_MAX]);

enum { CLAIM_PARTS_MAX = 32 };

/* Tasks that are to fit together, on devices that are not chosen yet. Zeroed, it is none. */
struct claims {
    struct resources total;
    int64_t whole_gpus; /* of any model */
    int part_count;
    struct claim_part {
        int32_t amount, tasks;
        const struct request *choosy; /* NULL if any model will do */
    } parts[CLAIM_PARTS_MAX];         /* the rest, largest first */
};

void claims_add(struct claims *claims, const struct request *request, uint32_t tasks);
/* Looks only at `kinds`: a task is not kept out for want of something that it does not use. */
bool room_holds(const struct node_room *room, const struct claims *claims, resource_set kinds);
