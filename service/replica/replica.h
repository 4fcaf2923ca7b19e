/* A replica is one server of a cluster. It holds the whole state in memory, and keeps it equal to the store in Redis.
 *
 * One replica at a time is the leader, and it alone changes the state. It changes its memory first, then commits the
 * changed records to the store, and answers only when that has succeeded (roles/committer.h). The other replicas are
 * followers. They apply the log of those commits (roles/follower.h), answer reads themselves, and forward writes to the
 * leader (peers/forward.h). When the leader's lease runs out, a follower takes over (transitions.h).
 *
 * Not thread-safe. One thread, the loop, makes every call and receives every callback:
 *
 *     poll(replica_fd() and its own descriptors, for at most replica_timeout_ms());
 *     submit requests, with replica_read() and replica_write();
 *     replica_step();
 *
 * Memory is dropped and loaded afresh whenever it may differ from the store, so nobody keeps a pointer into the model
 * from one callback to the next. */
#pragma once

#include "base/codec.h"
#include "base/error.h"
#include "service/replica/hooks.h"
#include "service/replica/request.h"
#include "storage/config.h"

struct model;
struct node;
struct scheduler;

struct replica_config {
    struct store_config store;
    unsigned workers; /* at least 1 */
    int64_t node_timeout_ms;
    int64_t keep_finished_ms;
    int64_t keep_finished_tasks;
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

/* `run` sees all that any replica had acknowledged before this call, and changes nothing. */
void replica_read(struct replica *replica, struct replica_request *request);

/* Takes effect at most once, on the leader; exactly once if it finishes without an error. Waits while the next commit
 * is full. */
void replica_write(struct replica *replica, struct replica_request *request);

/* A read for a request that has been through replica_read() or replica_write() and was then held: it does not catch up
 * again, and waits only until what it shows is committed. From the `changed` hook it rides on that very commit. */
void replica_show(struct replica *replica, struct replica_request *request);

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
/* The same in the lane of streams, whose traffic delays no other. The caller keeps the backlog, in bytes, bounded. */
void replica_relay_stream(struct replica *replica, const char *to, struct bytes message);
size_t replica_stream_backlog(const struct replica *replica);
