/* The private TMPDIR of each attempt: a directory in tmp/, in the working directory.
 *
 * A TMPDIR is used by its full path, which every account must be able to follow, and which must leave room for a
 * socket's name. Where the data directory's path does not allow that, tmp is a link to a folder in /var/tmp.
 *
 * At its attempt's end a directory is only renamed. An empty one gets the name under which the account's next task will
 * have it (spares.h), and any other goes to tmp/trash (workspace.h). Any thread may take a directory, and one alone
 * gives them back. */
#pragma once

#include "base/error.h"
#include "protocol/task_spec.h"

struct tmpdir_pool;

/* Moves all that a former keeper has left to the trash, so none of its tasks may be running. */
struct tmpdir_pool *tmpdir_pool_new(bool is_data_dir_reachable, struct error *error);
void tmpdir_pool_free(struct tmpdir_pool *pool);

/* Returns the absolute path, to free, of an empty directory that is the account's alone; or NULL. */
char *tmpdir_pool_take(struct tmpdir_pool *pool, const struct task_spec *spec, struct error *error);
/* For when no process of the task is left. */
void tmpdir_pool_give_back(struct tmpdir_pool *pool, const char *path);

/* Whether anything has gone to the trash since the last call. */
bool tmpdir_pool_has_new_trash(struct tmpdir_pool *pool);
