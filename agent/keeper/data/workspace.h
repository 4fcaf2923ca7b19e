/* The files that attempts have in the data directory, which must be the working directory:
 *
 *     work/ATTEMPT       its fresh directory, its account's alone; kept after its end if it is not empty
 *     spare/             empty directories, to be used again
 *     scripts/ATTEMPT    its script, while it runs
 *     tmp/               each live attempt's TMPDIR (tmpdir_pool.h); it may be on another disk, so it has its own
 * trash/ logs/ATTEMPT.*     the keeper's account's alone trash/             what has expired, until it is removed in
 * the background
 */
#pragma once

#include "base/error.h"
#include "protocol/task_spec.h"

#define WORKSPACE_WORK "work"
#define WORKSPACE_SPARE "spare"
#define WORKSPACE_TMP "tmp"
#define WORKSPACE_TMP_TRASH WORKSPACE_TMP "/trash"

bool workspace_prepare(struct error *error);
/* Fails if the disk is full. */
bool workspace_check_space(struct error *error);

/* Gives the file to the task's account. Leaves errno set if it fails. */
bool workspace_hand_over(const char *path, const struct task_spec *spec);
/* Returns the absolute path, to free, or NULL. */
char *workspace_write_script(const struct task_spec *spec, struct error *error);

/* Removes all that the attempt has, which for a directory means moving it to the trash. */
void workspace_discard(const char *attempt);
bool workspace_is_trash_empty(void);
/* Starts a process that empties the trash, which may take long. Returns its pid, or 0 if there is none. */
pid_t workspace_empty_trash(void);
