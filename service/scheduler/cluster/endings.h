/* When the attempts on a node will have ended. To choose where to reserve, that is asked of a thousand nodes, of which
 * only a few have changed since the last choice, so each node keeps its answer. */
#pragma once

#include "service/model/node/node.h"
#include "service/model/task/task.h"

/* What an attempt's end is told from. Without a prediction, that is always its time limit. */
enum ending_basis {
    ENDING_BY_LIMIT,
    ENDING_PREDICTED,        /* as the scheduler has noted it, which may lag (reservation/repredict.h) */
    ENDING_PREDICTED_AFRESH, /* for answers to users, which must be the same on every replica */
};

/* A prediction costs a search of its user's habits. So a job's attempts in a row share one, and an answer that has made
 * very many goes by the scheduler's notes for the rest. Zeroed, none has been made. */
struct fresh_predictions {
    const struct job *latest;
    int64_t run_ms;
    uint32_t made;
};

enum { FRESH_PREDICTIONS_MAX = 20000 };

struct foresight {
    enum ending_basis basis;
    int64_t now_ms;
    int64_t holds_until_ms; /* lowered to when an ending that has been listed may first move, as it is outlived */
    struct fresh_predictions *fresh; /* for ENDING_PREDICTED_AFRESH */
};

struct ending {
    int64_t at_ms;
    const struct request *request;
    uint64_t gpus;
};

struct node_endings {
    uint64_t version;           /* the node table's of the slot, when these were listed */
    struct foresight foresight; /* likewise */
    GArray *endings;            /* earliest first */
    bool has_services;
};

/* It may be NEVER. */
int64_t ending_of(const struct attempt *attempt, const struct foresight *foresight);
/* Adds the attempt's ending to the array, if it has one. */
void endings_add(GArray *endings, const struct attempt *attempt, struct foresight *foresight);
void endings_sort(GArray *endings);
/* Lists them again, unless they still hold for that version of the node. */
void endings_refresh(struct node_endings *endings, const struct node *node, uint64_t version,
                     struct foresight *foresight);
