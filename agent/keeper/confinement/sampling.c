#include "agent/keeper/confinement/sampling.h"

#include "base/list.h"

struct sampling_confiner {
    struct confiner confiner;
    struct oom_kills oom_kills;
};

static struct oom_kills *oom_kills_of(const struct confinement *confinement)
{
    return &CONTAINER_OF(confinement->confiner, struct sampling_confiner, confiner)->oom_kills;
}

static bool create(G_GNUC_UNUSED const struct confinement *confinement, G_GNUC_UNUSED struct error *error)
{
    return true;
}

static bool enter(G_GNUC_UNUSED const struct confinement *confinement)
{
    return true;
}

static bool check(struct confinement *confinement, pid_t leader, int64_t now_ms)
{
    oom_kills_follow(oom_kills_of(confinement), now_ms);
    return memory_sampler_sample(&confinement->memory, leader, confinement->spec->memory_bytes);
}

/* The kernel names no victim, so a SIGKILL is put down to an OOM kill if the kernel has just counted one. */
static enum oom_cause oom_cause(const struct confinement *confinement, bool had_sigkill, int64_t now_ms)
{
    if (!had_sigkill || !oom_kills_are_recent(oom_kills_of(confinement), now_ms))
        return OOM_NONE;
    int64_t limit_bytes = confinement->spec->memory_bytes;
    return limit_bytes > 0 && confinement->memory.peak_bytes > limit_bytes ? OOM_OWN_LIMIT : OOM_NODE;
}

static int64_t peak_memory_bytes(const struct confinement *confinement)
{
    return confinement->memory.peak_bytes;
}

static int64_t cpu_ms(const struct confinement *confinement)
{
    return confinement->memory.cpu_ms;
}

static void do_nothing(G_GNUC_UNUSED const struct confinement *confinement)
{
}

struct confiner *sampling_confiner_new(void)
{
    struct sampling_confiner *sampling = g_new(struct sampling_confiner, 1);
    sampling->confiner = (struct confiner){
        .create = create,
        .enter = enter,
        .check = check,
        .oom_cause = oom_cause,
        .kill = do_nothing,
        .peak_memory_bytes = peak_memory_bytes,
        .cpu_ms = cpu_ms,
        .destroy = do_nothing,
    };
    sampling->oom_kills = oom_kills_start(OOM_KILLS_PATH);
    return &sampling->confiner;
}
