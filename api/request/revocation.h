/* Ends held requests and open streams once their token is revoked or has expired. Every other request is checked
 * whenever its handler runs. */
#pragma once

#include "api/request/timers.h"
#include "base/list.h"
#include "storage/record.h"

struct api;
struct api_request;

struct revocation {
    struct list requests;
    struct timer expiry; /* no later than the first of their tokens expires */
    int64_t expiry_wall_ms;
};

void revocation_init(struct revocation *revocation);
/* For a request that has just been held, or has begun its stream. */
void revocation_watch(struct api_request *request);
/* Does nothing to a request that is not watched. */
void revocation_unwatch(struct api_request *request);

/* Checks every watched request's token. A held one is refused; a stream is ended as if its client had left. */
void revocation_review(struct api *api);
/* The same, if the commit has changed a token. */
void revocation_note_commit(struct api *api, const struct store_record *records, size_t count);
