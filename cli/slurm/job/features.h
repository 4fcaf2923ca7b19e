/* --constraint. A node's features are the values of its label "feature", and "rack=r1|r2" names any other label. */
#pragma once

#include "base/json/read.h"

#define FEATURES_LABEL "feature"

/* Adds to an array of Berth's constraints. It takes features joined by "&" or ",", of which each may be "a", "!a" or
 * "(a|b)"; or "a|b" alone. For a job of one node, square brackets are as round ones. */
bool features_read(const char *text, bool is_one_node, cJSON *constraints, struct error *error);

/* Adds a constraint on any label. `rule` is "in" or "not_in", and `values` ends with NULL. */
void features_constrain(cJSON *constraints, const char *label, const char *rule, char *const *values);
