/* One process of a step, in a session of its own, and the runner's ends of its streams. */
#pragma once

#include "agent/ranks/lines.h"
#include "base/error.h"
#include "protocol/ranks.h"

#include <sys/types.h>

struct rank {
    uint32_t number;
    struct rank_order order;
    pid_t pid;
    bool has_ended;
    int input;    /* or -1; like the others it does not block */
    size_t taken; /* of the input that the runner holds */
    struct rank_output {
        int fd;   /* or -1 */
        int file; /* borrowed: where its lines go, or -1 for the client */
        struct lines lines;
    } outputs[2];
};

/* What the ranks of a member share. */
struct rank_family {
    struct rank_setup setup;
    uint64_t gpus;
    GHashTable *files; /* by path, a struct rank_file for each of their files of output */
};

struct rank_file {
    int fd;      /* or -1 */
    int writers; /* ranks */
};

/* Call it for every rank before any is started. A rank writes to a file itself only if no other does. */
void rank_enrol(struct rank *rank, struct rank_family *family);
/* A program that cannot be run is no failure here: its process says so, and exits as a shell would. */
bool rank_start(struct rank *rank, struct rank_family *family, struct error *error);
/* Does nothing to a rank without a terminal. */
void rank_resize(const struct rank *rank, uint32_t size);
