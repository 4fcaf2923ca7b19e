/* Steps. A step is one command that a client runs as several processes inside a job that is running. It belongs to a
 * task, which is then its only member, or to a whole gang, under the index 0. Each task numbers its steps from 0.
 *
 *      pending -> running -> succeeded, failed or cancelled
 *
 * The model shares out the members' cores, memory and GPUs among the steps, and keeps their record. The processes are
 * the client's business: it starts them through streams, passes on the step's signals, and reports how they ended. They
 * cannot outlive those streams. So a step whose client falls silent counts as lost, and gives up its room.
 *
 * This file has steps as data, room.h finds them room, and transitions.h changes them. */
#pragma once

#include "service/model/core/record_type.h"
#include "service/model/task/task.h"

enum { STEP_NAME_MAX = 256, STEP_PROCESSES_MAX = 1 << 18 };
/* For each task. Past either of the last two, its oldest ended steps are forgotten. */
enum { STEPS_UNFINISHED_MAX = 4096, STEPS_KEPT = 10000, STEPS_KEPT_BYTES = 16 << 20 };

/* These numbers are stored. */
enum step_state { STEP_PENDING, STEP_RUNNING, STEP_SUCCEEDED, STEP_FAILED, STEP_CANCELLED };
enum step_choice { STEP_MAY_USE, STEP_MUST_USE, STEP_MUST_AVOID };
/* Indexed by the enum; ends with NULL. */
extern const char *const STEP_STATE_NAMES[];

/* In whole cores, MiB and devices. */
enum { STEP_CORES, STEP_MEMORY, STEP_GPUS, STEP_AMOUNTS };

struct step_request {
    int32_t processes;
    int32_t least_members, most_members, most_per_member;
    int64_t per_process[STEP_AMOUNTS], per_member[STEP_AMOUNTS];
    bool exclusive; /* it holds all the cores of its members */
    bool overlaps;  /* it holds nothing, and so never waits */
    /* Owned; a step_choice for each member. NULL if it may use any, and once it has started. */
    GByteArray *choices;
};

struct step_member {
    uint32_t index, processes;
    int64_t cores, memory_mib;
    uint64_t gpus; /* a bit for each device */
    char *node;    /* an interned GRefString */
};

struct step {
    struct task_steps *owner;
    int32_t number, attempt; /* the second is the number of its task's */
    int64_t key;             /* of the request that made it, or 0 */
    int64_t version;         /* rises with every change */
    char *name;
    struct step_request request;
    enum step_state state;
    GArray *members; /* by index; empty until it starts */
    struct task_signals *signals;
    int64_t created_at_ms, started_at_ms, finished_at_ms;
    struct task_status outcome; /* without texts */

    /* Not stored. While it is unfinished it is in two lists: its owner's, by number, and the model's, by `heard_at_ms`.
     */
    struct list unfinished, in_model;
    int64_t heard_at_ms, counted_bytes;
    struct stored stored;
};

/* The steps of one task or gang. It lasts while it has any. */
struct task_steps {
    struct job *job;
    uint32_t index;
    GTree *all; /* by number */
    struct list unfinished;
    int64_t bytes;
};

/* The index under which the steps of that task are kept. */
static inline uint32_t step_owner_index(const struct job *job, uint32_t index)
{
    return job->settings.gang ? 0 : index;
}

static inline bool step_has_ended(const struct step *step)
{
    return step->state >= STEP_SUCCEEDED;
}

/* Each gives NULL if there is none. */
struct task_steps *task_steps_find(const struct job *job, uint32_t index);
struct step *step_find(const struct job *job, uint32_t index, uint32_t number);
/* The job's first step at or past that place, by index and then by number. */
struct step *step_from(const struct job *job, uint32_t index, uint32_t number);

/* About what a step takes in the store. */
int64_t step_bytes(const char *name, uint32_t member_count);

/* ---- Only for the model */

extern const struct record_type STEP_RECORD;

struct step *step_add(struct job *job, uint32_t index, int32_t number);
/* Follows every change: files it under its state, counts it in the quota, and tells the observers. */
void step_refresh(struct model *model, struct step *step);
void step_remove(struct step *step);
/* Deletes steps and their records. Returns whether none is left. */
bool steps_purge(struct model *model, struct job *job, size_t most_changes);
/* For a job that is being freed. */
void steps_free(struct job *job);
