/* A slow step of getting or removing an image, in a thread of its own. Only the agent's loop calls these functions. */
#pragma once

#include "agent/images/registry.h"

#include <stdatomic.h>
#include <stdint.h>

enum image_operation_kind { IMAGE_RESOLVE, IMAGE_PULL, IMAGE_REMOVE };

struct image_operation {
    enum image_operation_kind kind;
    struct registry_request request; /* not of a removal */
    char digest[IMAGE_DIGEST_SIZE];  /* to pull, or as it was resolved */
    char *folder;                    /* owned; to fill, or to remove */
    int done_fd;                     /* an eventfd, which is written after `is_done` */

    /* The thread's, until `is_done`. */
    bool has_succeeded;
    struct error error;
    atomic_bool is_done;

    GThread *thread;
    bool is_cancelled;

    /* The caller's. */
    uint64_t last_claim; /* the newest that there was when it began */
    bool is_wanted;
    bool has_more_room; /* an image has been dropped since it began */
};

/* Starts a copy of `wanted`. If it cannot, the copy is done at once, and has failed. */
struct image_operation *image_operation_start(const struct image_operation *wanted);
/* It is soon done, and may have succeeded all the same. */
void image_operation_cancel(struct image_operation *operation);
/* For a container of operations. Cancels one that is not done, and waits for it. */
void image_operation_free(void *pointer);
