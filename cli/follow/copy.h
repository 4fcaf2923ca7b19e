/* Copying a file or a folder between this machine and a task, over a stream of the kind "files". Either way the copy
 * gets its name only once it is whole (base/archive/landing.h). A signal to stop ends it, and sets the exit status. */
#pragma once

#include "cli/flags/invocation.h"

/* `task` is its id, or its job's for the first. */
bool copy_from_task(struct invocation *invocation, const char *task, const char *path, const char *local,
                    struct error *error);
bool copy_to_task(struct invocation *invocation, const char *local, const char *task, const char *path,
                  struct error *error);
