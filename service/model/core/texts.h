/* Only for the model: lists of texts, stored as one field for each, and trees whose keys are texts. */
#pragma once

#include "base/codec.h"

/* NULL is an empty list. */
void texts_encode(GString *out, unsigned tag, const char *const *texts);
size_t texts_count(struct bytes fields, unsigned tag);
/* A list for g_free(), ending with NULL, whose texts point into `fields`. Sets `damaged` if any is not a text. */
const char **texts_decode(struct bytes fields, unsigned tag, bool *damaged);

/* In the order of strcmp(). Either function may be NULL. */
GTree *texts_tree_create(GDestroyNotify free_key, GDestroyNotify free_value);
