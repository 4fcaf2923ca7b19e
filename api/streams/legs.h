/* A leg: one WebSocket of a stream, from its client or from its node. What it reads goes to its peer, the other leg,
 * which is on this replica or on another. Only the loop's own calls free a leg, never a message from its peer. */
#pragma once

#include "api/request/request.h"
#include "api/streams/message.h"

struct streams {
    struct api *api;
    int sockets;      /* an epoll set, whose events point to legs */
    GHashTable *legs; /* by number */
    int64_t last_number;
    struct timer sweep;
    GString *scratch;
};

enum leg_stage {
    LEG_CALLING, /* a client's, before its node has joined; the handshake is not answered */
    LEG_ASKING,  /* of a plain request, which has no WebSocket: its node has joined, and has yet to answer */
    LEG_OPEN,
    LEG_CLOSING, /* it has no peer, and sends what it has left */
};

struct leg {
    int64_t number;
    struct streams *streams;
    struct api_request *request;
    enum leg_stage stage;
    bool is_client;

    /* While it is calling. */
    char *node;
    GBytes *notice;
    unsigned notice_count;
    struct timer timer;

    /* Of a plain request. */
    void (*hear)(struct leg *leg, const struct leg_message *message);
    cJSON *reply; /* the node's `end` or `error`, once it has come */

    char *peer_replica;
    int64_t peer;
    int64_t sent, received; /* messages to and from the peer */

    struct websocket *websocket;
    int socket;
    bool awaits_room;
    unsigned silent_s, peer_silent_s, age_s; /* counted in sweeps, so that a stall of this replica blames nobody */
};

/* Takes the request over. The leg is LEG_CALLING. */
struct leg *leg_create(struct api_request *request, bool is_client);
/* Answers the handshake. */
void leg_open(struct leg *leg, const char *peer_replica, int64_t peer);
/* Each frees one that is calling or asking, and answers its request. */
void leg_refuse(struct leg *leg, const struct error *error);
void leg_reply(struct leg *leg, const cJSON *answer);
/* Frees any other, and tells its peer. */
void leg_end(struct leg *leg);

/* Sends to the peer, which if it is on this replica has it at once. */
void leg_tell(struct leg *leg, struct leg_message message);
/* Takes a message of data, of life or of closing. */
void legs_deliver(struct streams *streams, const char *from, const struct leg_message *message);
/* To the replica with the id `to`, or with NULL to all the others. */
void legs_relay(struct streams *streams, const char *to, const struct leg_message *message);
/* Tells the sender of a message that it has no peer. */
void legs_reject(struct streams *streams, const char *from, const struct leg_message *message);

/* Reads and writes as the epoll events allow, and may free the leg. Returns how many bytes it has read. */
size_t leg_run(struct leg *leg, uint32_t events);
/* Once a second: shows that the leg is alive, and ends it if its socket or its peer is not. */
void leg_sweep(struct leg *leg);
