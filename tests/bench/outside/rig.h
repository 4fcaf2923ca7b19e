/* Drives the real server from outside. The benchmarks are Criterion tests for the sake of the test support; they assert
 * that the work was done, and never how fast. */
#pragma once

#include <criterion/criterion.h>
#include <stdio.h>

#include "base/client/client.h"
#include "support/server.h"

enum { RIG_TIMEOUT_S = 900, RIG_ROUNDS = 3 };

struct rig {
    struct test_server *server;
    struct client *client;
};

/* Its nodes do not time out. `flags` may be NULL. */
struct rig rig_start(const char *const *flags);
void rig_stop(struct rig *rig);
struct client *rig_connect(const struct rig *rig);
struct process *rig_start_agent(const struct rig *rig, int cores);
/* With one more flag, which may be NULL. */
struct process *rig_start_agent_with(const struct rig *rig, int cores, const char *flag);

/* Over one connection. In `body`, which may be NULL, ' stands for ". Delete the answer. */
cJSON *rig_call(const struct rig *rig, const char *method, const char *path, const char *body);
void rig_send(const struct rig *rig, const char *method, const char *path, const char *body);
/* Submits, and waits until the job has succeeded. */
void rig_run(const struct rig *rig, const char *job);

/* Named node0, node1 and so on. */
void rig_add_nodes(const struct rig *rig, int count, const char *resources);
/* Jobs of 100 users, each with one task that needs GPUs. */
void rig_add_backlog(const struct rig *rig, int count);
int64_t rig_running(const struct rig *rig);

double rig_seconds(void);
/* Sorts the samples, and returns the one at that part of the way. */
double rig_quantile(double *samples, size_t count, double part);
/* Of the process and its threads. */
double rig_cpu_seconds(pid_t pid);
int64_t rig_resident_bytes(pid_t pid);
