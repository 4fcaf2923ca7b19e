/* All that it takes to run one attempt of a task. The server fills in what the job says, and sends that as a start
 * order. The agent adds what only the node knows, such as the account, and hands the spec to the keeper, which runs it.
 *
 * A new field is a member here, a row in task_spec.c, a line in api/routes/nodes/orders.c and the keeper's code that
 * acts on it. An older node would skip it in silence, so if that would be wrong it also needs a capability
 * (capability.h). */
#pragma once

#include "protocol/field.h"

#include <sys/types.h>

/* Owns all that it points to. The arrays are never NULL, and those of texts end with NULL. */
struct task_spec {
    char *attempt; /* its id */

    /* From the server, and no further than the agent. */
    char *task, *job, *user;
    uint32_t task_index, attempt_number;
    uint64_t gpus; /* a bit for each device */
    /* Of every kind, on the server alone. A node reads `cpu_millicores` and `memory_bytes` of it. */
    char *resources_json;

    /* From the server, for the keeper. */
    GPtrArray *command;
    char *script; /* in place of the command */
    GPtrArray *environment;
    char *cwd, *output;
    int64_t cpu_millicores, memory_bytes, time_limit_ms; /* 0: no limit */
    int kill_signal;
    int64_t kill_grace_ms;
    GPtrArray *health_command; /* empty: no check */
    int64_t health_interval_ms, health_failures;

    /* From the agent, for the keeper. */
    char *refusal;      /* if set, why this node cannot run it; only `attempt` need be set besides */
    bool lacks_account; /* the refusal is the job's fault, as its user has no account to run under */
    bool meets_outage;  /* the refusal cannot be the job's fault, on however many nodes it comes */
    bool changes_account;
    uid_t uid;
    gid_t gid;
    GArray *groups; /* of gid_t */
    int64_t log_cap_bytes;
};

extern const struct protocol_field TASK_SPEC_FIELDS[];

struct task_spec *task_spec_new(void);
void task_spec_free(struct task_spec *spec);

/* Leaves alone a variable that the spec has already. */
void task_spec_add_variable(struct task_spec *spec, const char *name, const char *value);
bool task_spec_has_program(const struct task_spec *spec);

void task_spec_encode(const struct task_spec *spec, GString *out);
/* NULL if it is damaged. */
struct task_spec *task_spec_decode(struct bytes bytes);

/* Whether an attempt's id can name a file. No other id goes further than the agent. */
bool task_spec_is_attempt_id(const char *text);
