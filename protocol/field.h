/* What passes between the server, the agent and the keeper is described by tables, with a row for each member of a
 * struct. It travels in two forms: as JSON between server and agent (protocol/http), and in the encoding of
 * base/codec.h between agent and keeper and in the keeper's journal. A row with a name is in the first form, and a row
 * with a tag in the second. Both are written in the order of the rows, and readers skip what they do not know.
 *
 *     {"cwd", 6, PROTOCOL_TEXT, PROTOCOL_AT(struct task_spec, cwd)},
 *
 * A table ends with a row that has no type. A name or a tag never changes its meaning. */
#pragma once

#include "base/codec.h"

#include <stddef.h>

enum protocol_type {
    PROTOCOL_BOOL = 1,
    PROTOCOL_INTEGER,     /* of 32 or 64 bits, as are the next two */
    PROTOCOL_THOUSANDTHS, /* in JSON a fraction: milliseconds as seconds, millicores as cores */
    PROTOCOL_SIGNAL,      /* in JSON its name */
    PROTOCOL_BITS,        /* uint64_t; in JSON the numbers of the bits that are set */
    PROTOCOL_REASON,      /* enum end_reason; its name in both forms */
    PROTOCOL_TEXT,        /* char *, or NULL */
    PROTOCOL_TEXTS,       /* GPtrArray * of text, which ends with NULL */
    PROTOCOL_VARIABLES,   /* the same, each NAME=VALUE; in JSON an object */
    PROTOCOL_GROUPS,      /* GArray * of gid_t; never in JSON */
    PROTOCOL_PRINTED,     /* char *: JSON that the sender has printed already. Other rows read what is `within` it. */
};

/* What JSON has for a member that is absent: a NULL text, an empty list, or a number equal to the row's `absent`. */
enum protocol_absence { PROTOCOL_LIKE_ANY_VALUE, PROTOCOL_AS_NULL, PROTOCOL_LEFT_OUT };

struct protocol_field {
    const char *name;
    unsigned tag;
    enum protocol_type type;
    size_t offset, size;
    int64_t least, most; /* of a number in JSON; for a text in a status, `most` is the bytes that the server keeps */
    int64_t absent;      /* the number that stands for none, and is not encoded */
    enum protocol_absence absence;
    /* The JSON object that it is a member of. Such rows stand together. The object is null if the first is absent. */
    const char *within;
    /* For a number that has no value to spare for `absent`: the offset of a bool that says whether it is there. */
    size_t presence_offset;
};

#define PROTOCOL_AT(type, member) .offset = offsetof(type, member), .size = sizeof(((type *)0)->member)

/* Makes the lists, and every member absent. The record owns its texts and lists until it is cleared. */
void protocol_init(const struct protocol_field *fields, void *record);
void protocol_clear(const struct protocol_field *fields, void *record);

/* Writes nothing for a member that is absent or has no tag. */
void protocol_encode_field(const struct protocol_field *field, const void *record, GString *out);
/* Into a record that has been through protocol_init(). False if the bytes are damaged, or a number is
 * above its `most`, or negative in a row that allows no such number. */
bool protocol_decode(const struct protocol_field *fields, struct bytes bytes, void *record);

/* NULL if no row has the tag. */
const struct protocol_field *protocol_find_tag(const struct protocol_field *fields, unsigned tag);
bool protocol_is_absent(const struct protocol_field *field, const void *record);
/* For the types from PROTOCOL_BOOL to PROTOCOL_REASON. */
int64_t protocol_get_number(const struct protocol_field *field, const void *record);
void protocol_set_number(const struct protocol_field *field, void *record, int64_t number);

/* The member itself, which can be assigned to. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): `type` is a type
#define PROTOCOL_MEMBER(type, field, record) (*(type *)(void *)((char *)(record) + (field)->offset))
