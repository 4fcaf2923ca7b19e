/* Empty directories that wait for their account's next task.
 *
 * Making and removing a directory can cost more than a short task does, as freeing its block may wait for the disk.
 * Renaming one is quick. Any thread may take a spare, and one alone keeps them. */
#pragma once

#include "protocol/task_spec.h"

enum { SPARE_PATH_SIZE = 32 };

struct spares;

struct spares *spares_new(void);
/* Removes the directories too. */
void spares_free(struct spares *spares);

/* Gives the path of one that is the task's account's, if there is any. */
bool spares_take(struct spares *spares, const struct task_spec *spec, char path[SPARE_PATH_SIZE]);
/* Moves a directory that no process uses to `spare_path`, if there is room and it is as empty and private as a new one.
 */
bool spares_keep(struct spares *spares, const char *path, const char *spare_path);
