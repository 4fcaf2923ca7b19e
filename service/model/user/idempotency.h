/* What a submission with an idempotency key created. A client that repeats the submission, because it lost the
 * answer, gets those jobs again instead of new ones. A record is kept for a day, unless its user has too many. */
#pragma once

#include "service/model/core/record_type.h"
#include "service/model/user/quota.h"

enum { IDEMPOTENCY_DIGEST_SIZE = 32 };

struct idempotency_record {
    unsigned char digest[IDEMPOTENCY_DIGEST_SIZE]; /* of the body */
    struct id first_job;                           /* the others follow it by counter; any may have been purged */
    uint32_t job_count;

    /* Set by the model. */
    char *name;
    int64_t expires_at_ms;
    struct quota *quota; /* its user's */
    struct heap_link by_expiry, in_quota;
    struct stored stored;
};

/* NULL once it has expired. */
const struct idempotency_record *idempotency_find(const struct model *model, const char *user, const char *key);
/* Copies the first three fields. If the user then has more records than a quota of that size allows, their oldest
 * goes. */
void idempotency_put(struct model *model, const char *user, const char *key, const struct idempotency_record *record,
                     int64_t quota_bytes);

/* ---- Only for the model */

void idempotency_expire(struct model *model, size_t most_changes);
int64_t idempotency_next_due_ms(const struct model *model);
void idempotency_free(gpointer record);

extern const struct record_type IDEMPOTENCY_RECORD;
