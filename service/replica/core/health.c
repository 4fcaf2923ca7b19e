#include "service/replica/core/health.h"

#include <inttypes.h>

#include "base/log.h"

enum {
    PROMPT_MS = 250,
    /* With the tick that may pass before Redis is asked, this makes 2 s. */
    OVERDUE_MS = 1500,
    /* One outage may show itself by turns as several failures, ten times a second. */
    LOG_PAUSE_MS = 2000,
};

void health_step(struct store_health *health)
{
    if (health->waiting_since_ms)
        loop_clock_is_due(health->clock, health->waiting_since_ms + OVERDUE_MS);
}

void health_note_asked(struct store_health *health)
{
    if (!health->waiting_since_ms)
        health->waiting_since_ms = health->clock->now_ms;
}

void health_note_failure(struct store_health *health, const struct error *failure)
{
    health_note_asked(health);
    int64_t now_ms = health->clock->now_ms;
    guint hash = g_str_hash(failure->message);
    if (!health->failing || (hash != health->logged_hash && now_ms - health->logged_ms >= LOG_PAUSE_MS)) {
        log_warn("%s", failure->message);
        health->logged_hash = hash;
        health->logged_ms = now_ms;
    }
    health->failing = true;
    health->failure = *failure;
    health->failure.kind = ERROR_UNAVAILABLE;
    health->failure.field[0] = '\0';
}

void health_note_success(struct store_health *health, bool is_loading)
{
    if (health->failing)
        log_info("%s serves again", health->store_name);
    if (health_is_overdue(health) && !is_loading)
        health->recovered_ms = health->clock->now_ms;
    health->waiting_since_ms = 0;
    health->failing = false;
}

void health_note_stall(struct store_health *health, int64_t stall_ms)
{
    if (health->waiting_since_ms && !health->failing)
        health->waiting_since_ms += stall_ms;
}

static int64_t waited_ms(const struct store_health *health)
{
    return health->waiting_since_ms ? health->clock->now_ms - health->waiting_since_ms : 0;
}

bool health_is_prompt(const struct store_health *health)
{
    return !health->failing && waited_ms(health) < PROMPT_MS;
}

bool health_is_overdue(const struct store_health *health)
{
    return waited_ms(health) >= OVERDUE_MS;
}

bool health_is_down(const struct store_health *health)
{
    return health->failing && health_is_overdue(health);
}

bool health_explain(const struct store_health *health, bool is_loading, struct error *error)
{
    if (health->failing) {
        *error = health->failure;
        return false;
    }
    if (is_loading)
        return error_set(error, ERROR_UNAVAILABLE, "this replica is loading the state from %s", health->store_name);
    return error_set(error, ERROR_UNAVAILABLE, "%s has not answered for %" PRId64 " ms", health->store_name,
                     waited_ms(health));
}
