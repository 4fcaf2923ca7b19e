/* The attempts that the server must hear of: those that the keeper has, or has been told to start, and those whose
 * outcome no heartbeat has yet delivered. The keeper has the truth, and tells it anew to each agent. */
#pragma once

#include "agent/accounts.h"
#include "agent/keeper_link.h"

#include <cJSON.h>

struct holdings;

/* Borrows `keeper` and `accounts`. */
struct holdings *holdings_new(struct keeper_link *keeper, struct accounts *accounts, int64_t log_cap_bytes);
void holdings_free(struct holdings *holdings);
/* For when the keeper is to tell it all again. */
void holdings_clear(struct holdings *holdings);

/* Takes HOLDS and ENDED, and ignores the rest. */
void holdings_take_message(struct holdings *holdings, const struct message *message);
/* Adds `running`, `stopping` and `finished` to a heartbeat. */
void holdings_report(struct holdings *holdings, cJSON *heartbeat);
/* For the answer to the last report: lets go of the outcomes in it, and passes the orders on to the keeper. */
void holdings_take_answer(struct holdings *holdings, const cJSON *answer);

unsigned holdings_live_count(const struct holdings *holdings);
unsigned holdings_ended_count(const struct holdings *holdings);
/* Whether anything has changed since the last report. */
bool holdings_have_news(const struct holdings *holdings);
