/* One trace under one policy or two, side by side. */
#pragma once

#include "cli/sim/summary.h"

enum { POLICIES_MAX = 2 };

struct comparison {
    size_t count;
    struct trial {
        const char *policy; /* what the user calls it */
        struct replay replay;
        struct summary summary;
    } trials[POLICIES_MAX];
};

/* One queue's or user's figures under one policy. */
struct comparison_row {
    const char *policy;
    const struct summary_group *group;
};

/* The rows of the first `most` users or queues, those that used most first. The rows of one name are together. A queue
 * that only the second policy has comes last. Unref it. */
GArray *comparison_rows(const struct comparison *comparison, bool of_users, guint most);
void comparison_release(struct comparison *comparison);
