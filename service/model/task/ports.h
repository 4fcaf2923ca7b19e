/* Only for the model: an attempt's named ports and its gang's meeting port. No two live attempts on a node share
 * one. */
#pragma once

#include "service/model/task/task.h"

/* Before the attempt occupies the node. If the node has too few left, the attempt lacks ports and fails to launch. */
void ports_assign(struct attempt *attempt, const struct node *node);
bool ports_are_lacking(const struct attempt *attempt);
