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
    list_init(&revocation->flights);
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
void revocation_watch(struct flight *flight)
{
    struct api *api = flight->api;
    const struct model *model = replica_model(api->replica);
    if (flight->credentials.is_admin_token)
        return;
    list_append(&api->revocation.flights, &flight->watched);
    if (!model)
        return;
    const struct token *token = auth_find(model, &flight->credentials, NULL);
    if (!token || token->expires_at_ms)
        review_by(api, token ? token->expires_at_ms : 0);
}

void revocation_unwatch(struct flight *flight)
{
    list_remove(&flight->watched);
}

/* Ending one flight may end others, so all are picked before any is ended. */
void revocation_review(struct api *api)
{
    const struct model *model = replica_model(api->replica);
    api->revocation.expiry_wall_ms = NEVER;
    if (!model)
        return;
    struct list refused;
    list_init(&refused);
    LIST_EACH(struct flight, flight, &api->revocation.flights, watched) {
        const struct token *token = auth_find(model, &flight->credentials, NULL);
        if (!token)
            list_append(&refused, &flight->watched);
        else if (token->expires_at_ms)
            review_by(api, token->expires_at_ms);
    }
    while (!list_is_empty(&refused)) {
        struct flight *flight = CONTAINER_OF(refused.next, struct flight, watched);
        revocation_unwatch(flight);
        exchange_hang_up(flight->exchange);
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
