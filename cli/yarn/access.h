/* YARN's access lists as `submitters`. There a grant on any ancestor counts; in Berth the nearest list decides. */
#pragma once

#include "cli/yarn/result.h"

/* Sets the queue's `submitters` to those of the list and those that the ancestors grant, and returns them. Without a
 * `list` it sets nothing, and returns `granted`. At the root, `granted` is NULL. */
const cJSON *access_import(struct import_result *result, cJSON *queue, const struct yarn_property *list,
                           const cJSON *granted);
