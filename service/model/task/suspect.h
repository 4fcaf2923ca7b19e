/* Suspect nodes: those that cannot run one job's program, such as a node that lacks a mount. YARN blacklists them.
 *
 * An exit code of 126 or 127 may be the fault of the job or of the node, and only the job's other tasks can tell. So a
 * task that would fail with one is left `undecided`: pending, but not ready. Each task that ends so is a strike against
 * its node, and a success there clears the strikes. Three strikes make the node bad for the job.
 *
 *  - While the job runs elsewhere, a bad node gets none of its tasks, and those that it left undecided wait again.
 *  - An undecided task fails when its node is cleared, or when the job has nothing else to run.
 *
 * Strikes are stored in the attempts that changed them, and all else follows from those. Gangs and services have none.
 */
#pragma once

#include "service/model/task/task.h"

enum { SUSPECT_STRIKES_BAD = 3 };

/* For so long a bad node is avoided after its last such exit, and a success shows that the job runs elsewhere. */
#define SUSPECT_MEMORY_MS INT64_C(600000)

bool suspect_could_not_run(const struct attempt *attempt);

/* Whether the job's tasks prefer any other node to this one, and whether they must keep off it. */
bool suspect_is_avoided(const struct model *model, const struct job *job, const struct node *node);
bool suspect_is_barred(const struct model *model, const struct job *job, const struct node *node);
bool suspect_any_is_bad(const struct job *job);
/* When time alone may next lift a bar, or NEVER. */
int64_t suspect_next_lapse_ms(const struct model *model, const struct job *job);
uint32_t suspect_count_undecided(const struct job *job);

/* ---- Only for the model */

/* Gives or clears a strike for an attempt that has just ended. Returns whether it has cleared its node. */
bool suspect_update_strikes(struct attempt *attempt);
/* Takes in the strikes that an attempt holds. Attempts may come in any order, and more than once. */
void suspect_take_strikes(const struct attempt *attempt);
/* Whether the task's node is to blame for its last attempt. */
bool suspect_is_to_blame(const struct model *model, const struct task *task);
/* Whether that may yet turn out to be so. */
bool suspect_may_be_to_blame(const struct task *task);

/* A pass over a job's undecided tasks. */
struct suspect_review {
    const struct job *job;
    uint32_t left;
    bool is_over;     /* the job has nothing else to run */
    bool has_proof;   /* it runs on other nodes than the bad ones */
    bool has_last_go; /* it is over, but a node that is not bad could take its tasks */
};

struct suspect_review suspect_review_begin(const struct model *model, const struct job *job, bool a_node_was_cleared);
/* The next task of which enough is known, or NULL. The caller then fails it, or lets it wait again. */
struct task *suspect_review_next(struct suspect_review *review, bool *fails);

/* `more` is 1 or -1. */
void suspect_count_live(const struct attempt *attempt, int more);
void suspect_count_task(struct task *task, int more);
/* Accepts NULL. */
void suspects_free(struct suspects *suspects);
