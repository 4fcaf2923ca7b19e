/* What a task in an image sees of its node, as plain data: a list of binds, and where it starts. view.h builds it. */
#pragma once

#include "protocol/image_mount.h"
#include "protocol/task_spec.h"

/* Where a task finds its fresh directory. */
#define IMAGE_WORK_PATH "/berth/work"

struct image_layout {
    /* Of struct image_mount, each list in the order of mounting. The job's go over the keeper's. */
    GArray *keepers; /* opened with the keeper's rights, and from the data directory */
    GArray *jobs;    /* opened with the account's */
    char *cwd;       /* in the image */
    char *node_cwd;  /* the job's `cwd` as the node has it, from which its `output` is opened; or NULL */
    bool makes_cwd;  /* it is the image's own choice, which the image need not hold */
};

/* `directory` is the fresh one of a task without a `cwd`, and `tmpdir` becomes its /tmp. Each may be NULL. Clear the
 * layout after a failure too. */
bool image_layout_init(struct image_layout *layout, const struct task_spec *spec, const char *directory,
                       const char *tmpdir, struct error *error);
void image_layout_clear(struct image_layout *layout);
/* Where the task finds its `tmpdir`: /tmp, or /var/tmp if its `cwd` puts the node's /tmp there. */
const char *image_layout_tmpdir(const struct task_spec *spec);

/* Shows the task a file, a folder or a device of the node, whether or not its account could reach that path. */
void image_layout_add(struct image_layout *layout, const char *source, const char *target, bool is_read_only);
