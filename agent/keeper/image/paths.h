/* Opening and making paths for a task's view, as root and yet with no more than its account's rights.
 *
 * An image's links and a job's folders are the user's to choose. So a path in the view is resolved as if the view were
 * the root already, no link of /proc is followed, and root writes only where nothing of the node's can lie.
 *
 * All of this changes the calling thread's credentials, and is for a thread that ends afterwards. A function that
 * returns a descriptor fails with -1. All leave errno set if they fail. */
#pragma once

#include "protocol/task_spec.h"

/* Declares a descriptor that is closed at the end of its block, unless it is -1. */
#define SCOPED_FD __attribute__((cleanup(view_close))) int
void view_close(const int *fd);

struct view_root {
    const struct task_spec *spec;
    int fd;
    dev_t own_devices[2]; /* of the file systems that were made for this view */
};

/* Gives the thread the account's groups, which root's rights do not depend on. Call it first. */
bool view_take_groups(const struct task_spec *spec);
/* Between these two, the thread opens and owns files and sockets as the account. Any thread may use them. */
bool view_act_as_account(const struct task_spec *spec);
void view_act_as_root(const struct task_spec *spec);
/* A path of the node, if the account can reach it. The descriptor only names it. */
int view_open_on_node(const struct task_spec *spec, const char *path);

/* Opens a path in the view with the thread's rights. */
int view_open(const struct view_root *root, const char *path, int flags);
/* Makes sure that the account can reach a folder, or else a file, at that clean path. The descriptor only names it. */
int view_make(const struct view_root *root, const char *path, bool is_folder);
