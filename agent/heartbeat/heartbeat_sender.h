/* The heartbeats: when to send one, to whom, and what to make of the answer.
 *
 * With nothing to report, a heartbeat waits at the server for orders; news sends another, which releases it. One that
 * carries outcomes is answered at once and is never overtaken, so a busy node reports in batches and still gets
 * orders. Only the answer to the newest is obeyed. */
#pragma once

#include "agent/attempts/attempt_table.h"
#include "agent/heartbeat/identity.h"
#include "agent/heartbeat/log_sender.h"
#include "base/readiness.h"

/* All borrowed. */
struct pulse_parts {
    struct client *client;
    const char *node;
    const cJSON *description; /* from machine_describe() */
    struct identity *identity;
    bool joins_any_cluster;
    struct holdings *holdings;
    struct uploads *uploads;
    struct readiness *readiness; /* may be NULL */
};

struct pulse;

struct pulse *pulse_new(struct pulse_parts parts);
void pulse_free(struct pulse *pulse);

/* Takes the answers that have come. Fails if the server has refused the very first heartbeat for good. */
bool pulse_take_answers(struct pulse *pulse, int64_t now_ms, struct error *error);
/* Sends one if it is time. Returns when it is next to be called, by the monotonic clock, or INT64_MAX. */
int64_t pulse_advance(struct pulse *pulse, int64_t now_ms);
/* No answer that is on its way will be obeyed. */
void pulse_overtake(struct pulse *pulse);
