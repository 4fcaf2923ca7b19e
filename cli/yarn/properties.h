/* Properties by key. A reader takes those that it carries over, and all others are listed as dropped. */
#pragma once

#include "cli/yarn/result.h"

struct yarn_properties;

struct yarn_properties *properties_create(void);
/* Lists as dropped what nobody took, unless it is blank and `blank_is_unset`, and frees them. */
void properties_finish(struct yarn_properties *properties, struct import_result *result, bool blank_is_unset);

/* Copies the property's name and raw text. It overrides an earlier one of that key. A NULL key is never taken. */
void properties_add(struct yarn_properties *properties, const char *key, struct yarn_property property);
/* These give NULL if there is none such. The first also does for one that is blank. */
const struct yarn_property *properties_take(struct yarn_properties *properties, const char *key);
const struct yarn_property *properties_take_even_blank(struct yarn_properties *properties, const char *key);
/* The keys that start so, in order. Free the array. */
GPtrArray *properties_keys(const struct yarn_properties *properties, const char *prefix);

/* Each of these gives `otherwise` for a NULL property, and for one that it refuses. */
double property_number(struct import_result *result, const struct yarn_property *property, double least, double most,
                       double otherwise);
double property_whole(struct import_result *result, const struct yarn_property *property, double least, double most,
                      double otherwise);
/* Where it is in `words`, which end with NULL. Case is ignored. */
int property_word(struct import_result *result, const struct yarn_property *property, const char *const *words,
                  int otherwise);
bool property_bool(struct import_result *result, const struct yarn_property *property, bool otherwise);
