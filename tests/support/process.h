/* Child processes. Each has its own session and a log of its stdout and stderr in the test's folder. When the test ends
 * they are stopped, newest first; if it crashes they are killed. Start them from the test's own thread. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* A list of words that ends with NULL, for `argv` and `env`. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Lasts as long as the test. */
struct process {
    pid_t pid;  /* 0 once it has ended and that was noticed */
    int status; /* then its exit code, or 128 plus its signal */
    const char *log_path;
    char **argv, **env;
};

/* `name` is for the log's file name. The child gets this process's environment, less proxies and BERTH_*, plus the
 * NAME=VALUE words of `env`, which may be NULL. */
struct process *process_start(const char *name, const char *const *argv, const char *const *env);
/* Starts one that has ended again, as before; its log goes on. */
void process_restart(struct process *process);

bool process_is_running(struct process *process);
void process_signal(struct process *process, int signal);
/* These three wait until it has ended, and return its status. */
int process_wait(struct process *process);
int process_kill(struct process *process);
/* SIGTERM, and SIGKILL if that is ignored for long. */
int process_stop(struct process *process);

/* All that it has printed so far. */
const char *process_log(const struct process *process);
bool process_printed(const struct process *process, const char *text);
