/* The attempts that the server must hear of. An attempt is in the table from its order until the server has its
 * outcome:
 *
 *     waiting   for its image or upload, its account, its credential, or word on its GPUs; the table has its spec
 *     live      the keeper has it, or has been told to start it
 *     ended     the keeper has given its outcome, which every heartbeat repeats until one is answered
 *
 * The table is only a copy. The keeper has the truth, and tells it anew to each agent. */
#pragma once

#include "agent/accounts/accounts.h"
#include "agent/attempts/uploads.h"
#include "agent/channel/keeper_link.h"
#include "agent/gpus/gpus.h"
#include "agent/images/images.h"
#include "base/client/client.h"

#include <cJSON.h>

struct attempt_table;

/* Borrows all that it is given but `client`, which tells tasks the way to the server. */
struct attempt_table *attempt_table_new(struct keeper_link *keeper, struct accounts *accounts, struct images *images,
                                        struct uploads *uploads, struct gpus *gpus, int64_t log_cap_bytes,
                                        const struct client_config *client);
void attempt_table_free(struct attempt_table *table);
/* For when the keeper is to tell it all again. */
void attempt_table_clear(struct attempt_table *table);
/* For when it has: lets go of the files and images of attempts that it does not know. */
void attempt_table_tidy(struct attempt_table *table);

/* Takes HOLDS and ENDED, and ignores the rest. */
void attempt_table_take_message(struct attempt_table *table, const struct message *message);
/* Adds `running`, `stopping`, `finished` and `updated` to a heartbeat, and any `pulling`, `digests` and `credentials`.
 */
void attempt_table_report(struct attempt_table *table, cJSON *heartbeat);
/* For the answer to the last report: lets go of the outcomes in it, and takes the orders. */
void attempt_table_take_answer(struct attempt_table *table, const cJSON *answer);
/* Passes on to the keeper the starts that wait no longer. Returns when it is next to be called, by the monotonic
 * clock, unless an answer comes or accounts_fd() is readable before. */
int64_t attempt_table_advance(struct attempt_table *table, int64_t now_ms);

/* Whether the attempt's start still waits, and so has not been passed on. */
bool attempt_table_is_waiting(const struct attempt_table *table, const char *attempt);
unsigned attempt_table_live_count(const struct attempt_table *table);
unsigned attempt_table_ended_count(const struct attempt_table *table);
/* Whether a start waits for the answer to the next report, which therefore must not be held. */
bool attempt_table_awaits_answer(const struct attempt_table *table);
/* Whether anything has changed since the last report. */
bool attempt_table_has_news(const struct attempt_table *table);
