/* Where a copy arrives. It is unpacked into a hidden folder at its target, and gets its name only once it is whole,
 * so a copy that is cut leaves the target as it was.
 *
 * The archive of a copy has one entry at its top, LANDING_TOP, and the receiver alone chooses what that is called. */
#pragma once

#include "base/error.h"

#define LANDING_TOP "copy"

struct landing {
    char *target;
    char *hidden;  /* NULL unless it was made */
    int hidden_fd; /* unpack into this */
    bool must_be_folder;
};

/* As with cp, a `destination` that is a folder gets the copy under the last name of `source`; or what is in it, if that
 * is `.` or `..`. Close the landing whether or not this succeeds. */
bool landing_open(struct landing *landing, const char *source, const char *destination, struct error *error);
/* Moves the copy to its target. Folders are merged and files are replaced; no link within the target is followed. */
bool landing_finish(const struct landing *landing, struct error *error);
void landing_close(struct landing *landing);

/* Removes a folder and all in it, as far as it can. */
void landing_remove_tree(const char *path);
