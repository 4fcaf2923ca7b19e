/* The copier is the process that reads or writes a task's files for a client. It is this program again, so that it
 * needs nothing of the task's image and has nothing of the keeper's memory. It starts with the keeper's rights, in the
 * data directory, and takes the task's place (data/place.h) before it touches any of the client's paths.
 *
 * Its input or its output is the archive. Before it sends one, it prints the size of the files as a line on stderr. */
#pragma once

#include "base/error.h"

#define COPIER_COMMAND "copier"

enum copier_fd {
    COPIER_ORDER_FD = 3, /* a file with the order, as JSON */
    COPIER_VERDICT_FD,   /* a file that it leaves COPIER_DONE in, or the words of its failure */
    COPIER_VIEW_FD,      /* of a live task in an image */
    COPIER_FD_COUNT,
};

#define COPIER_DONE "\n"

/* The order has `attempt`, `place` and `path`; `has_view` if that descriptor is given; and `source` if it receives. */
G_GNUC_NORETURN void copier_run(void);
