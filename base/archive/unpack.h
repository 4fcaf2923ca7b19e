/* Unpacking a tar archive that nobody vouches for.
 *
 * Nothing is made or changed outside the folder: each name is walked from the folder's descriptor, no link is followed,
 * `..` and absolute names are refused, and no file is opened that was there before. An archive yields only plain files,
 * folders and links, with no owner, no setuid bit and no more bytes than it has itself. libarchive only reads it, as
 * its own writer depends on the working directory, which all threads share. */
#pragma once

#include "base/error.h"

struct unpack {
    int archive_fd, folder_fd;
    /* Optional. Told of each run of a file's bytes. */
    void (*on_bytes)(void *context, size_t count);
    void *context;
};

/* Reads its input to the end. Fails with ERROR_INVALID if the archive is at fault, as one is that lacks its end mark.
 * What was made before a failure stays. Files that have no time in the archive all get the present one. */
bool unpack_archive(const struct unpack *unpack, struct error *error);
