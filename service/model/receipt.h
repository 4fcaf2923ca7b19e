/* What a submission with an idempotency key created, kept for a day. */
#pragma once

#include "service/model/model.h"

enum { RECEIPT_DIGEST_SIZE = 32 };

struct receipt {
    unsigned char digest[RECEIPT_DIGEST_SIZE]; /* of the body */
    struct id first_job;                       /* the others follow it by counter; any may have been trimmed */
    uint32_t job_count;

    /* Set by the model. */
    char *name;
    int64_t expires_at_ms;
    struct heap_link by_expiry;
    struct stored stored;
};

/* NULL once it has expired. */
const struct receipt *receipt_find(const struct model *model, const char *user, const char *key);
/* Copies the first three fields. */
void receipt_put(struct model *model, const char *user, const char *key, const struct receipt *receipt);
