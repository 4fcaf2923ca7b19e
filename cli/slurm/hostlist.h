/* Lists of hosts in Slurm's short form, in which "gpu[08-10,12],login" is five names. */
#pragma once

#include "base/error.h"

enum { HOSTLIST_NAMES_MAX = 1000000 };

/* The names in the order written, repeats included. Commas or white space part the items, and an item may have
 * several brackets. NULL for a bad list, or one past HOSTLIST_NAMES_MAX. Free it with g_strfreev(). */
char **hostlist_expand(const char *text, struct error *error);

/* The short form of `count` names, which expands to the same names in the same order. Free it. */
char *hostlist_fold(const char *const *names, size_t count);
/* The same for the names as a set: in the order of hostlist_compare(), each once. */
char *hostlist_fold_sorted(const char *const *names, size_t count);

/* Orders by the text before the last digits, and then by their value, so "n9" comes before "n10". */
int hostlist_compare(const char *one, const char *other);
