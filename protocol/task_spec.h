/* All that it takes to run one attempt of a task. The server fills in what the job says, and sends that as a start
 * order. The agent adds what only the node knows, such as the account, and hands the spec to the keeper, which runs it.
 *
 * A new field is a member here, a row in task_spec.c, a line in api/routes/nodes/orders.c and the keeper's code that
 * acts on it. An older node would skip it in silence, so if that would be wrong it also needs a capability
 * (capability.h). */
#pragma once

#include "protocol/field.h"

#include <sys/types.h>

enum task_limit {
    TASK_LIMIT_OPEN_FILES,
    TASK_LIMIT_LOCKED_MEMORY,
    TASK_LIMIT_STACK,
    TASK_LIMIT_CORE,
    TASK_LIMIT_COUNT
};
enum { TASK_SPEC_NOT_GIVEN = -2 };

/* Owns all that it points to. The arrays are never NULL, and those of texts end with NULL. */
struct task_spec {
    char *attempt; /* its id */

    /* From the server, and no further than the agent. */
    char *task, *job, *user;
    uint32_t task_index, attempt_number;
    /* Of every kind, on the server alone. A node reads `cpu_millicores` and `memory_bytes` of it. */
    char *resources_json;
    char *image;        /* its reference */
    char *upload;       /* its digest */
    uint32_t mpi_slots; /* of each member of its gang, if it is to run mpirun; else 0 */
    bool wants_credential;

    /* From the server, for the keeper. */
    GPtrArray *command;
    char *script;    /* in place of the command */
    GPtrArray *args; /* to follow either */
    GPtrArray *environment;
    uint64_t gpus;             /* a bit for each device */
    bool holds_room;           /* its command only waits, for what is started beside it */
    char *link;                /* NULL, or a name for its fresh directory that is the same in all of its gang */
    bool inherits_runtime_dir; /* its XDG_RUNTIME_DIR is of the machine that submitted it */
    char *cwd, *output;
    char *error_output, *input_file; /* or NULL */
    bool truncates;                  /* its files of output */
    /* NULL unless other tasks may write to those files. It is the same for all of them, and they truncate only once. */
    char *output_group;
    char *input;                           /* NULL, or what a client is to give it: "pipe" or "terminal" */
    int64_t umask;                         /* or TASK_SPEC_NOT_GIVEN */
    int64_t soft_limits[TASK_LIMIT_COUNT]; /* each may be TASK_SPEC_NOT_GIVEN or UNITS_UNLIMITED */
    GPtrArray *mounts;                     /* see image_mount.h */
    int64_t cpu_millicores, memory_bytes, time_limit_ms; /* 0: no limit */
    int kill_signal;
    int64_t kill_grace_ms;
    int warn_signal; /* or 0 */
    int64_t warn_before_ms;
    bool warns_steps;
    GPtrArray *health_command; /* empty: no check */
    int64_t health_interval_ms, health_failures, health_start_period_ms;

    /* From the agent, for the keeper. */
    char *refusal;      /* if set, why this node cannot run it; only `attempt` need be set besides */
    bool is_jobs_fault; /* the refusal is for its job to mend: its user has no account, or its image is missing */
    bool meets_outage;  /* the refusal cannot be the job's fault, on however many nodes it comes */
    bool changes_account;
    uid_t uid;
    gid_t gid;
    GArray *groups; /* of gid_t */
    int64_t log_cap_bytes;
    char *upload_path;         /* the archive to unpack in its directory, from the data directory; or NULL */
    GPtrArray *denied_devices; /* the paths of those that it must not open, for a keeper that can deny them */

    /* From the agent, for the keeper, of a task in an image. */
    char *image_root;       /* the unpacked image, from the data directory; NULL for any other task */
    char *image_workdir;    /* the image's own working directory, or NULL */
    GPtrArray *node_mounts; /* such as its GPUs and their driver: like `mounts`, but with the keeper's rights */
    char *account_name;
    char *hostfile; /* of its gang, on the node; or NULL */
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
