/* A file or folder of the node that a task sees in its image. A job writes it as SRC[:DST][:ro]. */
#pragma once

#include "base/error.h"

struct image_mount {
    char *source; /* on the node */
    char *target; /* in the image, as image_mount_clean_path() gives it */
    bool is_read_only;
};

/* Only a mount that it has accepted needs clearing. */
bool image_mount_parse(const char *text, struct image_mount *mount, struct error *error);
void image_mount_clear(struct image_mount *mount);

/* An absolute path without its needless slashes and dots. Free it. */
char *image_mount_clean_path(const char *path);
