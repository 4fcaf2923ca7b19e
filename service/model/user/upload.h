/* The folders that travel with jobs (protocol/upload.h), each kept once for all of a user's jobs that name it.
 *
 * Memory has only an upload's size and how much of it has come. Each part is a record that is in memory until a commit
 * has taken it, and that no replica loads or keeps. Being records, parts are fenced, deleted, backed up and restored as
 * all others are. The server takes a digest on trust, and the node checks it; users share no upload, so a wrong one
 * harms only its sender.
 *
 * An upload lasts while a job or a schedule holds it, and for UPLOAD_WAIT_MS after it was last offered, unless one has
 * claimed it since. No count of holders is stored: every replica counts them as it applies their records. */
#pragma once

#include "protocol/upload.h"
#include "service/model/core/record_type.h"
#include "service/model/user/quota.h"

enum { UPLOAD_WAIT_MS = 600000 };

struct upload {
    char *key;          /* "DIGEST/USER" */
    int64_t size_bytes; /* when it is whole */
    int64_t parts;      /* that have come, which they do in order */

    /* Only for the model. */
    struct model *model;
    struct quota *quota;
    char digest[UPLOAD_DIGEST_LENGTH + 1];
    int64_t waits_until_ms;             /* for a job; or 0 */
    uint32_t holders[QUOTA_PART_COUNT]; /* by the part of the quota in which each counts; none is QUOTA_UNCOUNTED */
    struct heap_link due;
    struct stored stored;
};

/* NULL if there is none. */
struct upload *upload_find(const struct model *model, const char *user, const char *digest);
bool upload_is_whole(const struct upload *upload);
/* What offering it, or a new job that names it, adds to its user's active bytes. `upload` is NULL for a new one. */
int64_t upload_added_bytes(const struct upload *upload, int64_t size_bytes);

/* Begins an upload, unless the user has it, and has it wait for a job. */
struct upload *upload_offer(struct model *model, const char *user, const char *digest, int64_t size_bytes);
/* The next part, of the right length. */
void upload_add_part(struct upload *upload, struct bytes bytes);

/* To read a part from the store: its key among RECORD_UPLOAD_PART, to free, and the bytes in its record. */
char *upload_part_key(const struct upload *upload, int64_t part);
struct bytes upload_part_of_record(struct bytes value);
/* The `parts` in an upload's own record. */
int64_t upload_count_parts_of_record(struct bytes value);

/* ---- Only for the model */

extern const struct record_type UPLOAD_RECORD, UPLOAD_PART_RECORD;

/* From key to upload. It frees those that are left in it. */
GTree *upload_tree_create(void);

/* A new job or schedule holds it, so it need wait no longer. */
void upload_claim(struct upload *upload);
/* The caller then calls quota_recheck(). */
void upload_move_holder(struct upload *upload, enum quota_part from, enum quota_part to);
/* What purging an ended job that holds it would free. */
int64_t upload_freed_with_holder(const struct upload *upload);

/* Deletes those that nothing keeps, and frees the parts that have been committed. */
void upload_advance(struct model *model, size_t most_changes);
int64_t upload_next_due_ms(const struct model *model);
