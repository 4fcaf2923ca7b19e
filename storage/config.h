/* Where a cluster's store is. Whoever takes a config copies what it keeps. */
#pragma once

#include <stdbool.h>

enum { STORE_WAIT_MAX = 64 };

struct store_config {
    const char *url;      /* NULL for a private redis-server in `data_dir` */
    const char *data_dir; /* used only without `url`; made if missing, and locked while in use */
    const char *prefix;   /* NULL for "berth" */
    const char *ca_file;  /* for rediss://; NULL for the system's authorities */
    unsigned wait;        /* Redis replicas that must have a write before it is shown */
    bool allow_loss;      /* whether a Redis may serve that would lose acknowledged writes in a crash */
};
