/* What the three stages of a read share. */
#pragma once

#include "api/logs/logs.h"
#include "api/logs/message.h"
#include "api/request/request.h"

#define LOGS_CONTENT_TYPE "text/plain; charset=utf-8"
#define LOGS_FRAMES_CONTENT_TYPE "application/octet-stream"

enum {
    LOGS_CHUNK_MAX = 256 << 10,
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
    GHashTable *fetches; /* node name to an array of fetch */
    GHashTable *uploads; /* read id to upload */
    GQueue own_messages; /* of GBytes */
    struct timer delivery;
};

/* To the replica with the id `to`, or with NULL to all, this one included. It never arrives during the call. */
void logs_send(struct logs *logs, const char *to, const struct log_message *message);

/* Takes the request over, and answers it with what the node sends. The fetch needs no `read` or lifetime. */
void readers_start(struct api_request *request, const struct log_message *fetch);
/* Answers as a node would that has no output. */
void readers_send_nothing(struct api_request *request, const struct log_message *fetch);
void readers_take_chunk(struct logs *logs, const char *from, const struct log_message *chunk);
void readers_stop(struct logs *logs);
void fetches_take(struct logs *logs, const struct log_message *message);
void uploads_take_ack(struct logs *logs, const struct log_message *ack);
void uploads_stop(struct logs *logs);
