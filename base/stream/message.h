/* The messages of a stream between a client and a task's node. docs/interactive.md has the protocol.
 *
 * A message is data or a control. Data is the number of a channel and then its next bytes, or none at its end. A
 * control is a JSON object. So the first byte tells which it is, whatever carries it. */
#pragma once

#include "base/codec.h"
#include "base/json/read.h"

#define STREAM_PROTOCOL "berth.v1"
/* The code of an error that means: the task may yet start, so ask again. */
#define STREAM_NOT_STARTED "not_started"

/* The first goes to the node, and the others come from it. */
enum stream_channel { STREAM_INPUT, STREAM_OUTPUT, STREAM_ERRORS, STREAM_CHANNELS };

enum {
    STREAM_DATA_MAX = 64 << 10,
    STREAM_MESSAGE_MAX = STREAM_DATA_MAX + 1,
    STREAM_WINDOW = 16, /* the messages of data that an end may have sent and not had acknowledged */
    /* A replica pings each of its sockets this often. Either side gives up on one that stays silent for longer. */
    STREAM_PING_S = 15,
    STREAM_SILENCE_S = 40,
    /* How long the ends wait for each other after the path between them has broken. */
    STREAM_OUTAGE_MS = 180000,
    STREAM_LONG_OUTAGE_MS = 86400000,
};

static inline bool stream_is_control(struct bytes message)
{
    return message.length > 0 && message.data[0] == '{';
}

/* {KEY: VALUE}, which takes the value. */
cJSON *stream_control(const char *key, cJSON *value);
cJSON *stream_control_of_error(const struct error *error);
/* Frees the control. */
GBytes *stream_control_print(cJSON *control);

struct bytes stream_bytes(GBytes *message);
