/* This replica's part in all reads of logs, and how it sends their messages. */
#pragma once

#include "api/logs/message.h"
#include "api/request/api.h"

enum {
    /* Each side shows that it is alive at least every LOGS_KEEP_ALIVE_MS, and is given up after LOGS_SILENCE_MS. */
    LOGS_KEEP_ALIVE_MS = 10000,
    LOGS_SILENCE_MS = 3 * LOGS_KEEP_ALIVE_MS,
    /* A node that sends frames does so at least every 5 s. Its reader can come back with a cursor, so little is lost by
     * giving up early, and an agent that has restarted is soon asked again. */
    LOGS_FRAMES_SILENCE_MS = 8000,
};

struct logs {
    struct api *api;
    GHashTable *readers; /* read id to reader, which has several ids until its node replies to one */
    struct list all_readers;
    uint64_t last_read;
    GHashTable *uploads; /* read id to upload */
    GQueue own_messages; /* of GBytes */
    struct timer delivery;
};

/* To the replica with the id `to`, or with NULL to all, this one included. It never arrives during the call. */
void logs_send(struct logs *logs, const char *to, const struct log_message *message);
