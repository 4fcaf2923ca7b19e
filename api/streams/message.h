/* What replicas tell each other about a stream. */
#pragma once

#include "base/codec.h"

/* These numbers go between releases. */
enum leg_message_kind { LEG_NOTICE = 1, LEG_JOIN, LEG_DATA, LEG_ALIVE, LEG_CLOSE };

/* Owns nothing. */
struct leg_message {
    enum leg_message_kind kind;
    int64_t to, from;    /* the numbers of two legs, each on its own replica */
    int64_t sequence;    /* how many `from` had sent before, as the relay may lose any */
    const char *node;    /* of a notice and a join */
    int64_t lifetime_ms; /* of a notice */
    struct bytes body;   /* a notice's JSON, or a message of the stream */
};

void leg_message_encode(const struct leg_message *message, GString *out);
/* The message points into the bytes, and its `node` is not NULL. */
bool leg_message_decode(struct bytes bytes, struct leg_message *message);
