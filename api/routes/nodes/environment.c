#include "api/routes/nodes/environment.h"

#include <string.h>

#include "api/fields/ports.h"
#include "base/text.h"
#include "base/units.h"
#include "protocol/gang_hosts.h"
#include "protocol/variables.h"

#define THREADS_VARIABLE "OMP_NUM_THREADS"

struct environment {
    GPtrArray *variables; /* NAME=VALUE */
    GHashTable *taken;    /* the same, by name; NULL for a job without variables, as Berth's own never collide */
    GString *given;       /* the value of BERTH_GIVEN */
};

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

/* Returns the NAME=VALUE, or NULL if the name has a value already. */
static const char *add(struct environment *env, const char *name, const char *value)
{
    if (env->taken && g_hash_table_contains(env->taken, name))
        return NULL;
    char *variable = g_malloc(strlen(name) + sizeof "=" + strlen(value));
    stpcpy(stpcpy(stpcpy(variable, name), "="), value);
    g_ptr_array_add(env->variables, variable);
    if (env->taken)
        g_hash_table_add(env->taken, variable);
    return variable;
}

/* For every variable that is Berth's doing, so that none travels on to a job which the task submits. */
static void put_text(struct environment *env, const char *name, const char *value)
{
    const char *variable = add(env, name, value);
    if (!variable || g_str_has_prefix(name, "BERTH_") || variable_is_local(name))
        return;
    if (env->given->len > 0)
        g_string_append_c(env->given, ' ');
    g_string_append(env->given, variable);
}

static void put_number(struct environment *env, const char *name, int64_t number)
{
    char text[UNITS_TEXT_SIZE];
    put_text(env, name, units_format_integer(number, text));
}

/* One for each whole GPU, and at least one. */
static int64_t processes_of(const struct attempt *attempt)
{
    return MAX(attempt->request->resources.amount[RESOURCE_GPU] / GPU_WHOLE, 1);
}

/* The whole ones, and at least one. */
static int64_t cores_of(const struct attempt *attempt)
{
    return MAX(attempt->request->resources.amount[RESOURCE_CPU] / 1000, 1);
}

int64_t environment_mpi_slots(const struct attempt *attempt)
{
    return attempt->request->resources.amount[RESOURCE_GPU] >= GPU_WHOLE ? processes_of(attempt) : cores_of(attempt);
}

static void put_identity(struct environment *env, const struct attempt *attempt)
{
    const struct job *job = attempt->task->job;
    char id[ID_TEXT_SIZE];
    put_text(env, "BERTH_JOB_ID", id_format(job->id, id));
    put_number(env, "BERTH_TASK_INDEX", attempt->task->index);
    put_number(env, "BERTH_JOB_NUMBER", (int64_t)job->number);
    put_number(env, "BERTH_TASK_NUMBER", (int64_t)job_task_number(job, attempt->task->index));
    put_number(env, "BERTH_TASK_COUNT", job->settings.count);
    put_number(env, "BERTH_ATTEMPT", attempt->number);
    put_text(env, "BERTH_NODE", attempt->node_name);
}

static void put_devices(struct environment *env, uint64_t devices)
{
    g_autoptr(GString) numbers = g_string_new(NULL);
    BITS_EACH(device, devices)
        g_string_append_printf(numbers, numbers->len ? ",%u" : "%u", (unsigned)device);
    put_text(env, "CUDA_VISIBLE_DEVICES", numbers->str);
    put_text(env, "CUDA_DEVICE_ORDER", "PCI_BUS_ID");
}

static void put_ports(struct environment *env, const struct attempt *attempt, const char *const *names)
{
    for (unsigned index = 0; index < attempt->port_count; index++) {
        g_autofree char *variable = ports_variable(names[index]);
        put_number(env, variable, attempt->ports[index]);
    }
}

static void put_gang(struct environment *env, const struct attempt *attempt, const struct gang_members *gang)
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

/* Those of PyTorch's env://. A task sees only its own GPUs, so it is always the first on its node. */
static void put_ranks(struct environment *env, const struct attempt *attempt)
{
    put_number(env, "RANK", attempt->task->index);
    put_number(env, "WORLD_SIZE", attempt->task->job->settings.count);
    put_number(env, "LOCAL_RANK", 0);
}

static void add_inherited(struct environment *env, struct task_spec *spec, const char **pairs, int64_t cores)
{
    for (const char **pair = pairs; pair && *pair; pair += 2) {
        const char *name = pair[0], *value = pair[1];
        /* To OpenMP an empty value means all of the node's cores, and a list the product of its numbers. */
        if (g_str_equal(name, THREADS_VARIABLE) && !g_ascii_string_to_signed(value, 10, 1, cores, NULL, NULL))
            put_number(env, name, cores);
        else if (!variable_is_local(name) && add(env, name, value))
            spec->inherits_runtime_dir |= g_str_equal(name, VARIABLE_RUNTIME_DIR);
    }
}

void environment_fill(struct task_spec *spec, const struct attempt *attempt, const struct job_details *details,
                      const struct gang_members *gang)
{
    bool has_own = details->env || details->inherited_env;
    g_autoptr(GHashTable) taken = has_own ? g_hash_table_new(hash_name, have_same_name) : NULL;
    g_autoptr(GString) given = g_string_new(NULL);
    struct environment *env = &(struct environment){spec->environment, taken, given};

    put_identity(env, attempt);
    put_devices(env, attempt->gpus);
    put_ports(env, attempt, details->ports);
    if (gang)
        put_gang(env, attempt, gang);

    for (const char **pair = details->env; pair && *pair; pair += 2)
        add(env, pair[0], pair[1]);

    /* Every rank of an MPI job would inherit its member's. */
    if (gang && !details->mpi)
        put_ranks(env, attempt);
    if (details->cwd)
        put_text(env, "PWD", details->cwd);

    int64_t processes = details->mpi ? environment_mpi_slots(attempt) : processes_of(attempt);
    int64_t threads = MAX(cores_of(attempt) / processes, 1);
    /* A caller's paths mean nothing in an image. */
    add_inherited(env, spec, details->image ? NULL : details->inherited_env,
                  details->mpi ? threads : cores_of(attempt));

    put_number(env, THREADS_VARIABLE, threads);
    put_text(env, "PYTHONUNBUFFERED", "1");
    add(env, VARIABLE_GIVEN, given->str);
}
