/* The form in which a job, or a revision of a service, keeps its details.
 *
 * Encoded details are tagged fields, and a run of fields with one tag is one detail: a script, or all the variables of
 * an environment. Packing moves each long run into a shared text (user/shared_text.h), and leaves the short ones
 * inline. It looks only at lengths, so a new kind of detail is shared with no code of its own.
 *
 * In a record, a field with the tag 0 holds the id of each shared text. Reading a record packs nothing anew, so a long
 * run that was stored inline stays there. */
#pragma once

#include "service/model/user/shared_text.h"

/* Zeroed, it is empty. It has one owner, and assigning it moves it. */
struct packed_details {
    struct shared_text **texts; /* the inline fields follow these, in the same allocation */
    uint32_t inline_length;
    uint16_t text_count;
    uint8_t counted_in; /* the quota_part of its hold on the texts */
};

/* ---- Only for the model */

/* A shorter run would save too little to pay for a record of its own, if no other job has it. */
enum { PACKED_SHARED_BYTES_MIN = 256 };

/* On the leader. */
struct packed_details packed_create(struct model *model, const char *user, struct bytes encoded);
/* Shares no text, and so changes no record. */
struct packed_details packed_create_unshared(struct bytes encoded);
/* A copy without the fields of that tag. */
struct packed_details packed_without(const struct packed_details *packed, unsigned tag);
/* Leaves it empty. */
void packed_release(struct model *model, struct packed_details *packed);

struct bytes packed_inline(const struct packed_details *packed);
/* Fields among which are all those of that tag, if there are any. */
struct bytes packed_find(const struct packed_details *packed, unsigned tag);

/* Has its texts count in that part of their user's quota. The caller then calls quota_recheck(). */
void packed_count_in(struct packed_details *packed, enum quota_part part);
/* What it takes in its job's record. */
int64_t packed_own_bytes(const struct packed_details *packed);
/* What it would take if it shared nothing. */
int64_t packed_whole_bytes(const struct packed_details *packed);
/* What packing these details would add to the user's active bytes. `coming` is a set of GBytes, at first empty, in
 * which a series of calls remembers the texts that it has counted. */
int64_t packed_added_bytes(const struct model *model, const char *user, struct bytes encoded, GHashTable *coming);

/* As one field of a record. */
void packed_encode(GString *out, unsigned tag, const struct packed_details *packed);
/* False, with nothing to release, if it is damaged or names a text that the quota's user does not have. */
bool packed_decode(const struct model *model, const struct quota *quota, struct bytes stored,
                   struct packed_details *packed);
