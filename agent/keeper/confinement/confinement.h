/* How an attempt's processes are held to their limits.
 *
 * A keeper has one confiner, which it chooses when it starts. With a cgroup v2 subtree the kernel enforces the limits
 * (cgroup.h). Without one, the keeper measures each attempt's memory now and then (sampling.h). The stages of an
 * attempt call the functions below, in this order, and do not know which confiner they have. */
#pragma once

#include "agent/keeper/confinement/memory_sampler.h"
#include "agent/keeper/confinement/oom.h"
#include "base/error.h"
#include "protocol/task_spec.h"

/* One attempt's. For an attempt that a former keeper left, kill() and destroy() need only the first two members. */
struct confinement {
    struct confiner *confiner;
    const char *attempt;
    const struct task_spec *spec;
    struct memory_sampler memory;
};

/* The first member of its implementation's own state. Free it with g_free(). */
struct confiner {
    bool can_deny_devices; /* whether create() honours the spec's `denied_devices` */
    /* Sets up the limits. It runs in a thread, and may be slow. */
    bool (*create)(const struct confinement *confinement, struct error *error);
    /* Puts the calling process under them, or sets errno. It runs between fork and exec, and may not allocate. */
    bool (*enter)(const struct confinement *confinement);
    /* Called at `memory.due_ms`, which it moves on. False if the processes are over their limit, and must be killed. */
    bool (*check)(struct confinement *confinement, pid_t leader, int64_t now_ms);
    /* For a first process that has failed: whether the kernel killed it for lack of memory, and whose lack. */
    enum oom_cause (*oom_cause)(const struct confinement *confinement, bool had_sigkill, int64_t now_ms);
    /* Kills what it can find. The keeper finds the rest as orphans. */
    void (*kill)(const struct confinement *confinement);
    int64_t (*peak_memory_bytes)(const struct confinement *confinement);
    /* The time that its processes have had, those that have ended included. */
    int64_t (*cpu_ms)(const struct confinement *confinement);
    /* Undoes create(), even one that failed, once no process is left. */
    void (*destroy)(const struct confinement *confinement);
};
