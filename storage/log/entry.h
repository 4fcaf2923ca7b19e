/* A log entry: one commit, as followers read it. It carries the changed records and not the commands that changed them,
 * so a follower never has to repeat the leader's decisions. It also carries the answers to forwarded writes. */
#pragma once

#include "storage/log/meta.h"

/* The leader's answer to a write that came through the inbox. */
struct store_answer {
    uint64_t replica, number;
    struct bytes bytes;
};

struct store_entry {
    struct store_position position;
    uint64_t previous_leadership; /* differs from the position's in the entry that begins a leadership */
    bool resigns;                 /* the leadership's last entry; the lease is free */
    GArray *records;              /* of struct store_record, in the order in which they apply */
    GArray *answers;              /* of struct store_answer */
    GString *encoded;             /* the others point into it */
};

/* An entry is built by appending to a string, in any order, and sealing that. */
void store_entry_put_record(GString *draft, const struct store_record *record);
void store_entry_put_answer(GString *draft, const struct store_answer *answer);
/* Takes the draft, and makes it the entry that follows `previous`. */
struct store_entry *store_entry_seal(GString *draft, struct store_position previous, uint64_t leadership, bool resigns);

/* Takes the string. NULL if it is damaged, or of a newer format. */
struct store_entry *store_entry_decode(GString *encoded);
bool store_entry_follows(const struct store_entry *entry, struct store_position position);
/* Accepts NULL. */
void store_entry_free(void *entry);
