/* All that the keeper needs to run one attempt. The agent has settled the account and the environment. */
#pragma once

#include "base/codec.h"

#include <sys/types.h>

/* Owns all that it points to. The arrays are never NULL, and those of texts end with NULL. */
struct order {
    char *attempt;
    char *refusal;      /* if set, why this node cannot run it; nothing below need be */
    bool lacks_account; /* the refusal is the job's fault, as its user has no account to run under */
    bool meets_outage;  /* the refusal cannot be the job's fault, on however many nodes it comes */

    GPtrArray *command;
    char *script; /* in place of the command */
    GPtrArray *environment;
    char *cwd, *output;

    bool changes_account;
    uid_t uid;
    gid_t gid;
    GArray *groups; /* of gid_t */

    int64_t cpu_millicores, memory_bytes, time_limit_ms; /* 0: no limit */
    int64_t log_cap_bytes;
    int kill_signal;
    int64_t kill_grace_ms;

    GPtrArray *health_command; /* empty: no check */
    int64_t health_interval_ms, health_failures;
};

struct order *order_new(void);
void order_free(struct order *order);

/* Leaves alone a variable that the order has already. */
void order_add_variable(struct order *order, const char *name, const char *value);

void order_encode(const struct order *order, GString *out);
/* NULL if it is damaged. */
struct order *order_decode(struct bytes bytes);

/* Whether an attempt's id can name a file. No other id goes further than the agent. */
bool order_is_attempt_id(const char *text);
