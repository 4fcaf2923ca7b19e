/* The parts of the fault test: a cluster, the work that it is given, and the faults that it suffers. */
#pragma once

#include "integration/replica/common.h"
#include "support/proxy.h"

enum { REPLICAS = 3, AGENTS = 3, AGENT_CORES = 4 };

struct trial {
    GRand *fault_chance, *work_chance; /* apart, so that the faults depend on the seed alone */
    struct redis *redis;
    struct proxy *proxies[REPLICAS]; /* each replica reaches Redis through its own */
    struct test_server *replicas[REPLICAS];
    struct process *agents[AGENTS];

    const char *runs_path;  /* where the tasks write when they start and end */
    GPtrArray *submissions; /* of struct submission */
    guint audited;          /* of those */
    int64_t submit_at_ms;
    struct {
        unsigned acknowledged, unanswered, attempts, lost_attempts, cuts;
    } totals;
};

/* Sends new work when it is time, and takes in the answers. */
void workload_step(struct trial *trial, bool adds_work);
bool workload_is_answered(const struct trial *trial);
/* With no fault left, and every job ended: checks what the server says against what was acknowledged and what ran. */
void workload_audit(struct trial *trial, const struct test_server *server);
/* Everything that a replica says of the cluster, in which replicas must agree. Free it. */
char *workload_view(const struct trial *trial, const struct test_server *server);
