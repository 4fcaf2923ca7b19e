/* The view of a task in an image: a mount namespace whose root is the image, with the binds of its layout in it.
 *
 * It is built once for each attempt, while that is prepared, and is then only a descriptor. Each process of the attempt
 * joins it with one call, so the task and its health checks have the same /tmp. No other namespace is made, and no
 * process stands between the keeper and the task, which is why signals and exit codes are exact.
 *
 * The root is an overlay. Its upper layer is a tmpfs that takes the mount points, the files of /etc and what the task
 * writes in its HOME, so the unpacked image never changes. All but HOME is then made read-only.
 *
 * The working directory must be the data directory. Each part uses only those after it: view, etc, paths, layout. */
#pragma once

#include "agent/keeper/image/layout.h"

struct image_view {
    struct image_layout layout;
    int fd;
};

/* An `image_root` with nothing in it, so that the view has only its binds. */
#define IMAGE_VIEW_NO_IMAGE "images/stage/dev/shm"

/* Whether this machine lets the keeper build views. */
bool image_view_probe(struct error *error);

/* Returns the namespace's descriptor, or -1. ERROR_INVALID means that the job is at fault. It may wait for a file
 * server, and so may closing the descriptor. */
int image_view_build(const struct task_spec *spec, const struct image_layout *layout, struct error *error);

/* These run between fork and exec, and set errno. The first comes before a change of account, and keeps the right to
 * enter. The second uses that right and gives it up, along with any way to gain another. */
bool image_view_keep_right(void);
bool image_view_enter(int view_fd, bool has_changed_account);
