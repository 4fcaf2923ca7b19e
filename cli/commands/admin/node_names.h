/* The nodes that a command's operands name. */
#pragma once

#include "cli/view/view.h"

/* Each once. An operand with * or ? stands for the nodes that match it, and fails if there is none. For g_strfreev().
 */
char **node_names_expand(struct invocation *invocation, struct error *error);
/* view_change() for those. */
bool node_names_change(struct invocation *invocation, struct view_change change, struct error *error);
