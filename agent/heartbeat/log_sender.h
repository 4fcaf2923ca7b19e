/* Sends tasks' logs to the server for those who read them.
 *
 * The server cannot call a node, so it lists each read in the answer to a heartbeat. That begins a transfer: a run of
 * chunks, posted one at a time, so that a slow reader slows only its own. The agent reads the files itself. It asks the
 * keeper to watch the attempt, to learn whether there are logs, when there is more, and when the attempt has ended. */
#pragma once

#include "agent/attempts/attempt_table.h"
#include "agent/channel/keeper_link.h"
#include "base/client/client.h"

struct log_sender;

/* Borrows `client`, `keeper` and `attempts`. */
struct log_sender *log_sender_new(struct client *client, struct keeper_link *keeper,
                                  const struct attempt_table *attempts, const char *node);
void log_sender_free(struct log_sender *sender);

/* Takes the reads in any heartbeat's answer, since each is listed only once. Those of an answer whose orders were not
 * obeyed may be for attempts that have yet to start, and then wait for one whose orders were. */
void log_sender_take_answer(struct log_sender *sender, const cJSON *answer, const char *server, bool was_obeyed);
/* Takes OUTPUT, and ignores the rest. */
void log_sender_take_message(struct log_sender *sender, const struct message *message);
/* For when there is a new keeper, which has not been asked anything. */
void log_sender_ask_again(struct log_sender *sender);

/* Sends what can be sent. Returns when it is next to be called, by the monotonic clock, or INT64_MAX. */
int64_t log_sender_advance(struct log_sender *sender, int64_t now_ms);
