/* Large texts that are kept once, however many jobs have them: the script and the environment of a sweep, say.
 *
 * A shared text never changes. It has a record of its own, whose key is a hash of its user's name and its bytes, and
 * jobs' records hold that hash in its place. Users share nothing with each other, so no quota, delay or use of memory
 * can tell one of them what another has.
 *
 * No count of holders is stored: every replica counts them as it applies the jobs. A text that has lost its last holder
 * is only marked as unused, because on a follower a later record of the same commit may take it up again. The leader's
 * transitions then collect it, which deletes its record in that commit, and followers free it when they see that. */
#pragma once

#include "service/model/user/quota.h"

/* ---- Only for the model */

struct shared_text_id {
    uint8_t hash[32];
};

struct shared_text {
    struct shared_text_id id;
    struct quota *quota;
    /* By the part of the quota in which each holder counts. The text counts once, in the last part that has any. */
    uint32_t holders[QUOTA_PART_COUNT];
    struct stored stored;
    struct list unused; /* in the model's list while it has no holder */
    size_t length;
    char data[];
};

/* From id to text. It frees those that are left in it. */
GTree *shared_text_tree_create(void);

struct shared_text_id shared_text_id_of(const char *user, struct bytes bytes);
/* NULL if there is none. */
struct shared_text *shared_text_find(const struct model *model, const struct shared_text_id *id);
/* What a text of that length adds to a quota. */
int64_t shared_text_stored_bytes(size_t length);

/* Finds the user's text with these bytes, or makes it. Hold it before the next collection. */
struct shared_text *shared_text_intern(struct model *model, const char *user, struct bytes bytes);
/* A holder begins and ends in QUOTA_UNCOUNTED. */
struct shared_text *shared_text_hold(struct shared_text *text);
void shared_text_release(struct model *model, struct shared_text *text);
/* Moves one holder between parts of the quota. The caller then calls quota_recheck(). */
void shared_text_move_holder(struct shared_text *text, enum quota_part from, enum quota_part to);
/* Ends every transition that may have released a text: deletes the unused ones, and returns their stored bytes. */
int64_t shared_text_collect(struct model *model);

/* For applying records: these note no change. A text is added unused, and only an unused one can be removed. */
struct shared_text *shared_text_add(struct model *model, const struct shared_text_id *id, const char *user,
                                    struct bytes bytes);
void shared_text_remove(struct model *model, struct shared_text *text);

static inline bool shared_text_is_held(const struct shared_text *text)
{
    return text->holders[QUOTA_UNCOUNTED] || text->holders[QUOTA_ENDED] || text->holders[QUOTA_ACTIVE];
}

static inline struct bytes shared_text_bytes(const struct shared_text *text)
{
    return (struct bytes){text->data, text->length};
}
