#include "cli/slurm/batch/native.h"

#include "base/units.h"
#include "cli/flags/encode.h"
#include "cli/remote.h"
#include "cli/slurm/allocation.h"
#include "cli/slurm/batch/batch.h"
#include "cli/slurm/batch/directives.h"
#include "cli/slurm/job/mail.h"

/* A flag, and an option that it replaces. Any other flag simply sets its field afterwards. */
static const char *const REPLACED[][2] = {
    {"count", "array"}, {"count", "nodes"},        {"indices", "array"},      {"cpu", "exclusive"},
    {"memory", "mem"},  {"memory", "mem-per-cpu"}, {"memory", "mem-per-gpu"}, {"after", "dependency"},
    {"warn", "signal"}, {"notify", "mail-type"},   {"time-limit", "time"},    {"start-at", "begin"},
};

static bool read_options(struct options *options, const struct invocation *invocation, const char *script,
                         struct error *error)
{
    if (!directives_read(options, script, error) || !options_read_variables(options, error))
        return false;
    for (const char *const *name = (const char *const[]){"wait", "test-only", "wrap", NULL}; *name; name++)
        if (options_find(options, *name))
            return options_refuse(*name, error, "only sbatch obeys this; there are `berth wait` and --dry-run");
    for (size_t index = 0; index < G_N_ELEMENTS(REPLACED); index++)
        if (invocation_setting(invocation, REPLACED[index][0]))
            options_drop(options, REPLACED[index][1]);
    /* Its own indices come with the flags. This makes it an array, with a file for each task. */
    bool is_gang = invocation_switch(invocation, "gang") || invocation_switch(invocation, "mpi");
    if (!is_gang && (invocation_setting(invocation, "count") || invocation_setting(invocation, "indices")))
        options_add(options, "array", "0", FROM_COMMAND_LINE);
    /* The flag's own amount comes later too. */
    if (invocation_setting(invocation, "memory"))
        options_add(options, "mem", "1", FROM_COMMAND_LINE);
    return true;
}

cJSON *native_job(struct invocation *invocation, const char *path, const char *script, struct error *error)
{
    static const struct slurm_syntax syntax = BATCH_SYNTAX;
    g_autoptr(options_t) options = options_new(&syntax);
    if (!read_options(options, invocation, script, error))
        return NULL;
    bool is_file = !g_str_equal(path, "-");
    g_autofree char *name = g_path_get_basename(is_file ? path : "sbatch");
    cJSON *job = batch_job(options, script, is_file ? path : NULL, name, invocation, error);
    if (job && invocation_setting(invocation, "count"))
        cJSON_DeleteItemFromObjectCaseSensitive(job, "indices");
    if (json_get(job, "notify")) {
        struct error refusal;
        g_autoptr(cJSON) plan = remote_send(invocation, "POST", "/v1/jobs?dry_run=true", job, &refusal);
        if (!plan)
            mail_give_up(job, &refusal);
    }
    return job;
}

static int64_t flag_thousandths(const struct invocation *invocation, const char *name)
{
    const char *text = invocation_text(invocation, name);
    int64_t thousandths = -1;
    if (text)
        units_parse_thousandths(text, &thousandths, &(struct error){0});
    return thousandths;
}

void native_follow_flags(const struct invocation *invocation, cJSON *job)
{
    struct allocation allocation = allocation_of(job);
    int64_t cpus = (flag_thousandths(invocation, "cpu") + 999) / 1000, mib;
    char text[UNITS_TEXT_SIZE];
    if (cpus > 0) {
        int64_t each = MAX(cpus / allocation_tasks_on(&allocation, 0), 1);
        allocation_keep(job, "cpus-per-task", units_format_integer(each, text));
        allocation_keep(job, "cpus-per-gpu", NULL);
    }
    if (cpus > 0 && allocation.memory_per_cpu_mib) {
        double bytes = (double)cpus * (double)(allocation.memory_per_cpu_mib * UNITS_MIB);
        encode_merge(job, "resources", encode_object_of("memory", cJSON_CreateNumber(bytes)), false);
    }
    const char *memory = invocation_text(invocation, "memory");
    if (memory && units_parse_mib(memory, UNITS_ROUND_UP, &mib, &(struct error){0}))
        allocation_keep(job, "mem", units_format_integer(mib, text));
    for (const char *const *name = (const char *const[]){"gpus", "gpus-per-node", "gpus-per-task", "gres", NULL};
         *name && invocation_setting(invocation, "gpu"); name++)
        allocation_keep(job, *name, NULL);
}
