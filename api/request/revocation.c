#include "api/request/revocation.h"

#include "base/clock.h"
#include "service/model/record/record.h"
#include "service/replica/replica.h"

#include <string.h>

/* Tokens expire by the wall clock, which may be set while a timer waits. */
enum { LONGEST_WAIT_MS = 60000 };

static void on_expiry(struct timer *timer)
{
    revocation_check(CONTAINER_OF(timer, struct revocation, expiry));
}

void revocation_init(struct revocation *revocation, const struct replica *replica, struct timers *timers)
{
    *revocation = (struct revocation){replica, timers, .expiry.fire = on_expiry, .expiry_wall_ms = NEVER};
    list_init(&revocation->watches);
    list_init(&revocation->task_watches);
}

static void check_by(struct revocation *revocation, int64_t wall_ms)
{
    if (wall_ms >= revocation->expiry_wall_ms)
        return;
    revocation->expiry_wall_ms = wall_ms;
    int64_t wait_ms = CLAMP(wall_ms - clock_wall_ms(), 1, LONGEST_WAIT_MS);
    timers_set(revocation->timers, &revocation->expiry, clock_monotonic_ms() + wait_ms);
}

/* Without a model nothing can be checked, and the next load brings a check. */
void revocation_watch(struct revocation *revocation, struct revocation_watch *watch)
{
    const struct model *model = replica_model(revocation->replica);
    if (watch->credentials->is_admin_token)
        return;
    list_append(&revocation->watches, &watch->link);
    if (!model)
        return;
    const struct token *token = auth_find(model, watch->credentials, NULL);
    if (token && token->job)
        list_append(&revocation->task_watches, &watch->link);
    if (!token || token->expires_at_ms)
        check_by(revocation, token ? token->expires_at_ms : 0);
}

void revocation_unwatch(struct revocation_watch *watch)
{
    list_remove(&watch->link);
}

/* Ending one request may end others, so all are picked before any is ended. */
static void check(struct revocation *revocation, struct list *watches)
{
    const struct model *model = replica_model(revocation->replica);
    if (!model)
        return;
    struct list refused;
    list_init(&refused);
    LIST_EACH(struct revocation_watch, watch, watches, link) {
        const struct token *token = auth_find(model, watch->credentials, NULL);
        if (!token)
            list_append(&refused, &watch->link);
        else if (token->job && watches != &revocation->task_watches)
            list_append(&revocation->task_watches, &watch->link);
        else if (token->expires_at_ms)
            check_by(revocation, token->expires_at_ms);
    }
    while (!list_is_empty(&refused)) {
        struct revocation_watch *watch = CONTAINER_OF(refused.next, struct revocation_watch, link);
        revocation_unwatch(watch);
        exchange_hang_up(watch->exchange);
    }
}

void revocation_check(struct revocation *revocation)
{
    revocation->expiry_wall_ms = NEVER;
    check(revocation, &revocation->watches);
    check(revocation, &revocation->task_watches);
}

/* Only a task's token has a dash in its id. */
void revocation_note_commit(struct revocation *revocation, const struct store_record *records, size_t count)
{
    const char *tokens = record_kind_name(RECORD_TOKEN);
    bool has_task_token = false;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(records[i].kind, tokens) != 0)
            continue;
        if (!memchr(records[i].key.data, '-', records[i].key.length)) {
            revocation_check(revocation);
            return;
        }
        has_task_token = true;
    }
    if (has_task_token)
        check(revocation, &revocation->task_watches);
}
