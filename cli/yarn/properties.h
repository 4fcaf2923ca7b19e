/* Entries by key. A reader takes those that it carries over, so whatever it does not know of is listed as dropped. */
#pragma once

#include "cli/yarn/result.h"

struct entries;

struct entries *entries_create(void);
/* Lists as dropped what nobody took, unless it is blank and `blank_is_unset`, and frees them. */
void entries_finish(struct entries *entries, struct outcome *outcome, bool blank_is_unset);

/* Copies the entry's name and raw text. It overrides an earlier one of that key. A NULL key is never taken. */
void entries_add(struct entries *entries, const char *key, struct entry entry);
/* These give NULL if there is none such. The first also does for one that is blank. */
const struct entry *entries_take(struct entries *entries, const char *key);
const struct entry *entries_take_even_blank(struct entries *entries, const char *key);
/* The keys that start so, in order. Free the array. */
GPtrArray *entries_keys(const struct entries *entries, const char *prefix);

/* Each of these gives `otherwise` for a NULL entry, and for one that it refuses. */
double entry_number(struct outcome *outcome, const struct entry *entry, double least, double most, double otherwise);
double entry_whole(struct outcome *outcome, const struct entry *entry, double least, double most, double otherwise);
/* Where it is in `words`, which end with NULL. Case is ignored. */
int entry_word(struct outcome *outcome, const struct entry *entry, const char *const *words, int otherwise);
bool entry_bool(struct outcome *outcome, const struct entry *entry, bool otherwise);
