/* The real `berth keeper`, with the test as its agent. There is one in a test; all that is returned lasts as long. */
#pragma once

#include "agent/channel/channel.h"
#include "support/process.h"

extern struct process *bench_keeper;

/* `flags` may be NULL. The data directory is "data" in the test's folder. */
void bench_start(const char *const *flags);
/* As a new agent would, having heard nothing so far. Returns the keeper's version. */
int64_t bench_connect(struct message hello);
void bench_disconnect(void);
/* After the keeper has ended. */
void bench_restart(void);
/* Fails the test unless the keeper exits 0: a sanitizer's finding, or a leak, makes that fail. */
void bench_stop(void);

/* An order to run shell in a fresh directory, with $T for the test's folder and a long grace. */
struct task_spec *bench_spec(const char *attempt, const char *shell);
void bench_set_command(GPtrArray *command, const char *const *words);
void bench_send(struct message message);
/* Takes the order. */
void bench_launch(struct task_spec *spec);
/* Waits for the next word of the attempt's end. */
const struct task_status *bench_outcome(const char *attempt);
const struct task_status *bench_run(struct task_spec *spec);
/* Whether it has been named as held, or as ended, since the last greeting. */
bool bench_has_heard(enum message_kind kind, const char *attempt);
/* Both streams. */
const char *bench_logs(const char *attempt);
