/* A task's place is the part of its spec that says where its files are and with what rights they are reached: its
 * account, its directory and its image. It outlasts the attempt, so that files can be copied after the end. Most
 * attempts have the same place as many others, so it is kept as an interned text. */
#pragma once

#include "protocol/task_spec.h"

/* A GRefString. */
char *place_of(const struct task_spec *spec);
/* A spec that has only the place. NULL if the text is damaged. */
struct task_spec *place_read(const char *place);
