#include "cli/slurm/variables.h"

#include "base/units.h"
#include "cli/slurm/allocation.h"
#include "cli/slurm/hostlist.h"
#include "protocol/variables.h"
#include "service/model/job/indices.h"

#include <inttypes.h>
#include <string.h>

/* Each is set if the job keeps that option. */
static const char *const OF_OPTIONS[][2] = {
    {"account", "SLURM_JOB_ACCOUNT"},
    {"qos", "SLURM_JOB_QOS"},
    {"dependency", "SLURM_JOB_DEPENDENCY"},
    {"constraint", "SLURM_JOB_CONSTRAINTS"},
    {"ntasks", "SLURM_NTASKS"},
    {"ntasks", "SLURM_NPROCS"},
    {"ntasks-per-node", "SLURM_NTASKS_PER_NODE"},
    {"ntasks-per-gpu", "SLURM_NTASKS_PER_GPU"},
    {"ntasks-per-core", "SLURM_NTASKS_PER_CORE"},
    {"ntasks-per-socket", "SLURM_NTASKS_PER_SOCKET"},
    {"threads-per-core", "SLURM_THREADS_PER_CORE"},
    {"cpus-per-task", "SLURM_CPUS_PER_TASK"},
    {"cpus-per-gpu", "SLURM_CPUS_PER_GPU"},
    {"mem-per-cpu", "SLURM_MEM_PER_CPU"},
    {"mem-per-gpu", "SLURM_MEM_PER_GPU"},
    {"gpus", "SLURM_GPUS"},
    {"gpus-per-node", "SLURM_GPUS_PER_NODE"},
    {"gpus-per-task", "SLURM_GPUS_PER_TASK"},
    {"gpu-bind", "SLURM_GPU_BIND"},
    {"distribution", "SLURM_DISTRIBUTION"},
    {"hint", "SLURM_HINT"},
};

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !g_str_has_prefix(text, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

bool variables_describe_job(const char *name)
{
    static const char *const prefixes[] = {"ARRAY_",
                                           "CLUSTER_NAME",
                                           "CPUS_",
                                           "CPU_BIND_",
                                           "DISTRIBUTION",
                                           "EXPORT_ENV",
                                           "GPUS",
                                           "GPU_BIND",
                                           "GTIDS",
                                           "HINT",
                                           "JOB_",
                                           "JOBID",
                                           "LAUNCH_NODE_",
                                           "LOCALID",
                                           "MEM_PER_",
                                           "NNODES",
                                           "NODE",
                                           "NPROCS",
                                           "NTASKS",
                                           "OPEN_MODE",
                                           "OVERCOMMIT",
                                           "PRIO_",
                                           "PROCID",
                                           "PTY_",
                                           "RESTART_",
                                           "SCRIPT_PATH",
                                           "SRUN_COMM_",
                                           "STEP",
                                           "SUBMIT_",
                                           "TASKS_",
                                           "TASK_PID",
                                           "THREADS_PER_",
                                           "TOPOLOGY_",
                                           "TRES_",
                                           "UMASK",
                                           "WORKING_CLUSTER",
                                           NULL};
    if (g_str_has_prefix(name, "SLURM_"))
        return starts_with_any(name + strlen("SLURM_"), prefixes);
    return g_str_has_prefix(name, "SLURMD_");
}

static void set_text(char ***variables, const char *name, const char *value)
{
    if (value)
        *variables = g_environ_setenv(*variables, name, value, TRUE);
}

static void set_number(char ***variables, const char *name, int64_t number)
{
    char text[UNITS_TEXT_SIZE];
    set_text(variables, name, units_format_integer(number, text));
}

char *variables_fold_counts(const int64_t *counts, size_t length)
{
    GString *text = g_string_new(NULL);
    for (size_t first = 0, end = 0; first < length; first = end) {
        while (end < length && counts[end] == counts[first])
            end++;
        g_string_append_printf(text, "%s%" PRId64, first > 0 ? "," : "", counts[first]);
        if (end - first > 1)
            g_string_append_printf(text, "(x%zu)", end - first);
    }
    return g_string_free(text, FALSE);
}

/* A job that did not count its tasks has room for as many as its CPUs allow, which is what mpirun then starts. */
static void set_counts(char ***variables, const cJSON *job, const struct allocation *allocation)
{
    size_t length = (size_t)allocation->nodes;
    g_autofree int64_t *tasks = g_new(int64_t, length), *cpus = g_new(int64_t, length);
    bool is_counted = allocation_option(job, "ntasks");
    for (size_t node = 0; node < length; node++) {
        cpus[node] = allocation->cpus_per_node;
        tasks[node] = is_counted ? allocation_tasks_on(allocation, (int64_t)node)
                                 : MAX(allocation->cpus_per_node / allocation->cpus_per_task, 1);
    }
    g_autofree char *tasks_text = variables_fold_counts(tasks, length),
                    *cpus_text = variables_fold_counts(cpus, length);
    set_text(variables, "SLURM_TASKS_PER_NODE", tasks_text);
    set_text(variables, "SLURM_JOB_CPUS_PER_NODE", cpus_text);
    set_number(variables, "SLURM_JOB_NUM_NODES", allocation->nodes);
    set_number(variables, "SLURM_NNODES", allocation->nodes);
    if (allocation->memory_per_node_mib && !allocation->memory_per_cpu_mib && !allocation_option(job, "mem-per-gpu"))
        set_number(variables, "SLURM_MEM_PER_NODE", allocation->memory_per_node_mib);
}

static void set_hosts(char ***variables, const cJSON *tasks)
{
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    JSON_EACH(task, tasks)
        g_ptr_array_add(hosts, (char *)json_get_text(task, "node", ""));
    g_autofree char *list = hostlist_fold((const char *const *)hosts->pdata, hosts->len);
    set_text(variables, "SLURM_JOB_NODELIST", list);
    set_text(variables, "SLURM_NODELIST", list);
}

static void set_array(char ***variables, const cJSON *job, const cJSON *task)
{
    int64_t count = json_get_integer(job, "count", 1);
    const char *text = json_get_text(job, "indices", NULL);
    g_autofree struct indices *indices = text ? indices_parse(text, &(struct error){0}) : NULL;
    set_number(variables, "SLURM_ARRAY_JOB_ID", json_get_integer(job, "number", 0));
    set_number(variables, "SLURM_ARRAY_TASK_ID", json_get_integer(task, "index", 0));
    set_number(variables, "SLURM_ARRAY_TASK_COUNT", count);
    set_number(variables, "SLURM_ARRAY_TASK_MIN", indices ? indices_at(indices, 0) : 0);
    set_number(variables, "SLURM_ARRAY_TASK_MAX", indices ? indices_at(indices, indices->count - 1) : count - 1);
    set_number(variables, "SLURM_ARRAY_TASK_STEP",
               indices && indices->range_count == 1 && count > 1 ? indices->ranges[0].step : 1);
}

static const cJSON *newest_attempt(const cJSON *task)
{
    const cJSON *first = json_first(json_get(task, "attempts"));
    return first ? first->prev : NULL;
}

static void set_times(char ***variables, const cJSON *attempt)
{
    int64_t restarts = json_get_integer(attempt, "number", 0), limit_s = json_get_integer(attempt, "time_limit", 0);
    int64_t start_s = json_get_time(attempt, "started_at", json_get_time(attempt, "assigned_at", 0)) / 1000;
    if (restarts > 0)
        set_number(variables, "SLURM_RESTART_COUNT", restarts);
    set_number(variables, "SLURM_JOB_START_TIME", start_s);
    if (limit_s > 0)
        set_number(variables, "SLURM_JOB_END_TIME", start_s + limit_s);
}

void variables_set_job(char ***variables, const cJSON *job, const cJSON *tasks)
{
    struct allocation allocation = allocation_of(job);
    const cJSON *first = json_first(tasks), *env = json_get(job, "env");
    int64_t id = json_get_integer(allocation.is_array ? first : job, "number", 0);
    set_number(variables, "SLURM_JOB_ID", id);
    set_number(variables, "SLURM_JOBID", id);
    set_text(variables, "SLURM_JOB_NAME", json_get_text(job, "name", NULL));
    set_text(variables, "SLURM_JOB_USER", json_get_text(job, "user", NULL));
    set_text(variables, "SLURM_JOB_PARTITION", json_get_text(job, "queue", NULL));
    set_text(variables, "SLURM_CLUSTER_NAME", "berth");
    set_text(variables, ALLOCATION_SUBMIT_DIR, allocation.submit_dir);
    set_text(variables, ALLOCATION_SUBMIT_HOST, json_get_text(env, ALLOCATION_SUBMIT_HOST, NULL));
    for (size_t index = 0; index < G_N_ELEMENTS(OF_OPTIONS); index++)
        set_text(variables, OF_OPTIONS[index][1], allocation_option(job, OF_OPTIONS[index][0]));
    if (allocation_option(job, "overcommit"))
        set_text(variables, "SLURM_OVERCOMMIT", "1");
    const char *mode = allocation_option(job, "open-mode");
    if (mode)
        set_text(variables, "SLURM_OPEN_MODE", g_ascii_tolower(*mode) == 'a' ? "a" : "t");
    set_counts(variables, job, &allocation);
    set_hosts(variables, tasks);
    set_times(variables, newest_attempt(first));
    if (allocation.is_array)
        set_array(variables, job, first);
}

void variables_set_node(char ***variables, const cJSON *job, const cJSON *tasks, int node)
{
    struct allocation allocation = allocation_of(job);
    const cJSON *task = cJSON_GetArrayItem(tasks, node);
    set_text(variables, "SLURMD_NODENAME", json_get_text(task, "node", NULL));
    set_text(variables, "SLURM_TOPOLOGY_ADDR", json_get_text(task, "node", NULL));
    set_text(variables, "SLURM_TOPOLOGY_ADDR_PATTERN", "node");
    set_number(variables, "SLURM_NODEID", node);
    set_number(variables, "SLURM_CPUS_ON_NODE", allocation.cpus_per_node);
    if (allocation.gpus_per_node == 0)
        return;
    g_autoptr(GString) devices = g_string_new(NULL);
    JSON_EACH(device, json_get(newest_attempt(task), "gpus"))
        g_string_append_printf(devices, "%s%d", devices->len ? "," : "", device->valueint);
    set_number(variables, "SLURM_GPUS_ON_NODE", allocation.gpus_per_node);
    set_text(variables, "SLURM_JOB_GPUS", devices->str);
}

/* Two of those for mpirun stay. Berth binds no job to cores, so each would bind its ranks to the same ones. And srun
 * passes the script's variables on, where MPICH would add the first node's TMPDIR and GPUs. */
void variables_drop_native(char ***variables)
{
    static const char *const useful[] = {"OMPI_MCA_hwloc_base_binding_policy=", "HYDRA_ENV=", NULL};
    static const char *const prefixes[] = {"RANK=", "LOCAL_RANK=", "WORLD_SIZE=", "MASTER_",
                                           "PET_",  "OMPI_",       "HYDRA_",      NULL};
    g_autofree char *given = g_strdup(g_environ_getenv(*variables, VARIABLE_GIVEN));
    char **kept = *variables;
    for (char **variable = *variables; variable && *variable; variable++) {
        if (starts_with_any(*variable, prefixes) && !starts_with_any(*variable, useful) &&
            variable_was_given(given, *variable))
            g_free(*variable);
        else
            *kept++ = *variable;
    }
    if (kept)
        *kept = NULL;
}
