/* A script's #SBATCH lines are refused with a reason, or make a job that holds at least the tasks that it was asked to.
 */
#include "cli/slurm/batch/directives.h"
#include "base/json/print.h"
#include "cli/slurm/allocation.h"
#include "cli/slurm/batch/batch.h"
#include "fuzz/support/fuzz.h"

#include <string.h>

static void check(const cJSON *job)
{
    struct allocation allocation = allocation_of(job);
    g_assert(allocation.nodes >= 1 && allocation.tasks >= allocation.nodes);
    g_assert(!allocation.is_array || allocation.nodes == 1);
    g_assert(allocation.cpus_per_node >= allocation.cpus_per_task);
    g_assert(allocation_option(job, "overcommit") || allocation.cpus_per_node >= allocation_tasks_on(&allocation, 0));
    g_autoptr(GString) text = g_string_new(NULL);
    json_print(text, job);
    g_autoptr(cJSON) again = json_parse_unbounded(text->str, text->len, &(struct error){0});
    g_assert(again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct slurm_syntax syntax = BATCH_SYNTAX;
    g_autofree char *bytes = fuzz_text(data, size), *script = g_utf8_make_valid(bytes, -1);
    g_autoptr(options_t) options = options_new(&syntax);
    struct error error = {0};
    bool is_read = directives_read(options, script, &error);
    /* These would name files of this machine. */
    options_drop(options, "nodefile");
    for (const char *const *name = (const char *const[]){"nodelist", "exclude", NULL}; *name; name++)
        if (options_text(options, *name) && strchr(options_text(options, *name), '/'))
            options_drop(options, *name);
    g_autoptr(cJSON) job = is_read ? batch_job(options, script, "job.sh", "job.sh", NULL, &error) : NULL;
    if (job)
        check(job);
    g_assert(job || error.message[0]);
    return 0;
}
