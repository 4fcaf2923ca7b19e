/* Group commit. One commit is in flight while the next fills; when that one is full, rounds and writes wait.
 *
 * A commit is sent again until its outcome is known. If it was fenced, all that the leader did since its last commit is
 * void: memory is dropped, and the requests start again. */
#pragma once

#include "service/replica/core/operation.h"
#include "storage/log/commit.h"

/* As changes_count() counts them, so about 8 MiB at most. */
enum { WRITER_FULL_RECORDS = 2000 };

struct writer {
    /* The commit that fills. Its records stay in the model until it is sealed. */
    GString *draft;
    size_t request_bytes;
    uint64_t sealed_count;

    struct shipment {
        struct errand errand;
        bool pending;  /* sent, and its outcome not yet known */
        bool in_doubt; /* an earlier try may have succeeded */
        int64_t sealed_us;
        struct store_commit commit;
        enum store_outcome outcome;
    } shipment;

    int64_t renew_at_ms;
    /* The log is trimmed to the last mark whenever the next is set, so it holds between one span and two. */
    struct {
        uint64_t sequence;
        int64_t set_ms, bytes_since;
    } mark;
};

/* From FOLLOWING: tries to begin a leadership at the replica's position. */
void writer_claim(struct replica *replica);
/* Sends a commit, if none is in flight and there is a reason to. */
void writer_step(struct replica *replica);
/* With no commit in flight. The requests that have been run start again. */
void writer_end(struct replica *replica);

bool writer_is_full(const struct replica *replica);
/* Where a request waits until all that memory now holds is committed. */
struct list *writer_stage_of_memory(struct replica *replica);
