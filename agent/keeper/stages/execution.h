/* One live attempt on this node: its processes, its output and its limits.
 *
 *     QUEUED -> RUNNING -> GRACE or DRAINING -> KILLED
 *        |         |______________________________^
 *        |________________________________________^
 *
 * In GRACE each of its processes has had the stop signal. In DRAINING its first process has ended by itself, and the
 * others have a moment to pass on what is in their pipes. Either lasts until its deadline, or until no process is left.
 * In KILLED all of it has had SIGKILL, or it never started; it is over when nothing of it is left. The first reason
 * that it is given is the one that it ends for. */
#pragma once

#include "agent/keeper/confinement/memory_sampler.h"
#include "agent/keeper/confinement/oom.h"
#include "agent/keeper/data/attempt_table.h"
#include "agent/keeper/data/workdir_pool.h"
#include "agent/keeper/stages/child.h"
#include "agent/logs/writer.h"
#include "base/heap.h"

#include <sys/resource.h>

#define EXECUTION_NEVER INT64_MAX

enum phase { PHASE_QUEUED, PHASE_RUNNING, PHASE_GRACE, PHASE_DRAINING, PHASE_KILLED };

/* What all executions share. */
struct host {
    struct launcher *launcher;
    struct workdir_pool *directories;
    struct oom_kills *oom_kills;
    char *cgroup;      /* the delegated subtree, or NULL */
    int outlets_fd;    /* an epoll whose events point to outlets */
    bool is_reachable; /* whether every account can enter the data directory */
};

/* The keeper's end of the pipe behind stdout or stderr. */
struct outlet {
    struct execution *execution;
    int fd; /* -1 when closed */
};

struct execution {
    const struct host *host;
    struct attempt_record *record;
    struct task_spec *spec;
    enum phase phase;
    int64_t deadline_ms; /* of the phase: the time limit, or the end of the grace, the drain or the wait for strays */
    struct task_status outcome;

    pid_t pid; /* of the first process, and so of the group and the session; 0 if none was started */
    bool is_leader_alive;
    GArray *sessions; /* of pid_t: those that its processes are known to be in */
    bool has_strays;  /* as of the last strays_sweep() */
    char *directory, *script;
    char **arguments;
    struct outlet outlets[LOG_STREAM_COUNT];
    struct log_writer logs;
    struct memory_sampler sampler;

    struct {
        pid_t pid;      /* of the check that is running, or 0 */
        int64_t due_ms; /* when it runs out of time, or else when the next starts */
        int64_t failures;
    } health;

    /* The supervisor's. */
    struct list link;
    struct heap_link timer;
    int64_t due_ms;
    bool is_watched;
};

/* Takes the order. */
struct execution *execution_new(const struct host *host, struct attempt_record *record, struct task_spec *spec);
/* Leaves it RUNNING, or else KILLED as launch_failed. */
void execution_launch(struct execution *execution, int64_t now_ms);
/* Starts another process like the first, with its output dropped. Returns its pid, or -1. */
pid_t execution_launch_beside(struct execution *execution, char **arguments, struct error *error);

/* Each takes `message`, which may be NULL. A later stop can shorten the grace, never lengthen it. */
void execution_stop(struct execution *execution, enum end_reason reason, char *message, int64_t grace_ms,
                    int64_t now_ms);
void execution_kill(struct execution *execution, enum end_reason reason, char *message, int64_t now_ms);

/* Ends one that has not been launched: as the node's failure, or as the task's own if it lacks an account. */
void execution_refuse(struct execution *execution, const char *message, int64_t now_ms);
void execution_take_launch_failure(struct execution *execution, const struct launch_failure *failure);
/* Its first process has been reaped. */
void execution_take_exit(struct execution *execution, int status, const struct rusage *usage, int64_t now_ms);
/* Whether its first process has ended, reaped or not. */
bool execution_has_lost_leader(const struct execution *execution);
/* Moves one read's worth into the logs. Returns whether there was any. */
bool execution_take_output(struct outlet *outlet);

/* When execution_tick() next has something to do, health checks aside. */
int64_t execution_due_ms(const struct execution *execution);
void execution_tick(struct execution *execution, int64_t now_ms);

/* For one that is over: collects the last output, tidies up, frees it and returns the outcome. */
struct task_status execution_finish(struct execution *execution);
