/* srun: a step in the caller's job, or in one that is made for it. */
#include "base/json/write.h"
#include "base/text.h"
#include "cli/slurm/job/request.h"
#include "cli/slurm/job/table.h"
#include "cli/slurm/step/demand.h"
#include "cli/slurm/step/environment.h"
#include "cli/slurm/step/files.h"
#include "cli/slurm/step/holder.h"
#include "cli/slurm/step/programs.h"
#include "cli/slurm/values.h"

#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { NAME_BYTES_MAX = 255 };

struct srun {
    struct slurm_call *call;
    char *name;
    GPtrArray *programs; /* of --multi-prog, or NULL */
    int64_t patience_s;  /* for room in the job; negative for no limit */
    struct driver driver;
    struct target target;
    struct demand demand;
    struct ranks_plan plan;
    struct task_status outcome;
};

static void release(struct srun *srun)
{
    driver_close(&srun->driver);
    target_release(&srun->target);
    ranks_plan_release(&srun->plan);
    cJSON_Delete(srun->demand.request);
    g_clear_pointer(&srun->programs, g_ptr_array_unref);
    g_free(srun->name);
}

/* ---- What needs no job, and so is refused before one is made */

/* By RANK_LIMITS. */
static const char *const LIMIT_NAMES[] = {"STACK", "MEMLOCK", "NOFILE", "CORE",  "AS",
                                          "DATA",  "FSIZE",   "CPU",    "NPROC", "RSS"};
G_STATIC_ASSERT(G_N_ELEMENTS(LIMIT_NAMES) == RANK_LIMIT_COUNT);

/* What a login node allows its users in time, size and processes is no limit for their work, unless it is named. */
static void pass_limits(struct rank_setup *setup, const char *propagate)
{
    g_autofree char *wanted = g_ascii_strup(propagate ? propagate : "STACK,MEMLOCK,NOFILE,CORE", -1);
    g_auto(GStrv) names = g_strsplit(*wanted ? wanted : "ALL", ",", -1);
    for (int at = 0; at < RANK_LIMIT_COUNT; at++) {
        struct rlimit limit;
        if ((text_index("ALL", (const char *const *)names) >= 0 ||
             text_index(LIMIT_NAMES[at], (const char *const *)names) >= 0) &&
            getrlimit(RANK_LIMITS[at], &limit) == 0)
            setup->soft_limits[at] = limit.rlim_cur > INT64_MAX ? -1 : (int64_t)limit.rlim_cur;
    }
    setup->umask = umask(0777);
    umask((mode_t)setup->umask);
}

static bool read_times(struct srun *srun, struct error *error)
{
    const struct options *options = srun->call->options;
    const char *limit = demand_flag(options, "time"), *immediate = options_text(options, "immediate");
    int64_t limit_s = 0, straggle_s = 0;
    srun->patience_s = immediate ? 0 : -1;
    if ((limit && !values_read_limit(limit, &limit_s, error) && !options_blame("time", error)) ||
        (immediate && *immediate && !options_integer(options, "immediate", 0, INT32_MAX, &srun->patience_s, error)) ||
        !options_integer(options, "wait", 0, INT32_MAX, &straggle_s, error))
        return false;
    srun->plan.time_limit_ms = limit_s * 1000;
    srun->plan.straggle_ms = straggle_s * 1000;
    return true;
}

static bool read_command(struct srun *srun, struct error *error)
{
    struct options *options = srun->call->options;
    char **words = srun->call->operands;
    if (!words[0])
        return error_invalid(error, NULL, "no command is given");
    if (g_strv_contains((const char *const *)words, ":"))
        return request_refuse_heterogeneous(error);
    g_autofree char *program = g_path_get_basename(words[0]);
    const char *name = demand_flag(options, "job-name") ? demand_flag(options, "job-name") : program;
    srun->name = g_utf8_make_valid(name, -1);
    while (strlen(srun->name) > NAME_BYTES_MAX)
        *g_utf8_prev_char(strchr(srun->name, '\0')) = '\0';
    if (!options_find(options, "multi-prog")) {
        for (; *words; words++)
            g_ptr_array_add(srun->plan.setup.command, g_strdup(*words));
        return true;
    }
    if (!(srun->programs = programs_read(words[0], error)))
        return options_blame("multi-prog", error);
    g_autofree char *count = g_strdup_printf("%" PRId64, programs_count(srun->programs));
    if (programs_count(srun->programs) && !options_find(options, "ntasks") && !g_getenv("SLURM_NTASKS"))
        options_add(options, "ntasks", count, FROM_COMMAND_LINE);
    return true;
}

static bool read_options(struct srun *srun, struct error *error)
{
    const struct options *options = srun->call->options;
    struct ranks_plan *plan = &srun->plan;
    const char *kills = options_text(options, "kill-on-bad-exit"), *folder = options_text(options, "chdir");
    g_autofree char *here = g_get_current_dir();
    plan->setup.cwd = g_canonicalize_filename(folder ? folder : ".", here);
    plan->setup.searches_cwd = true;
    plan->setup.is_unbuffered = options_find(options, "unbuffered");
    plan->has_terminal = options_find(options, "pty");
    plan->fails_together = kills && !g_str_equal(kills, "0");
    pass_limits(&plan->setup, options_text(options, "propagate"));
    if (plan->has_terminal &&
        (options_find(options, "input") || options_find(options, "output") || options_find(options, "error")))
        return options_refuse("pty", error, "a terminal cannot go with --input, --output or --error");
    return read_command(srun, error) && read_times(srun, error);
}

/* ---- The step */

static bool plan_ranks(struct srun *srun, const cJSON *step, struct error *error)
{
    const struct options *options = srun->call->options;
    struct ranks_plan *plan = &srun->plan;
    ranks_plan_deal(plan, step, srun->demand.block, srun->demand.gpus_per_rank);
    environment_plan(plan, options, &srun->target, step);
    plan->setup.label_width = options_find(options, "label") ? g_snprintf(NULL, 0, "%u", plan->count - 1) : 0;
    plan->grace_ms = json_get_thousandths(srun->target.job, "kill_grace", 0);
    plan->time_limit_ms = srun->target.is_own ? 0 : plan->time_limit_ms;
    return (!srun->programs || programs_plan(srun->programs, srun->call->operands + 1, plan, error) ||
            options_blame("multi-prog", error)) &&
           files_plan(plan, options, &srun->target, step, error);
}

static bool run_step(struct srun *srun, struct error *error)
{
    if (!demand_read(&srun->demand, srun->call->options, &srun->target, error))
        return false;
    cJSON_AddStringToObject(srun->demand.request, "name", srun->name);
    struct lease *lease = lease_open(&srun->driver, json_get_text(target_task(&srun->target), "id", ""),
                                     srun->demand.request, srun->patience_s < 0 ? -1 : srun->patience_s * 1000, error);
    if (!lease)
        return false;
    bool is_planned = plan_ranks(srun, lease_step(lease), error);
    if (is_planned)
        srun->outcome = ranks_run(&srun->driver, lease, &srun->plan);
    lease_close(lease, &srun->outcome);
    srun->call->exit_status = ranks_status(&srun->outcome);
    return is_planned;
}

static bool run_as_job(struct srun *srun, struct error *error)
{
    struct slurm_call *call = srun->call;
    if (options_find(call->options, "test-only")) {
        g_autoptr(cJSON) request = request_of_options(call->options, "srun", call->remote, error);
        return request && cJSON_AddStringToObject(request, "command", "true") &&
               request_rehearse(call->remote, request, error);
    }
    struct holder *holder = holder_open(call, &srun->driver, srun->name, &srun->target, error);
    if (!holder)
        return false;
    bool has_run = run_step(srun, error);
    holder_close(holder, srun->plan.was_interrupted ? NULL : &srun->outcome);
    return has_run;
}

static bool run(struct slurm_call *call, struct error *error)
{
    __attribute__((cleanup(release))) struct srun srun = {call, .outcome = {REASON_EXITED, .exit_code = 1}};
    ranks_plan_init(&srun.plan);
    struct client *client = read_options(&srun, error) ? remote_client(call->remote, error) : NULL;
    if (!client || !driver_open(&srun.driver, "srun", client, error))
        return false;
    const char *id = options_text(call->options, "jobid");
    id = id ? id : g_getenv("SLURM_JOB_ID") ? g_getenv("SLURM_JOB_ID") : g_getenv("SLURM_JOBID");
    if (!id || !*id)
        return run_as_job(&srun, error);
    if (options_find(call->options, "test-only"))
        return options_refuse("test-only", error, "this is for a job, and not for a step in one");
    return target_find(&srun.target, &srun.driver, id, error) && run_step(&srun, error);
}

const struct slurm_command slurm_srun = {
    "srun",
    "COMMAND [ARGUMENT...]",
    "Run a command's tasks as a step of this job, or as a job of their own",
    {JOB_OPTIONS, SRUN, {"SLURM_", "SRUN_"}, .options_end_at_operand = true},
    run,
};
