/* When the attempts on a node are sure to have ended. To choose where to reserve, that is asked of a thousand nodes, of
 * which only a few have changed since the last choice, so each node keeps its answer. */
#pragma once

#include "service/model/node/node.h"
#include "service/model/task/task.h"

struct ending {
    int64_t at_ms;
    const struct request *request;
    uint64_t gpus;
};

struct node_endings {
    uint64_t version; /* the node table's of the slot, when these were listed */
    GArray *endings;  /* earliest first */
    bool has_services;
};

/* Adds the attempt's ending to the array, if it has one. */
void endings_add(GArray *endings, const struct attempt *attempt);
void endings_sort(GArray *endings);
void endings_recount(struct node_endings *endings, const struct node *node);
