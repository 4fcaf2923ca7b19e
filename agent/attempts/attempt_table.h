/* The attempts that the server must hear of: those that wait for their user's account to be looked up, those that the
 * keeper has or has been told to start, and those whose outcome no heartbeat has yet delivered. The keeper has the
 * truth, and tells it anew to each agent. */
#pragma once

#include "agent/accounts/accounts.h"
#include "agent/channel/keeper_link.h"

#include <cJSON.h>

struct holdings;

/* Borrows `keeper` and `accounts`. */
struct holdings *holdings_new(struct keeper_link *keeper, struct accounts *accounts, int64_t log_cap_bytes);
void holdings_free(struct holdings *holdings);
/* For when the keeper is to tell it all again. */
void holdings_clear(struct holdings *holdings);
/* For when it has: removes the files of attempts that it does not know. */
void holdings_tidy(struct holdings *holdings);

/* Takes HOLDS and ENDED, and ignores the rest. */
void holdings_take_message(struct holdings *holdings, const struct message *message);
/* Adds `running`, `stopping` and `finished` to a heartbeat. */
void holdings_report(struct holdings *holdings, cJSON *heartbeat);
/* For the answer to the last report: lets go of the outcomes in it, and takes the orders. */
void holdings_take_answer(struct holdings *holdings, const cJSON *answer);
/* Passes on to the keeper the starts whose account is known. Returns when it is next to be called, by the monotonic
 * clock, unless an answer comes or accounts_fd() is readable before. */
int64_t holdings_advance(struct holdings *holdings, int64_t now_ms);

/* Whether the attempt's start waits for its account, and so has not been passed on. */
bool holdings_is_waiting(const struct holdings *holdings, const char *attempt);
unsigned holdings_live_count(const struct holdings *holdings);
unsigned holdings_ended_count(const struct holdings *holdings);
/* Whether anything has changed since the last report. */
bool holdings_have_news(const struct holdings *holdings);
