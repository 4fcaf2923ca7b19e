/* Who a data directory is to the server, in its file `identity`. */
#pragma once

#include "base/error.h"

struct identity {
    char *path;
    char *session;
    char *cluster; /* NULL until a server has answered */
};

/* Makes one if there is none. Clear it even after a failure. */
bool identity_load(struct identity *identity, const char *data_dir, struct error *error);
bool identity_join(struct identity *identity, const char *cluster, struct error *error);
void identity_clear(struct identity *identity);
