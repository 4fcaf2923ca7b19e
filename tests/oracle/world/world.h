/* A cluster in memory, driven by a script: a leader, a follower and the records between them, on a simulated clock.
 *
 * A line of script is one batch of input: commands joined by ";", after which the scheduler runs until it rests.
 *
 *     queue lab min.cpu=4 preempt_after=1s
 *     node n1 cpu=8 gpu=2 @rack=r1
 *     submit sweep count=20 gpu=0.5; submit big queue=lab cpu=4 gang count=2
 *     wait 1s
 *     obey
 *
 * script.c has the table of commands. In a checked world the plain scheduler judges every decision, and every line ends
 * with the checks of checks/. */
#pragma once

#include "service/model/lifecycle/purge.h"
#include "service/model/record/record.h"
#include "service/scheduler/scheduler.h"

#define WORLD_EPOCH_MS INT64_C(1700000000000)

enum { WORLD_NODE_TIMEOUT_MS = 120000 };

struct world_replica {
    struct model *model;
    struct scheduler *scheduler;
};

/* A job by the name that the script gave it. */
struct named_job {
    struct id id;
    GByteArray *ends; /* by index: the task_state in which a task was first seen to have ended, or 0 */
};

struct reserved {
    struct job *job;
    struct node *node;
    int kind;
    int64_t tasks; /* negative for a release */
};

/* The first decision of a round. */
struct decision {
    GPtrArray *placed, *stopped; /* of attempt, in order */
    GArray *reserved;
    bool is_complete;
};

/* How much was played, and how many decisions of each kind were judged. */
struct world_counts {
    uint64_t lines, rounds, placements, backfills, preemptions, reservations;
    /* The longest round, which is a step of a server's loop, by each measure. */
    uint64_t most_work;
    int64_t most_cpu_us;
};

struct world_options {
    bool checked;
    unsigned workers;
};

struct world {
    struct world_options options;
    struct world_replica leader, follower;
    struct retention retention;
    GTree *store[RECORD_KIND_COUNT]; /* key to GBytes: all that was committed */
    GHashTable *jobs;                /* name to named_job */
    GString *log;                    /* the script so far, and under each line what came of it */
    char *failure;                   /* the first broken rule, or NULL; nothing is played after it */
    char *refusal;                   /* why the first command that could not be carried out was skipped, or NULL */
    struct world_counts counts;

    struct search_workers threads;
    struct model_observer observer;
    struct decision decision;
    int64_t rounds_allowed; /* after the current line; NEVER for as many as it takes */
    size_t commit_size;     /* a round's `most_changes`: with 1 it takes a single decision, so that each is judged */
    bool has_paused;
    uint64_t leaderships;
};

struct world *world_create(struct world_options options);
/* Accepts NULL. */
void world_destroy(struct world *world);
/* Plays lines of script. False once a rule has been broken. */
bool world_play(struct world *world, const char *script);

/* Both return false, and keep only the first message. */
bool world_fail(struct world *world, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool world_refuse(struct world *world, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The leader's job of that name, or NULL. */
struct job *world_job(const struct world *world, const char *name);
/* Commits, and runs rounds until none is due or the line's allowance is spent. */
void world_settle(struct world *world);
/* Whether the scheduler is putting off evictions and reservations for a moment, as their last search was long. */
bool world_is_pausing(const struct world *world);
/* On both replicas. */
void world_set_time(struct world *world, int64_t now_ms);

/* Takes the leader's changes into the store and the follower. */
void world_commit(struct world *world);
/* A replica from the store's records, each kind in a shuffled order. It is empty if one is refused. */
struct world_replica world_load(struct world *world);
void world_replica_release(struct world_replica *replica);
/* The follower leads, and a fresh load follows. */
void world_fail_over(struct world *world);
/* Makes the leader's model tell `log` and `decision`. */
void world_watch_leader(struct world *world);

/* What scripts call the job: its name, unless `named=` gave it one that others have too. */
static inline const char *world_name_of(const struct job *job)
{
    const char *alias = job_label(job, "alias");
    return alias ? alias : job_given_name(job);
}
