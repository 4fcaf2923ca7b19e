/* One replica of a cluster: the whole state in memory, kept equal to the store, and its one writer while it leads.
 *
 * Not thread-safe. One thread, the loop, makes every call and receives every callback:
 *
 *     poll(replica_fd() and its own descriptors, for at most replica_timeout_ms());
 *     serve requests, through service/replica/request.h;
 *     replica_step();
 *
 * Memory is dropped and loaded afresh whenever it may differ from the store, so nobody keeps a pointer into the model
 * from one callback to the next. */
#pragma once

#include "base/codec.h"
#include "base/error.h"
#include "service/replica/request.h"
#include "storage/config.h"
#include "storage/record.h"

struct model;
struct node;
struct schedule;
struct scheduler;

struct replica_config {
    struct store_config store;
    unsigned workers; /* at least 1 */
    int64_t node_timeout_ms;
    int64_t keep_finished_ms;
    int64_t keep_finished_tasks;
};

enum replica_timing { REPLICA_ROUND, REPLICA_COMMIT };

/* Hooks are called from replica_step() alone, and may submit requests. Any but `execute` may be NULL. */
struct replica_hooks {
    void *context;

    /* On the leader: runs a write that another replica encoded, and appends the answer for its `accept`. */
    void (*execute)(void *context, struct bytes write, GString *answer);
    /* On the leader: acts on a schedule that is due, so that it no longer is. */
    void (*fire)(void *context, struct schedule *schedule);

    /* Memory shows exactly the state after commit `sequence`, which changed these records. The leader may yet be
     * fenced, so what is rendered here leaves the process only through replica_show(), or after `committed`. Every
     * replica sees the same commits under the same numbers, one after the other; some change no record. */
    void (*changed)(void *context, uint64_t sequence, const struct store_record *records, size_t count);
    /* Everything up to `sequence` is in the store. Always comes before the next `changed`, unless `dropped` does. */
    void (*committed)(void *context, uint64_t sequence);
    /* Memory is about to be freed. What `changed` reported since the last `committed` is void. */
    void (*dropped)(void *context);
    /* Memory shows the state after commit `sequence`. Anything may have changed without a call of `changed`. */
    void (*loaded)(void *context, uint64_t sequence);

    /* What the replica with the id `from` gave to replica_relay(). */
    void (*relayed)(void *context, const char *from, struct bytes message);

    void (*timed)(void *context, enum replica_timing timing, int64_t duration_us);
};

/* Starts threads, which inherit the caller's signal mask. Fails on a bad config, a data directory in use, or a Redis
 * that can never serve; one that is merely out of reach leaves the replica unready until it is back. */
struct replica *replica_create(const struct replica_config *config, const struct replica_hooks *hooks,
                               struct error *error);
/* Refuses further requests, commits those under way and hands the lease over. Keep stepping until replica_stopped(),
 * which is true within 3 s; by then every request has finished. */
void replica_stop(struct replica *replica);
bool replica_stopped(const struct replica *replica);
/* Accepts NULL. No request may be under way. */
void replica_destroy(struct replica *replica);

/* Readable when replica_step() has something to do. */
int replica_fd(const struct replica *replica);
/* Ask anew before each poll. Never negative. */
int replica_timeout_ms(const struct replica *replica);
/* Takes in what the store sent, fires timers, runs a scheduling round, starts a commit and finishes requests. */
void replica_step(struct replica *replica);

/* NULL while the state is not loaded; never inside a request's `run`, `execute`, `changed` or `loaded`. */
struct model *replica_model(const struct replica *replica);
struct scheduler *replica_scheduler(const struct replica *replica);

/* Whether it has the state and has reached Redis within 2 s; if not, `why` (which may be NULL) is the 503 to give.
 * Only a ready replica may answer a heartbeat straight from memory. Costs no system call. */
bool replica_ready(const struct replica *replica, struct error *why);
/* False, with the 503 to give, while Redis is too full for new jobs. Ask inside the write. */
bool replica_has_room(const struct replica *replica, struct error *why);
bool replica_leads(const struct replica *replica);
/* New in each process, and safe in a URL. */
const char *replica_id(const struct replica *replica);
/* Empty until the state was first loaded. */
const char *replica_cluster(const struct replica *replica);

/* Call for every heartbeat that is accepted, wherever it is: answered from memory, in `run` or in `execute`. It keeps
 * the node alive, on whichever replica leads. */
void replica_heard(struct replica *replica, struct node *node);

/* Sends up to 1 MiB to the replica with the id `to`, or with NULL to all the others. Messages are never stored: they
 * arrive in order, or not at all. */
void replica_relay(struct replica *replica, const char *to, struct bytes message);
