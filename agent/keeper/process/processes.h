/* Finds, measures and signals processes, through /proc. Any may end at any moment, and then reads as having nothing.
 * Lists of processes are GArrays of pid_t. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The children of this process's main thread, which is the one that inherits orphans. */
GArray *processes_own_children(void);
/* The process, then all that descend from it. */
GArray *processes_tree(pid_t root);
GArray *processes_all(void);
/* Adds a pid, or the id of a group or a session, unless the list has it. Returns whether it was new. */
bool processes_add(GArray *pids, pid_t pid);
bool processes_contain(const GArray *pids, pid_t pid);

/* Sends SIGKILL to the process and all that descend from it. */
void processes_kill_tree(pid_t root);
/* Sends SIGKILL to its group, which no fork can outrun, unless that is this process's own. */
void processes_kill_group_of(pid_t pid);
/* Sends the signal, then SIGCONT, once to each process of the tree of a session's leader, whatever its group or
 * session. Adds those sessions to `sessions`. */
void processes_signal_tree(pid_t leader, int signal_number, GArray *sessions);

/* For a child of this process. It is left to be reaped. */
bool process_has_exited(pid_t child);
/* Whether it has been forked, and has yet to run a program of its own. */
bool process_is_before_exec(pid_t pid);

/* The time that it has run, with that of the descendants which it has reaped. */
int64_t process_cpu_ms(pid_t pid);
/* Cheap, but counts mapped files, and counts a shared page in full. */
int64_t process_resident_bytes(pid_t pid);
/* Its share of the resident memory that the kernel could not simply drop. It costs a walk of the page tables. */
int64_t process_held_bytes(pid_t pid);

/* A mark tells one attempt from all others by variables that its processes inherit, whatever becomes of their parents
 * and sessions. NULL if there is none; free it. */
char *process_mark(pid_t pid);

/* Enough for a later keeper to find an attempt's processes, and no others, although pids are reused. */
struct process_trace {
    char *mark;            /* or NULL */
    const char *boot_id;   /* interned */
    pid_t pid;             /* of the first, or 0 before it is started */
    int64_t started_by_ms; /* since boot */
};

struct process_trace *process_trace_new(char **environment);
/* For a process that has just been started. */
void process_trace_set_pid(struct process_trace *trace, pid_t pid);
/* Whether the process that now has the trace's pid is the one that it was made for. */
bool process_trace_is_current(const struct process_trace *trace);
void process_trace_free(struct process_trace *trace);
