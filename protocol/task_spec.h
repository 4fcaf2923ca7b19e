/* All that the keeper needs to run one attempt. The agent has settled the account and the environment. */
#pragma once

#include "base/codec.h"

#include <sys/types.h>

/* Owns all that it points to. The arrays are never NULL, and those of texts end with NULL. */
struct task_spec {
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

struct task_spec *task_spec_new(void);
void task_spec_free(struct task_spec *spec);

/* Leaves alone a variable that the order has already. */
void task_spec_add_variable(struct task_spec *spec, const char *name, const char *value);

void task_spec_encode(const struct task_spec *spec, GString *out);
/* NULL if it is damaged. */
struct task_spec *task_spec_decode(struct bytes bytes);

/* Whether an attempt's id can name a file. No other id goes further than the agent. */
bool task_spec_is_attempt_id(const char *text);
