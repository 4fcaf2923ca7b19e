/* A task's umask and soft limits: those of the shell that submitted it, as far as the node's hard limits allow.
 *
 * A job without them gets the umask 022 and as many open files as the node allows, up to 65,536, as some programs
 * close every possible descriptor or make a table of them. Its other limits are the keeper's. */
#pragma once

#include "protocol/task_spec.h"

/* These run in the child (child.h). */
void limits_set_umask(const struct task_spec *spec);
bool limits_set_soft(const struct task_spec *spec);
