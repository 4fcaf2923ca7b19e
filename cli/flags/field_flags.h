/* The flags that follow from a table of fields (service/model/core/field.h). */
#pragma once

#include "cli/flags/flag.h"
#include "service/model/core/field.h"

/* Which fields of a job, a queue or a node get flags. */
struct field_flags {
    const struct field_table *table;
    bool is_change;      /* only those that may change */
    const char *without; /* one that has a command of its own */
};

/* A flag for each of the table's rows, in their order. `own` are the command's handwritten flags, or NULL: one that
 * sets a row's field, or has its name, takes that row's place, and the others come last. The result is never freed. */
const struct flag *field_flags_make(const struct field_flags *wanted, const struct flag *own);
