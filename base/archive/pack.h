/* Turning files and folders into a tar archive, in two steps, so that its size is known before it is written.
 *
 * An archive has plain files, folders and symbolic links, in the order of their names, with their permissions and with
 * no owners. A link is followed only if it is the root. Sockets, pipes and devices within a folder are passed over. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct pack_item {
    char *name;         /* from the root, which is "" */
    int64_t size_bytes; /* 0 but for a plain file */
};

struct pack {
    const char *root;
    /* The root's name in the archive. If NULL, the archive has only what is in it, and no times either, so that the
     * same files always give the same bytes. */
    const char *top;
    /* Optional. Called for each folder before it is read, to add names from the root to the set `left_out`. */
    bool (*on_folder)(struct pack *pack, const char *name, struct error *error);
    /* Optional. Told of each run of a file's bytes. */
    void (*on_bytes)(void *context, size_t count);
    void *context;

    /* Set by pack_list(). */
    GHashTable *left_out; /* owns its names */
    GArray *items;        /* of struct pack_item */
    int64_t size_bytes;   /* of all of them */
};

/* Release the pack whether or not it succeeds. */
bool pack_list(struct pack *pack, struct error *error);
/* After a failure the archive lacks its end, so that no reader takes it for whole. */
bool pack_write(const struct pack *pack, int fd, struct error *error);
void pack_release(struct pack *pack);
