/* Answers the server's reads of logs, each with a run of chunks that are posted one at a time. */
#pragma once

#include "agent/attempts/attempt_table.h"
#include "agent/channel/keeper_link.h"
#include "base/client/client.h"

struct uploads;

/* Borrows `client`, `keeper` and `holdings`. */
struct uploads *uploads_new(struct client *client, struct keeper_link *keeper, const struct holdings *holdings,
                            const char *node);
void uploads_free(struct uploads *uploads);

/* Takes the reads in any heartbeat's answer, since each is listed only once. Those of an answer whose orders were not
 * obeyed may be for attempts that have yet to start, and then wait for one whose orders were. */
void uploads_take_answer(struct uploads *uploads, const cJSON *answer, const char *server, bool was_obeyed);
/* Takes OUTPUT, and ignores the rest. */
void uploads_take_message(struct uploads *uploads, const struct message *message);
/* For when there is a new keeper, which has not been asked anything. */
void uploads_ask_again(struct uploads *uploads);

/* Sends what can be sent. Returns when it is next to be called, by the monotonic clock, or INT64_MAX. */
int64_t uploads_advance(struct uploads *uploads, int64_t now_ms);
