/* The heartbeats: when to send one, to whom, and what to make of the answer.
 *
 * With nothing to report, a heartbeat waits at the server for orders; news sends another, which releases it. One that
 * carries outcomes is answered at once and is never superseded, so a busy node reports in batches and still gets
 * orders. Only the answer to the newest is obeyed. */
#pragma once

#include "agent/attempts/attempt_table.h"
#include "agent/heartbeat/identity.h"
#include "agent/heartbeat/log_sender.h"
#include "base/readiness.h"

/* All borrowed. */
struct heartbeat_sender_parts {
    struct client *client;
    const char *node;
    const cJSON *description; /* from machine_describe() */
    struct identity *identity;
    bool joins_any_cluster;
    struct attempt_table *attempts;
    struct log_sender *logs;
    struct readiness *readiness; /* may be NULL */
};

struct heartbeat_sender;

struct heartbeat_sender *heartbeat_sender_new(struct heartbeat_sender_parts parts);
void heartbeat_sender_free(struct heartbeat_sender *sender);

/* Takes the answers that have come. Fails if the server has refused the very first heartbeat for good. */
bool heartbeat_sender_take_answers(struct heartbeat_sender *sender, int64_t now_ms, struct error *error);
/* Sends one if it is time. Returns when it is next to be called, by the monotonic clock, or INT64_MAX. */
int64_t heartbeat_sender_advance(struct heartbeat_sender *sender, int64_t now_ms);
/* No answer that is on its way will be obeyed. */
void heartbeat_sender_supersede(struct heartbeat_sender *sender);
