/* An execution is one attempt while it is live on this node. It goes through five stages, each a module of this folder.
 *
 *     prepare   makes what the task needs, such as its directory, in a thread
 *     launch    starts its first process, the leader
 *     watch     takes its output, checks its limits and its health, and sees the leader end
 *     stop      signals its processes, and after their grace kills them
 *     collect   undoes the preparation, and records the status
 *
 * The stages work on one execution at a time, and change its state only by execution_enter(). The supervisor decides
 * which execution is next.
 *
 *                                       +-> STOPPING -+
 *     QUEUED --> PREPARING --> RUNNING -+-> DRAINING -+-> KILLED --> ENDED
 *        |           |                  +-------------+     ^
 *        +-----------+--------------------------------------+
 *
 * Every execution ends by way of KILLED, so the same code makes sure that nothing is left, whatever happened before. An
 * execution may be given several reasons to end, and the first is the one that counts. */
#pragma once

#include "agent/channel/gpu_use.h"
#include "agent/keeper/confinement/confinement.h"
#include "agent/keeper/data/record_table.h"
#include "agent/keeper/data/tmpdir_pool.h"
#include "agent/keeper/data/workdir_pool.h"
#include "agent/keeper/stages/child.h"
#include "agent/keeper/stages/scribe.h"
#include "base/heap.h"
#include "protocol/task_update.h"

#include <stdatomic.h>

#define EXECUTION_NEVER INT64_MAX

enum execution_state {
    EXECUTION_QUEUED,
    EXECUTION_PREPARING,
    EXECUTION_RUNNING,  /* until the time limit */
    EXECUTION_STOPPING, /* its processes have had the stop signal, and have their grace to end in */
    EXECUTION_DRAINING, /* the leader has ended by itself, and the others have a moment to empty their pipes */
    EXECUTION_KILLED,   /* its processes, if it has any, have had SIGKILL, and are waited for */
    EXECUTION_ENDED,
    EXECUTION_STATE_COUNT,
};

/* What all executions share. */
struct runtime {
    struct list executions; /* all but the ENDED, oldest first */
    /* From the pid of each child that the keeper has started and not yet reaped to its execution, or to NULL if it is
     * no task's. Every other child is an orphan. */
    GHashTable *children;
    struct thread_pool *threads;
    struct launcher *launcher;
    struct confiner *confiner;
    struct workdir_pool *workdirs;
    struct tmpdir_pool *tmpdirs;
    int prepared_fds[2]; /* a pipe, into which a thread writes the address of the execution that it has prepared */
    int output_fd;       /* an epoll whose events point to output pipes */
    bool is_data_dir_reachable; /* by every account */
    struct gpu_use gpu_use;
    int64_t gpu_use_at_ms;
};

/* All of an execution that the thread which prepares it may use. */
struct preparation {
    const struct runtime *runtime;
    const struct task_spec *spec; /* the thread may change its `environment`, which the loop leaves alone meanwhile */
    const struct confinement *confinement;
    atomic_bool is_cancelled;

    /* The results, which are the thread's alone while `has_thread`. */
    size_t step_count;   /* of those that were begun */
    struct error *error; /* owned; NULL unless a step has failed */
    char *directory;     /* NULL for a task with a `cwd` */
    char *link;          /* to that, if this attempt has made one (link.h) */
    char *tmpdir;        /* NULL for a task that needs none */
    char *script_path;
    int script_fd; /* open until the launch for an account that cannot reach the path, else -1 */
    char **arguments;
    struct image_view *view; /* NULL for a task without an image */
    bool leaves_files;       /* undoing it has kept something that the task made */
};

/* The keeper's end of the pipe behind stdout or stderr. */
struct output_pipe {
    struct execution *execution;
    int fd; /* -1 when closed */
};

/* A process that a user has started beside the task (beside.h). It is that user's stream's to free. */
struct beside {
    pid_t pid;                 /* 0 once it has been reaped */
    struct task_status status; /* then its exit code or its signal, and a message if it did not end by itself */
    char *program;
    bool is_step; /* it is the runner of a step's ranks */
};

struct execution {
    struct runtime *runtime;
    struct list runtime_link;
    struct attempt_record *record; /* NULL once ENDED */
    struct task_spec *spec;        /* owned */
    struct task_update *update;    /* owned; the last, or NULL. Its time limit is in `spec` too. */
    enum execution_state state;
    int64_t deadline_ms; /* of the state */
    struct task_status status;

    struct preparation preparation;
    bool has_thread; /* one that hangs may outlast PREPARING, and even KILLED */
    struct confinement confinement;

    pid_t leader; /* also the id of its group and its session; 0 if none was started */
    bool is_leader_alive;
    int64_t started_ms; /* when the leader was */
    GArray *sessions;   /* of pid_t: those that its processes are known to be in */
    bool has_orphans;   /* as of the last orphans_sweep() */
    struct output_pipe pipes[LOG_STREAM_COUNT];
    struct log_writer logs;
    struct scribe scribe;
    struct child_streams client_streams; /* for a task with `input`, from when its client attaches until its launch */
    GSList *beside;                      /* those that have not been reaped */

    struct {
        pid_t pid;      /* of the check that is running, or 0 */
        int64_t due_ms; /* when it runs out of time, or else when the next starts */
        int64_t failures;
        bool has_passed;
    } health;

    struct {
        int64_t due_ms; /* from the launch on */
        bool is_given;
    } warning;

    struct {
        int64_t percent_sum, count;
    } gpu_readings;

    struct {
        GString *text; /* or NULL */
        pid_t reader;  /* of the task's output file, or 0; then the pipe from it, and until when it is waited for */
        int fd;
        int64_t deadline_ms;
    } tail;

    /* The supervisor's. */
    struct list link;
    struct heap_link timer;
    int64_t due_ms;
    bool is_synced;   /* its record is on disk */
    bool is_followed; /* the agent waits for its next output */
};

/* Takes the spec. The execution is QUEUED. */
struct execution *execution_new(struct runtime *runtime, struct attempt_record *record, struct task_spec *spec);
/* For one that has ENDED, and has no thread. */
void execution_free(struct execution *execution);

void execution_enter(struct execution *execution, enum execution_state state, int64_t deadline_ms);

/* When one that has been launched reaches its time limit, or EXECUTION_NEVER. */
int64_t execution_limit_ends_ms(const struct execution *execution);
/* NULL if the pid is not of one. */
struct beside *execution_find_beside(const struct execution *execution, pid_t pid);

/* See agent/ranks/runner.h for what the signals mean. */
void execution_signal_steps(const struct execution *execution, int signal_number);

/* Says why it ends, unless that has been said. Takes `message`, which may be NULL. */
void execution_give_reason(struct execution *execution, enum end_reason reason, char *message);
