/* The fresh directories of tasks without a `cwd`: work/ATTEMPT in the working directory.
 *
 * One that a task leaves empty is moved to spare/, for the next task of the same account (spares.h). Any thread may
 * take a directory, and one alone gives them back. */
#pragma once

#include "base/error.h"
#include "protocol/task_spec.h"

struct workdir_pool;

/* Removes the spares of a former keeper. */
struct workdir_pool *workdir_pool_new(void);
void workdir_pool_free(struct workdir_pool *pool);

/* Returns the relative path, to free, of an empty directory that is the account's alone; or NULL. */
char *workdir_pool_take(struct workdir_pool *pool, const struct task_spec *spec, struct error *error);
/* For when no process of the task is left. False if the directory stays, because there is something in it. */
bool workdir_pool_give_back(struct workdir_pool *pool, const char *path);
