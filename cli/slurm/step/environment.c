#include "cli/slurm/step/environment.h"

#include "base/text.h"
#include "cli/slurm/hostlist.h"
#include "cli/slurm/job/environment.h"
#include "cli/slurm/step/demand.h"
#include "cli/slurm/variables.h"
#include "protocol/variables.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static char *name_of(const char *variable)
{
    return g_strndup(variable, strcspn(variable, "="));
}

char **environment_for_target(const struct target *target)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **variable = environ; *variable; variable++) {
        g_autofree char *name = name_of(*variable);
        if (target->is_callers || !variables_describe_job(name))
            g_strv_builder_add(kept, *variable);
    }
    char **variables = g_strv_builder_end(kept);
    if (g_environ_getenv(variables, "SLURM_JOB_NODELIST"))
        return variables;
    g_auto(GStrv) of_job = NULL;
    variables_set_job(&of_job, target->job, target->tasks);
    for (char **variable = of_job; *variable; variable++) {
        g_autofree char *name = name_of(*variable);
        variables = g_environ_setenv(variables, name, *variable + strlen(name) + 1, FALSE);
    }
    return variables;
}

/* Those that are true only of the caller's node, of which each member has its own. */
static bool stays_behind(const char *name)
{
    static const char *const names[] = {"HOSTNAME", "CUDA_VISIBLE_DEVICES", "SLURM_STEP_GPUS", "SLURM_GPUS_ON_NODE",
                                        NULL};
    return (g_str_has_prefix(name, "BERTH_") && !g_str_equal(name, "BERTH_QUEUE")) || text_index(name, names) >= 0;
}

/* --export is ALL, NONE or neither, and then names, each with or without a value. Slurm's own always travel. */
static void inherit(GPtrArray *environment, const char *export, const struct target *target)
{
    g_auto(GStrv) items = environment_export_items(export ? export : ""), variables = environment_for_target(target);
    bool takes_all = environment_exports_all(export);
    for (char **variable = variables; *variable; variable++) {
        g_autofree char *name = name_of(*variable);
        if (!stays_behind(name) &&
            (takes_all || g_str_has_prefix(name, "SLURM") || g_strv_contains((const char *const *)items, name)))
            g_ptr_array_add(environment, g_strdup(*variable));
    }
    for (char **item = items; *item; item++)
        if (strchr(*item, '='))
            g_ptr_array_add(environment, g_strdup(*item));
    if (g_getenv(VARIABLE_GIVEN))
        g_ptr_array_add(environment, g_strconcat(VARIABLE_GIVEN "=", g_getenv(VARIABLE_GIVEN), NULL));
}

/* `names` have spaces between them. */
static void set(GPtrArray *variables, const char *names, const char *format, ...) G_GNUC_PRINTF(3, 4);

static void set(GPtrArray *variables, const char *names, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_auto(GStrv) each = g_strsplit(names, " ", -1);
    for (char **name = each; *name; name++)
        g_ptr_array_add(variables, g_strconcat(*name, "=", value, NULL));
}

static void tell_of_step(struct ranks_plan *plan, const struct target *target, const cJSON *step, bool keeps_counts)
{
    GPtrArray *variables = plan->setup.environment;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autofree int64_t *counts = g_new(int64_t, plan->member_variables->len);
    JSON_EACH(member, json_get(step, "members")) {
        counts[names->len] = json_get_integer(member, "processes", 0);
        g_ptr_array_add(names, (void *)json_get_text(member, "node", ""));
    }
    g_autofree char *nodes = hostlist_fold((const char *const *)names->pdata, names->len);
    g_autofree char *per_node = variables_fold_counts(counts, names->len);
    const cJSON *attempts = json_get(target_task(target), "attempts");
    const cJSON *attempt = json_first(attempts) ? json_first(attempts)->prev : NULL;
    set(variables, "SLURM_STEP_ID SLURM_STEPID", "%" PRId64, json_get_integer(step, "number", 0));
    set(variables, "SLURM_STEP_NODELIST", "%s", nodes);
    set(variables, "SLURM_STEP_NUM_NODES", "%u", names->len);
    set(variables, "SLURM_STEP_NUM_TASKS", "%u", plan->count);
    set(variables, "SLURM_STEP_TASKS_PER_NODE", "%s", per_node);
    set(variables, "SLURM_LAUNCH_NODE_IPADDR SLURM_SRUN_COMM_HOST", "%s",
        json_get_text(attempt, "address", json_get_text(attempt, "node", "")));
    set(variables, "SLURM_PRIO_PROCESS", "0");
    set(variables, "SLURM_JOB_UID", "%u", getuid());
    set(variables, "SLURM_JOB_GID", "%u", getgid());
    set(variables, "SLURM_UMASK", "%04o", (unsigned)plan->setup.umask);
    if (keeps_counts)
        return;
    set(variables, "SLURM_NNODES", "%u", names->len);
    set(variables, "SLURM_NTASKS SLURM_NPROCS", "%u", plan->count);
    set(variables, "SLURM_TASKS_PER_NODE", "%s", per_node);
}

static void tell_of_member(GPtrArray *variables, const cJSON *member, guint at, const char *ranks)
{
    g_autoptr(GString) gpus = g_string_new(NULL);
    JSON_EACH(device, json_get(member, "gpus"))
        g_string_append_printf(gpus, gpus->len ? ",%d" : "%d", device->valueint);
    set(variables, "SLURMD_NODENAME SLURM_TOPOLOGY_ADDR", "%s", json_get_text(member, "node", ""));
    set(variables, "SLURM_NODEID", "%u", at);
    set(variables, "SLURM_GTIDS", "%s", ranks);
    set(variables, "SLURM_CPUS_ON_NODE", "%" PRId64, json_get_integer(member, "cpu", 0));
    if (gpus->len == 0)
        return;
    set(variables, "SLURM_STEP_GPUS", "%s", gpus->str);
    set(variables, "SLURM_GPUS_ON_NODE", "%d", cJSON_GetArraySize(json_get(member, "gpus")));
}

static void free_string(void *string)
{
    g_string_free(string, TRUE);
}

static void tell_of_places(struct ranks_plan *plan, const cJSON *step)
{
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func(free_string);
    JSON_EACH(member, json_get(step, "members"))
        g_ptr_array_add(lists, g_string_new(NULL));
    for (uint32_t number = 0; number < plan->count; number++) {
        const struct planned_rank *rank = &plan->ranks[number];
        g_string_append_printf(lists->pdata[rank->member], rank->local ? ",%u" : "%u", number);
        set(rank->order.variables, "SLURM_PROCID", "%u", number);
        set(rank->order.variables, "SLURM_LOCALID", "%u", rank->local);
    }
    guint at = 0;
    JSON_EACH(member, json_get(step, "members")) {
        tell_of_member(plan->member_variables->pdata[at], member, at, ((const GString *)lists->pdata[at])->str);
        at++;
    }
}

void environment_plan(struct ranks_plan *plan, const struct options *options, const struct target *target,
                      const cJSON *step)
{
    static const char *const echoed[][2] = {
        {"job-name", "SLURM_JOB_NAME"},
        {"cpus-per-task", "SLURM_CPUS_PER_TASK"},
        {"ntasks-per-node", "SLURM_NTASKS_PER_NODE"},
        {"gpus-per-task", "SLURM_GPUS_PER_TASK"},
        {"distribution", "SLURM_DISTRIBUTION"},
    };
    plan->setup.drops_environment = true;
    plan->setup.pid_variable = g_strdup("SLURM_TASK_PID");
    inherit(plan->setup.environment, options_text(options, "export"), target);
    for (size_t at = 0; at < G_N_ELEMENTS(echoed); at++)
        if (demand_flag(options, echoed[at][0]))
            set(plan->setup.environment, echoed[at][1], "%s", demand_flag(options, echoed[at][0]));
    tell_of_step(plan, target, step, options_find(options, "preserve-env"));
    tell_of_places(plan, step);
}
