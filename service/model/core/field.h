/* The fields of jobs, queues and nodes, as data.
 *
 * Each of the three has one table, in the `fields.c` of its folder. A row says all that there is to say about a field
 * apart from what it does, and everything else reads the row: this module stores and copies it, api/fields/ reads and
 * writes its JSON and describes it for OpenAPI, and the client makes its flag.
 *
 * The values of one thing lie in up to three structs, its parts, each of which is stored as one run of tags. A row
 * names its part and its member there. A row without a member only reserves a name, for code of its own to handle. */
#pragma once

#include "protocol/capability.h"
#include "service/model/core/resources.h"

/* A time that never comes, a duration without end, or no limit. */
#define NEVER INT64_MAX
/* A setting that is left to inheritance. Reals use -1. */
#define UNSET INT64_MIN
/* Longer durations are refused, so that sums of times cannot overflow: 100 years. */
#define DURATION_MAX_MS (INT64_C(36525) * 86400 * 1000)
/* The latest time that a record may hold: the end of the year 9999. */
#define TIME_MAX_MS INT64_C(253402300799999)

/* By the member that holds the value. */
enum field_type {
    FIELD_OWN_CODE, /* none */
    FIELD_GROUP,    /* none: a JSON object of the later rows whose names start with this one's and a dot */

    /* An integer of any size, or an enum. */
    FIELD_BOOL,
    FIELD_INTEGER,
    FIELD_DURATION, /* in milliseconds */
    FIELD_TIME,
    FIELD_CHOICE, /* an index in `choices` */
    FIELD_SIGNAL,
    FIELD_DEVICES,    /* a bit for each GPU */
    FIELD_BYTE_LIMIT, /* in bytes, or UNITS_UNLIMITED */

    FIELD_REAL, /* a double, from 0 */

    /* A text, or NULL. */
    FIELD_TEXT,
    FIELD_PATH, /* an absolute one */

    /* A list of texts that ends with NULL. NULL is an empty list. */
    FIELD_TEXTS,
    FIELD_PORTS,
    FIELD_OUTCOMES,  /* "time_limit", and exit codes in decimal */
    FIELD_NOTIFY,    /* entries, each of NOTIFY_ITEMS texts */
    FIELD_LABELS,    /* name, value, name, value... */
    FIELD_VARIABLES, /* the same */

    FIELD_USERS,     /* such a list, in which NULL is unset rather than empty */
    FIELD_COMMAND,   /* struct command_line, which takes the next tag too */
    FIELD_WEIGHTS,   /* struct weights, likewise */
    FIELD_BOUND,     /* struct bound_setting */
    FIELD_RESOURCES, /* struct bound, as amounts for one task */
};

/* The texts of an entry of FIELD_NOTIFY. One without a `to` has "" there. */
enum { NOTIFY_ITEM_HOOK, NOTIFY_ITEM_ON, NOTIFY_ITEM_TO, NOTIFY_ITEMS };

/* At most one of the two is set. */
struct command_line {
    const char *text; /* a shell command, or a script */
    const char **words;
};

struct weights {
    struct weight {
        char *user;
        double weight;
    } * items;
    size_t count;
};

enum field_trait {
    FIELD_REQUIRED = 1 << 0,
    /* Null stands for the default in an answer, and restores it in a change. A text that may be absent needs it. */
    FIELD_NULLABLE = 1 << 1,
    FIELD_OR_NEVER = 1 << 2, /* a duration that may be "never" */

    FIELD_PRIVATE = 1 << 3,   /* shown only to the owner and admins */
    FIELD_HIDDEN = 1 << 4,    /* shown to nobody */
    FIELD_READ_ONLY = 1 << 5, /* ignored in a request, so that what GET gives can be PUT */

    FIELD_CHANGES = 1 << 6,            /* by PATCH */
    FIELD_CHANGES_IN_SERVICE = 1 << 7, /* likewise, and in a detail it makes a new revision */

    FIELD_ALWAYS_STORED = 1 << 8, /* even at its default */
    FIELD_NO_FLAG = 1 << 9,
};

/* Rows are stored in their order, and records outlive releases. So a new row takes a new tag and goes after the others
 * of its part, a default never changes (an absent tag means it), and bounds never narrow. */
struct field {
    const char *name;
    enum field_type type;
    unsigned part, tag;
    size_t offset, size;
    const char *help; /* one line, for the flag and for OpenAPI */

    int64_t least, most; /* of a number, a text's bytes or a list's items; both 0 for whatever its type allows */
    const char *const *choices;
    int64_t initial; /* the default */
    int64_t at_root; /* for a setting that queues inherit: what the root does */
    unsigned traits;
    /* What a node must be capable of to run a job in which it is not at its default. Not with FIELD_CHANGES. */
    capability_set needs;

    const char *flag;  /* if not the name with dashes */
    const char *value; /* what the flag's help calls its value, if not the type's usual word */
    char letter;
    const char *schema; /* a group's name in OpenAPI */
};

#define FIELD_PART(type) _Static_assert(sizeof(type) % sizeof(uint64_t) == 0, "a part is whole words")
/* The part, tag, offset and size of a row. */
#define FIELD_AT(part, tag, type, member) (part), (tag), offsetof(type, member), sizeof(((type *)0)->member)

enum { FIELD_PARTS_MAX = 3, FIELD_ROWS_MAX = 128 };

/* A set of the rows of one table. */
typedef unsigned __int128 field_rows;
#define FIELD_ROW(number) ((field_rows)1 << (number))

/* What field_given.c works out of the rows of one part, when it is first asked. */
struct field_index {
    field_rows members, with_default, always_stored, required, groups;
    GArray *words;
};

#define FIELD_INDEXES ((struct field_index[FIELD_PARTS_MAX]){{0}})

struct field_table {
    const struct field *rows;    /* ends with one that has no name */
    struct field_index *indexes; /* FIELD_INDEXES */
    /* Whether a part owns its texts. Otherwise it borrows them from what it was read from, and owns only its lists. */
    bool owns_texts;
};

#define FIELDS_EACH(field, table) for (const struct field *(field) = (table)->rows; (field)->name; (field)++)

/* Takes the first row out of a set that is not empty. */
static inline const struct field *field_rows_take(const struct field_table *table, field_rows *rows)
{
    uint64_t low = (uint64_t)*rows, high = (uint64_t)(*rows >> 64);
    *rows &= *rows - 1;
    return &table->rows[low ? __builtin_ctzll(low) : 64 + __builtin_ctzll(high)];
}

static inline void *field_place(const struct field *field, const void *values)
{
    return (char *)values + field->offset;
}

/* For the types that are integers. */
int64_t field_get(const struct field *field, const void *values);
void field_set(const struct field *field, void *values, int64_t number);
/* For a real too. It does nothing to a member that is no number. */
void field_set_number(const struct field *field, void *values, int64_t number);
/* Frees what the member owns, and gives it its default. */
void field_clear(const struct field_table *table, const struct field *field, void *values);

const struct field_index *fields_index(const struct field_table *table, unsigned part);

/* In each of these `values` is the struct of that part, which is read in whole words. */
/* The members that are no longer as fields_init() left them. */
field_rows fields_given(const struct field_table *table, unsigned part, const void *values);
/* Gives a zeroed struct the defaults. */
void fields_init(const struct field_table *table, unsigned part, void *values);
/* Clears every member. */
void fields_clear(const struct field_table *table, unsigned part, void *values);
/* After a struct has been assigned: replaces what it shares with the original by copies of its own. */
void fields_unshare(const struct field_table *table, unsigned part, void *values);
/* Copies the members that have any of the traits. */
void fields_assign(const struct field_table *table, unsigned part, unsigned traits, void *values, const void *from);
/* Fills in what is unset from `above`, or with NULL from the rows' `at_root`. Texts and lists are then shared. */
void fields_inherit(const struct field_table *table, unsigned part, void *values, const void *above);
/* What the members that are not at their defaults need of a node. */
capability_set fields_needs(const struct field_table *table, unsigned part, const void *values);
/* About how many bytes the texts take in a record. */
int64_t fields_text_bytes(const struct field_table *table, unsigned part, const void *values);

bool field_has_tag(const struct field *field, unsigned tag);
void fields_encode(const struct field_table *table, unsigned part, GString *out, const void *values);
/* Takes the reader's current field if the part has its tag, and with it the rest of a list. */
void fields_take(const struct field_table *table, unsigned part, struct codec_reader *reader, void *values);
/* Takes every field. False if any is damaged. */
bool fields_decode(const struct field_table *table, unsigned part, struct bytes encoded, void *values);
