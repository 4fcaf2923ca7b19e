/* The tables that squeue, sacct, sinfo and scontrol print. A report has columns, each of which shows one field of a
 * row, and an order. formats.h makes those from what the user wrote.
 *
 * A row is turned into its line as it is added, so a report of a long queue holds little more than its text. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* For a VALUE_DURATION. */
#define REPORT_UNLIMITED INT64_MAX

enum { REPORT_OWN_UNIT = 1 };

enum value_type {
    VALUE_ABSENT,
    VALUE_TEXT,
    VALUE_RANKED, /* a text that sorts by its number */
    VALUE_NUMBER,
    VALUE_MOMENT,   /* in milliseconds; 0 if there is none */
    VALUE_DURATION, /* in seconds */
};

struct value {
    enum value_type type;
    int64_t number;
    const char *text;
    char *owned; /* the text, if the value must free it */
};

/* For both, NULL is an absent value. */
struct value value_text(const char *text);
struct value value_take(char *text);
struct value value_number(enum value_type type, int64_t number);
/* As "1500M" or "2.50G", in a `unit` among KMGTP; in `least` for REPORT_OWN_UNIT; or for 0 in the largest from
 * `least` on that stays exact. */
struct value value_size(int64_t kib, char least, char unit);
void value_clear(struct value *value);

struct row;
struct node_group;

/* A table of these ends with a row that has neither a `name` nor an `account` name. */
struct report_field {
    const char *name; /* for -O, and for templates */
    char letter;      /* for -o */
    const char *title;
    struct {
        const char *name;
        int width;        /* negative to align left */
        bool is_of_whole; /* blank for a step */
    } account;            /* what sacct knows it as */

    /* The value is the first of these that is set, or else absent. */
    struct value (*of_job)(const struct row *row);
    struct value (*of_nodes)(const struct node_group *group);
    enum value_type type; /* of the row's member at `offset`: a `const char *` for a text, or else an int64_t */
    size_t offset;
    const char *fixed;

    const char *absent; /* what squeue and sinfo then print, if not "(null)" */
    const char *needs;  /* the members of a job's JSON that it reads, with commas, beyond those that every row does */
    unsigned traits;    /* the table's own */
};

struct value report_field_value(const struct report_field *field, const void *row);

enum report_dialect { DIALECT_QUEUE, DIALECT_ACCOUNT, DIALECT_CONTROL };

struct report_column {
    const struct report_field *field; /* NULL for a column of only the `suffix` */
    int width;                        /* 0 for as much as it takes */
    bool is_right;
    char *prefix; /* if set, the whole column is left out where the value is absent */
    char *suffix;
};

struct report_order {
    const struct report_field *field;
    bool is_descending;
};

struct report {
    enum report_dialect dialect;
    const struct report_field *tables[3]; /* ends with NULL; the first that has a name or a letter wins */
    GArray *columns, *order;

    GArray *lines, *keys;
    GStringChunk *texts;
    GString *line, *cell;
};

/* `first` may be NULL. */
struct report *report_new(enum report_dialect dialect, const struct report_field *first,
                          const struct report_field *fields);
void report_free(struct report *report);
typedef struct report report_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(report_t, report_free)

/* It copies the suffix. The result lasts until the next is added. */
struct report_column *report_add_column(struct report *report, const struct report_field *field, int width,
                                        const char *suffix);
/* Appends, each after a comma, what the columns and the order need. */
void report_add_needs(const struct report *report, GString *needs);

void report_add(struct report *report, const void *row, bool is_step);
void report_print_header(struct report *report);
/* Prints the rows in order, and forgets them. Equal ones stay as they were added. */
void report_print(struct report *report);

/* Appends a value as the dialect writes it. No control character gets through. */
void report_write_value(GString *out, struct value value, enum report_dialect dialect);
