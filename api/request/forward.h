/* A write on its way from the replica that it reached to the leader, and its answer on the way back.
 *
 * It travels as the request that the client made, with the hash of its token, so the leader judges it by its own routes
 * and its own tokens, whichever release sent it. */
#pragma once

#include "api/handler/auth.h"

/* Owns nothing. The members are those of struct call. */
struct forwarded_write {
    const char *method, *uri;
    struct credentials credentials;
    const char *idempotency_key;
    struct bytes body, supplement;
};

void forward_encode_write(const struct forwarded_write *write, GString *out);
void forward_encode_answer(unsigned status, struct bytes body, GString *out);

/* These point into `bytes`, and return false if those are damaged or of another format. */
bool forward_decode_write(struct bytes bytes, struct forwarded_write *write);
bool forward_decode_answer(struct bytes bytes, unsigned *status, struct bytes *body);
