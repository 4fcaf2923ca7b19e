#include "api/routes/nodes/environment.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "api/fields/ports.h"
#include "base/json/read.h"
#include "base/json/write.h"
#include "base/text.h"
#include "base/units.h"
#include "protocol/gang_hosts.h"

#define THREADS_VARIABLE "OMP_NUM_THREADS"

static void put_number(cJSON *env, const char *name, int64_t number)
{
    char text[UNITS_TEXT_SIZE];
    snprintf(text, sizeof text, "%" PRId64, number);
    json_put_copy(env, name, json_text(text));
}

/* One for each whole GPU, and at least one. */
static int64_t processes_of(const struct attempt *attempt)
{
    return MAX(attempt->request->resources.amount[RESOURCE_GPU] / GPU_WHOLE, 1);
}

static void put_devices(cJSON *env, uint64_t devices)
{
    g_autoptr(GString) numbers = g_string_new(NULL);
    BITS_EACH(device, devices)
        g_string_append_printf(numbers, numbers->len ? ",%u" : "%u", (unsigned)device);
    json_put(env, "CUDA_VISIBLE_DEVICES", json_text(numbers->str));
    json_put(env, "CUDA_DEVICE_ORDER", json_text("PCI_BUS_ID"));
}

static void put_ports(cJSON *env, const struct attempt *attempt, const char *const *names)
{
    for (unsigned index = 0; index < attempt->port_count; index++) {
        g_autofree char *variable = ports_variable(names[index]);
        put_number(env, variable, attempt->ports[index]);
    }
}

static void put_gang(cJSON *env, const struct attempt *attempt, const struct gang_members *gang)
{
    const struct job *job = attempt->task->job;
    const struct attempt *master = gang->master;
    if (gang->variable)
        json_put(env, GANG_HOSTS_VARIABLE, json_text(gang->variable));
    json_put(env, "MASTER_ADDR", json_text(gang_member_address(master)));
    json_put(env, "PET_MASTER_ADDR", json_text(gang_member_address(master)));
    put_number(env, "MASTER_PORT", master->gang_port);
    put_number(env, "PET_MASTER_PORT", master->gang_port);
    put_number(env, "PET_NNODES", job->settings.count);
    put_number(env, "PET_NODE_RANK", attempt->task->index);
    put_number(env, "PET_NPROC_PER_NODE", processes_of(attempt));
}

/* Each list adds what the variables before it lack. */
static void put_own(cJSON *env, const struct job_details *details)
{
    if (!details->env && !details->inherited_env)
        return;
    g_autoptr(GHashTable) taken = g_hash_table_new(text_hash, g_str_equal);
    JSON_EACH(variable, env)
        g_hash_table_add(taken, variable->string);
    const char **lists[] = {details->env, details->inherited_env};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        for (const char **pair = lists[list]; pair && *pair; pair += 2)
            if (g_hash_table_add(taken, (char *)pair[0]))
                json_put_copy(env, pair[0], json_text(pair[1]));
}

cJSON *environment_json(const struct attempt *attempt, const struct job_details *details,
                        const struct gang_members *gang)
{
    const struct job *job = attempt->task->job;
    char id[ID_TEXT_SIZE];
    cJSON *env = json_object();
    json_put(env, "BERTH_JOB_ID", json_text(id_format(job->id, id)));
    put_number(env, "BERTH_TASK_INDEX", attempt->task->index);
    put_number(env, "BERTH_TASK_COUNT", job->settings.count);
    put_number(env, "BERTH_ATTEMPT", attempt->number);
    json_put(env, "BERTH_NODE", json_text(attempt->node_name));
    put_devices(env, attempt->gpus);
    put_ports(env, attempt, details->ports);
    if (gang)
        put_gang(env, attempt, gang);
    put_own(env, details);
    int64_t cores = attempt->request->resources.amount[RESOURCE_CPU] / 1000;
    if (!cJSON_GetObjectItemCaseSensitive(env, THREADS_VARIABLE))
        put_number(env, THREADS_VARIABLE, MAX(cores / processes_of(attempt), 1));
    return env;
}
