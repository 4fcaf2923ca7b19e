/* What is free on one node, device by device, as a value that a search can play with. */
#pragma once

#include "service/model/job/request.h"
#include "service/model/node/node.h"

struct node_room {
    struct resources free; /* below 0 on a node that has shrunk */
    uint64_t devices;      /* those that exist and are enabled */
    int16_t gpu_free[GPU_DEVICES_MAX];
};

struct node_room room_now(const struct node *node);
struct node_room room_when_empty(const struct node *node);
/* Frees one task's resources (1), or takes them (-1). */
void room_give(struct node_room *room, const struct request *request, uint64_t gpus, int tasks);

/* The largest amount of GPU that one task could have. A request fits exactly when it asks for no more. */
int64_t room_gpu_offer(const struct node_room *room);
/* The first kind of which there is too little for one task, or -1. */
int room_lacks(const struct node_room *room, const struct request *request);
/* How many such tasks fit. */
int64_t room_copies(const struct node_room *room, const struct request *request);

/* The ways to give a task that fits its GPUs, one for each different result, tightest first. Returns how many. */
int room_gpu_choices(const struct node_room *room, const struct request *request, uint64_t choices[GPU_DEVICES_MAX]);

enum { CLAIM_FRACTIONS_MAX = 32 };

/* Tasks that are to fit together, on devices that are not chosen yet. Zeroed, it is none. */
struct claims {
    struct resources total;
    int64_t whole_gpus;
    int fraction_count;
    struct claim_fraction {
        int32_t amount, tasks;
    } fractions[CLAIM_FRACTIONS_MAX]; /* largest first */
};

void claims_add(struct claims *claims, const struct request *request, uint32_t tasks);
/* Looks only at `kinds`: a task is not kept out for want of something that it does not use. */
bool room_holds(const struct node_room *room, const struct claims *claims, resource_set kinds);
