/* Whether Redis serves.
 *
 * In every role the replica asks Redis something at least once a tick: it loads, reads the head of the log, or commits.
 * Health is judged by how long it has been waiting for one of these to succeed:
 *
 *     prompt    less than 250 ms, and the last try did not fail
 *     overdue   1.5 s or more: the replica is unready, but requests still wait, as Redis may only be slow
 *     down      overdue, and the last try failed: requests are refused */
#pragma once

#include <glib.h>

#include "base/error.h"
#include "service/replica/core/loop_clock.h"

struct store_health {
    struct loop_clock *clock;
    const char *store_name;

    int64_t waiting_since_ms; /* or 0 */
    int64_t recovered_ms;     /* when the last outage ended; or 0 */
    bool failing;
    struct error failure; /* the latest, while `failing` */
    guint logged_hash;    /* of the last failure that was logged */
    int64_t logged_ms;
};

/* Arranges a step for the moment at which Redis would become overdue. */
void health_step(struct store_health *health);

void health_note_asked(struct store_health *health);
void health_note_failure(struct store_health *health, const struct error *failure);
/* A load may take long on a healthy Redis, so its end is not the end of an outage. */
void health_note_success(struct store_health *health, bool is_loading);
/* This process did not run for so long, which is not to be held against Redis. */
void health_note_stall(struct store_health *health, int64_t stall_ms);

bool health_is_prompt(const struct store_health *health);
bool health_is_overdue(const struct store_health *health);
bool health_is_down(const struct store_health *health);
/* The 503 for a store that fails, is slow or is being loaded. Returns false. */
bool health_explain(const struct store_health *health, bool is_loading, struct error *error);
