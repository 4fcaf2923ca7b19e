/* Which of the caller's variables travel, as --export says. */
#pragma once

#include "base/json/read.h"

/* `export` is the option's value, or NULL. `inherited` gets those that travel unasked, and `named` those that the
 * option names; both are objects. No variable that describes the caller's own job is among the first. */
bool environment_export(const char *export, cJSON *inherited, cJSON *named, struct error *error);
/* The items of such a value. Commas part them, except within quotes, which are dropped. */
GStrv environment_export_items(const char *text);
/* Whether that value passes on all of the caller's variables. */
bool environment_exports_all(const char *export);
