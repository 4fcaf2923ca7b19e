#include "api/routes/nodes/environment.h"

#include <string.h>

#include "api/fields/ports.h"
#include "base/text.h"
#include "base/units.h"
#include "protocol/gang_hosts.h"

#define THREADS_VARIABLE "OMP_NUM_THREADS"

static void put_text(GPtrArray *env, const char *name, const char *value)
{
    char *variable = g_malloc(strlen(name) + sizeof "=" + strlen(value));
    stpcpy(stpcpy(stpcpy(variable, name), "="), value);
    g_ptr_array_add(env, variable);
}

static void put_number(GPtrArray *env, const char *name, int64_t number)
{
    char text[UNITS_TEXT_SIZE];
    put_text(env, name, units_format_integer(number, text));
}

/* One for each whole GPU, and at least one. */
static int64_t processes_of(const struct attempt *attempt)
{
    return MAX(attempt->request->resources.amount[RESOURCE_GPU] / GPU_WHOLE, 1);
}

static void put_devices(GPtrArray *env, uint64_t devices)
{
    g_autoptr(GString) numbers = g_string_new(NULL);
    BITS_EACH(device, devices)
        g_string_append_printf(numbers, numbers->len ? ",%u" : "%u", (unsigned)device);
    put_text(env, "CUDA_VISIBLE_DEVICES", numbers->str);
    put_text(env, "CUDA_DEVICE_ORDER", "PCI_BUS_ID");
}

static void put_ports(GPtrArray *env, const struct attempt *attempt, const char *const *names)
{
    for (unsigned index = 0; index < attempt->port_count; index++) {
        g_autofree char *variable = ports_variable(names[index]);
        put_number(env, variable, attempt->ports[index]);
    }
}

static void put_gang(GPtrArray *env, const struct attempt *attempt, const struct gang_members *gang)
{
    const struct job *job = attempt->task->job;
    const struct attempt *master = gang->master;
    if (gang->variable)
        put_text(env, GANG_HOSTS_VARIABLE, gang->variable);
    put_text(env, "MASTER_ADDR", gang_member_address(master));
    put_text(env, "PET_MASTER_ADDR", gang_member_address(master));
    put_number(env, "MASTER_PORT", master->gang_port);
    put_number(env, "PET_MASTER_PORT", master->gang_port);
    put_number(env, "PET_NNODES", job->settings.count);
    put_number(env, "PET_NODE_RANK", attempt->task->index);
    put_number(env, "PET_NPROC_PER_NODE", processes_of(attempt));
}

/* These two take a name, or a NAME=VALUE for its name. */
static guint hash_name(gconstpointer variable)
{
    return text_hash_bytes(variable, strcspn(variable, "="));
}

static gboolean have_same_name(gconstpointer one, gconstpointer other)
{
    size_t length = strcspn(one, "=");
    return length == strcspn(other, "=") && memcmp(one, other, length) == 0;
}

/* Each list adds what the variables before it lack. */
static void put_own(GPtrArray *env, const struct job_details *details)
{
    if (!details->env && !details->inherited_env)
        return;
    g_autoptr(GHashTable) taken = g_hash_table_new(hash_name, have_same_name);
    for (unsigned index = 0; index < env->len; index++)
        g_hash_table_add(taken, env->pdata[index]);
    const char **lists[] = {details->env, details->inherited_env};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        for (const char **pair = lists[list]; pair && *pair; pair += 2)
            if (g_hash_table_add(taken, (char *)pair[0]))
                put_text(env, pair[0], pair[1]);
}

void environment_fill(GPtrArray *env, const struct attempt *attempt, const struct job_details *details,
                      const struct gang_members *gang)
{
    const struct job *job = attempt->task->job;
    char id[ID_TEXT_SIZE];
    put_text(env, "BERTH_JOB_ID", id_format(job->id, id));
    put_number(env, "BERTH_TASK_INDEX", attempt->task->index);
    put_number(env, "BERTH_TASK_COUNT", job->settings.count);
    put_number(env, "BERTH_ATTEMPT", attempt->number);
    put_text(env, "BERTH_NODE", attempt->node_name);
    put_devices(env, attempt->gpus);
    put_ports(env, attempt, details->ports);
    if (gang)
        put_gang(env, attempt, gang);
    put_own(env, details);
    int64_t cores = attempt->request->resources.amount[RESOURCE_CPU] / 1000;
    if (!g_environ_getenv((char **)env->pdata, THREADS_VARIABLE))
        put_number(env, THREADS_VARIABLE, MAX(cores / processes_of(attempt), 1));
}
