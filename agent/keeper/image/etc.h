/* The files of /etc that tie a task in an image to its node: the node's own for looking up hosts, and the image's lists
 * of users and groups with the task's account in them. */
#pragma once

#include "agent/keeper/image/paths.h"

/* For a view that is still writable, and has nothing mounted in it. Leaves errno set if it fails. */
bool view_write_etc(const struct view_root *root);
