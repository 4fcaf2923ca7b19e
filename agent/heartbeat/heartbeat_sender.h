/* Sends the heartbeats, and hands out what their answers say.
 *
 * The server never calls a node, so a heartbeat is both the node's report and its way to ask for orders. When there is
 * nothing to report, the agent lets the server hold the answer until it has an order (a long poll). If something then
 * happens on the node, a second heartbeat supersedes the first, and the server answers that one at once. Only the
 * answer to the newest heartbeat is obeyed, since an older one was made without knowing the latest report.
 *
 * A heartbeat that carries outcomes is not held, and the next waits for its answer. So a busy node reports in batches,
 * and still gets orders. The node's description goes only with the first heartbeat, and after a failure or a change of
 * keeper or of the GPUs. */
#pragma once

#include "agent/attempts/attempt_table.h"
#include "agent/heartbeat/carriers.h"
#include "agent/heartbeat/identity.h"
#include "agent/heartbeat/log_sender.h"
#include "base/readiness.h"

/* All borrowed. */
struct heartbeat_sender_parts {
    struct client *client;
    const char *node;
    const cJSON *description; /* from machine_describe() */
    const struct gpus *gpus;
    const struct keeper_link *keeper;
    struct identity *identity;
    bool joins_any_cluster;
    struct attempt_table *attempts;
    struct images *images;
    struct log_sender *logs;
    struct carriers *carriers;
    struct readiness *readiness; /* may be NULL */
};

struct heartbeat_sender;

struct heartbeat_sender *heartbeat_sender_new(struct heartbeat_sender_parts parts);
void heartbeat_sender_free(struct heartbeat_sender *sender);

/* Takes the answers that have come. Fails if the server has refused the very first heartbeat for good. */
bool heartbeat_sender_take_answers(struct heartbeat_sender *sender, int64_t now_ms, struct error *error);
/* Sends one if it is time. Returns when it is next to be called, by the monotonic clock, or INT64_MAX. */
int64_t heartbeat_sender_advance(struct heartbeat_sender *sender, int64_t now_ms);
/* For when the keeper or the GPUs change. No answer that is on its way will be obeyed, and the node is described anew.
 */
void heartbeat_sender_restart(struct heartbeat_sender *sender);
