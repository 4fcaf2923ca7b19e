/* What replicas tell each other about a read of logs. */
#pragma once

#include "base/codec.h"

/* These numbers go between releases. */
enum log_message_kind { LOG_FETCH = 1, LOG_CHUNK, LOG_ACK };
enum log_chunk_place { LOG_CHUNK_MORE, LOG_CHUNK_LAST, LOG_CHUNK_GONE };
enum log_reader_state { LOG_READER_LEFT, LOG_READER_BUSY, LOG_READER_READY };

/* Owns nothing. */
struct log_message {
    enum log_message_kind kind;
    const char *read; /* the reader's replica, a dot and a number */
    const char *node; /* in a fetch and a chunk */
    bool in_frames;   /* in a fetch, what the reader wants; in a chunk, what the node sent */

    /* A fetch. */
    const char *attempt, *stream;
    const char *cursor; /* empty or NULL for none */
    int64_t tail;       /* -1 for all */
    bool follow;
    int64_t lifetime_ms;

    /* A chunk. */
    enum log_chunk_place place;
    struct bytes data;

    /* An acknowledgement. */
    enum log_reader_state reader_state;
};

void log_message_encode(const struct log_message *message, GString *out);
/* The message points into the bytes, and none of its texts is NULL. */
bool log_message_decode(struct bytes bytes, struct log_message *message);
