/* The flags that follow from a table of fields (service/model/core/field.h). */
#pragma once

#include "cli/flags/command.h"
#include "service/model/core/field.h"

/* A flag for each of the table's rows. A flag among `own` takes the place of the row that it sets or is named after,
 * and the others come last. It is never freed. */
const struct flag *field_flags_make(const struct field_flags *wanted, const struct flag *own);
