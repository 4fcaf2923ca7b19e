#include "agent/keeper/stages/use.h"

#include "base/json/write.h"

/* Older readings are of a driver that hangs, or of an agent that is away. */
enum { READING_LIFE_MS = 30000 };

void use_take_exit(struct execution *execution, const struct rusage *usage)
{
    int64_t us = (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * G_USEC_PER_SEC + usage->ru_utime.tv_usec +
                 usage->ru_stime.tv_usec;
    memory_sampler_count_reaped(&execution->confinement.memory, us / 1000);
}

void use_take_gpus(struct runtime *runtime, struct bytes encoded, int64_t now_ms)
{
    gpu_use_decode(encoded, &runtime->gpu_use);
    runtime->gpu_use_at_ms = now_ms;
    LIST_EACH(struct execution, execution, &runtime->executions, runtime_link) {
        uint64_t devices = execution->is_leader_alive ? execution->spec->gpus & runtime->gpu_use.known : 0;
        for (; devices; devices &= devices - 1) {
            execution->gpu_readings.percent_sum += runtime->gpu_use.devices[__builtin_ctzll(devices)].percent;
            execution->gpu_readings.count++;
        }
    }
}

/* In thousandths of a percent, for one that has readings. */
static int64_t mean_gpu_utilisation(const struct execution *execution)
{
    return execution->gpu_readings.percent_sum * 1000 / execution->gpu_readings.count;
}

static cJSON *describe_gpus(const struct execution *execution, int64_t now_ms)
{
    const struct runtime *runtime = execution->runtime;
    uint64_t known = now_ms - runtime->gpu_use_at_ms < READING_LIFE_MS ? runtime->gpu_use.known : 0;
    cJSON *gpus = json_array();
    for (uint64_t devices = execution->spec->gpus; devices; devices &= devices - 1) {
        int device = __builtin_ctzll(devices);
        const struct gpu_reading *reading = &runtime->gpu_use.devices[device];
        bool is_known = known >> device & 1, has_memory = is_known && reading->total_memory_bytes > 0;
        cJSON *gpu = json_append(gpus, json_object());
        json_put(gpu, "device", json_integer(device));
        json_put(gpu, "utilisation", is_known ? json_integer(reading->percent) : json_null());
        json_put(gpu, "memory", has_memory ? json_integer(reading->memory_bytes) : json_null());
        json_put(gpu, "total_memory", has_memory ? json_integer(reading->total_memory_bytes) : json_null());
    }
    return gpus;
}

cJSON *use_describe(struct execution *execution, int64_t now_ms)
{
    struct confinement *confinement = &execution->confinement;
    int64_t held_bytes = execution->is_leader_alive ? memory_sampler_read(&confinement->memory, execution->leader) : 0;
    int64_t peak_bytes = confinement->confiner->peak_memory_bytes(confinement);
    cJSON *use = json_object();
    json_put(use, "live", json_bool(true));
    json_put(use, "seconds", json_thousandths(now_ms - execution->started_ms));
    json_put(use, "cpu_seconds", json_thousandths(confinement->confiner->cpu_ms(confinement)));
    json_put(use, "gpu_utilisation",
             execution->gpu_readings.count ? json_thousandths(mean_gpu_utilisation(execution)) : json_null());
    json_put(use, "memory", json_integer(held_bytes));
    json_put(use, "peak_memory", json_integer(MAX(peak_bytes, held_bytes)));
    json_put(use, "gpus", describe_gpus(execution, now_ms));
    return use;
}

/* In a status 0 means that nothing was measured. */
void use_collect(struct execution *execution)
{
    const struct confinement *confinement = &execution->confinement;
    struct task_status *status = &execution->status;
    int64_t cpu_ms = confinement->confiner->cpu_ms(confinement);
    status->peak_memory_bytes = confinement->confiner->peak_memory_bytes(confinement);
    status->cpu_ms = MAX(cpu_ms, 1);
    if (execution->gpu_readings.count > 0)
        status->gpu_utilisation = (int32_t)MAX(mean_gpu_utilisation(execution), 1);
}
