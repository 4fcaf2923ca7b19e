#include "api/request/revocation.h"

#include "api/request/request.h"
#include "base/clock.h"
#include "service/model/record/record.h"
#include "service/replica/replica.h"

#include <string.h>

/* Tokens expire by the wall clock, which may be set while a timer waits. */
enum { LONGEST_WAIT_MS = 60000 };

static void on_expiry(struct timer *timer)
{
    revocation_review(CONTAINER_OF(timer, struct api, revocation.expiry));
}

void revocation_init(struct revocation *revocation)
{
    *revocation = (struct revocation){.expiry.fire = on_expiry, .expiry_wall_ms = NEVER};
    list_init(&revocation->requests);
}

static void review_by(struct api *api, int64_t wall_ms)
{
    struct revocation *revocation = &api->revocation;
    if (wall_ms >= revocation->expiry_wall_ms)
        return;
    revocation->expiry_wall_ms = wall_ms;
    int64_t wait_ms = CLAMP(wall_ms - clock_wall_ms(), 1, LONGEST_WAIT_MS);
    timers_set(&api->timers, &revocation->expiry, clock_monotonic_ms() + wait_ms);
}

/* Without a model nothing can be checked, and the next load brings a review. */
void revocation_watch(struct api_request *request)
{
    struct api *api = request->api;
    const struct model *model = replica_model(api->replica);
    if (request->credentials.is_admin_token)
        return;
    list_append(&api->revocation.requests, &request->watched);
    if (!model)
        return;
    const struct token *token = auth_find(model, &request->credentials, NULL);
    if (!token || token->expires_at_ms)
        review_by(api, token ? token->expires_at_ms : 0);
}

void revocation_unwatch(struct api_request *request)
{
    list_remove(&request->watched);
}

/* Ending one request may end others, so all are picked before any is ended. */
void revocation_review(struct api *api)
{
    const struct model *model = replica_model(api->replica);
    api->revocation.expiry_wall_ms = NEVER;
    if (!model)
        return;
    struct list refused;
    list_init(&refused);
    LIST_EACH(struct api_request, request, &api->revocation.requests, watched) {
        const struct token *token = auth_find(model, &request->credentials, NULL);
        if (!token)
            list_append(&refused, &request->watched);
        else if (token->expires_at_ms)
            review_by(api, token->expires_at_ms);
    }
    while (!list_is_empty(&refused)) {
        struct api_request *request = CONTAINER_OF(refused.next, struct api_request, watched);
        revocation_unwatch(request);
        exchange_hang_up(request->exchange);
    }
}

void revocation_note_commit(struct api *api, const struct store_record *records, size_t count)
{
    const char *tokens = record_kind_name(RECORD_TOKEN);
    for (size_t i = 0; i < count; i++) {
        if (strcmp(records[i].kind, tokens) == 0) {
            revocation_review(api);
            return;
        }
    }
}
