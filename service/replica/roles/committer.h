/* How the leader makes its changes durable. storage/log/commit.h explains Redis's side: the fence and the lease.
 *
 * Group commit. A commit costs a round trip and a sync to disk, however little it holds. So the leader does not wait
 * for one. It goes on running requests against memory, and their changes gather in the next commit. When the commit in
 * flight has succeeded, its requests are answered, and the next is sealed and sent with all that has gathered. The
 * busier the leader, the more each commit holds. When the next commit is full, writes and scheduling wait.
 *
 * Clients that write again as soon as they are answered would split into two groups that take turns, and cost twice the
 * syncs. So after a commit that has answered many writes, the next waits for as many more, but for 3 ms at most.
 *
 * Reads wait for a commit as well. Memory shows changes that are not yet durable, and only a commit proves that this
 * replica still leads. If nothing has changed, that commit has no entry and merely checks the head.
 *
 * A commit that fails, say on a broken connection, may have been applied all the same. It is sent again, unchanged,
 * until Redis tells its outcome, and no other is sent meanwhile.
 *
 * If the outcome is that the commit was fenced, another replica has taken over, and all that this one did since its
 * last commit is void. None of it has been shown to anyone, so memory is dropped and the requests start again. The
 * exception is a retried commit whose place in the log has been trimmed. Nobody can tell whether its first try
 * succeeded, so its writes get a 503. */
#pragma once

#include "service/replica/core/capacity.h"
#include "storage/log/commit.h"

/* As changes_count() counts them, so about 8 MiB at most. */
enum { COMMITTER_FULL_RECORDS = 2000 };

struct committer {
    struct replica_state *state;
    struct store_capacity *capacity;

    /* The next commit. Its records stay in the model until it is sealed, so until then the draft has only answers. */
    GString *draft;
    size_t request_bytes;
    uint64_t sealed_count;
    unsigned writers_awaited; /* of those that the last commit answered */
    int64_t awaited_until_ms;

    struct sent_commit {
        struct operation operation;
        bool in_flight; /* its outcome is not yet known, whether or not a try is running */
        bool retried;   /* an earlier try may have succeeded */
        int64_t sealed_us;
        struct store_commit commit;
        enum store_outcome outcome;
    } sent;

    int64_t renew_lease_at_ms;
    /* A mark is set after each span of time or bytes, and the log is then trimmed to the mark before. So the log always
     * holds between one span and two. */
    struct {
        uint64_t sequence;
        int64_t set_ms, bytes_since;
    } trim_mark;
};

void committer_init(struct committer *committer, struct replica_state *state, struct store_capacity *capacity);
void committer_release(struct committer *committer);

/* Tries to begin a leadership at the replica's position, by committing an empty entry under a new leadership id. */
void committer_claim(struct committer *committer);
/* Sends the commit in flight again if it failed, or else the next one if there is a reason to. */
void committer_step(struct committer *committer);
/* Discards the next commit. None may be in flight. The requests that have been run start again. */
void committer_discard(struct committer *committer);

/* Runs a request, whose answer then waits for the next commit. */
void committer_run_request(struct committer *committer, struct replica_request *request);
/* Puts the answer to a forwarded write of `write_bytes` in the next commit. */
void committer_add_answer(struct committer *committer, const struct store_answer *answer, size_t write_bytes);
bool committer_is_full(const struct committer *committer);
/* The queue in which a request waits until all that memory now holds is committed. */
struct list *committer_queue_for_memory(struct committer *committer);
