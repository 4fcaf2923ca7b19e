#include "service/model/steps/step.h"
#include "agent/ranks/runner.h"
#include "base/json/write.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/remote.h"
#include "cli/steps/ranks.h"

#include <stdlib.h>
#include <string.h>

enum { USUAL_GRACE_MS = 30000 };

static bool put_integer(const struct invocation *invocation, const char *flag, cJSON *request, const char *field,
                        int64_t least, struct error *error)
{
    int64_t number = -1;
    if (!invocation_integer(invocation, flag, least, STEP_PROCESSES_MAX, &number, error))
        return false;
    if (number >= 0)
        cJSON_AddNumberToObject(request, field, (double)number);
    return true;
}

static cJSON *request_of(const struct invocation *invocation, struct error *error)
{
    g_autoptr(cJSON) request = cJSON_CreateObject();
    g_autofree char *program = g_path_get_basename(invocation->operands[1]);
    const char *name = invocation_text(invocation, "name");
    json_put(request, "name", json_text(name ? name : program));
    json_put(request, "overlap", json_bool(invocation_switch(invocation, "overlap")));
    bool is_read = put_integer(invocation, "count", request, "processes", 1, error) &&
                   put_integer(invocation, "members", request, "most_members", 1, error) &&
                   put_integer(invocation, "cpu", request, "cpu", 0, error) &&
                   put_integer(invocation, "gpu", request, "gpu", 0, error);
    return is_read ? g_steal_pointer(&request) : NULL;
}

/* The names are those of PyTorch's env://, as a gang's members have them. */
static void plan_ranks(struct ranks_plan *plan, const struct invocation *invocation, const cJSON *step, uint32_t gpus)
{
    ranks_plan_deal(plan, step, 0, gpus);
    for (char **word = invocation->operands + 1; *word; word++)
        g_ptr_array_add(plan->setup.command, g_strdup(*word));
    g_ptr_array_add(plan->setup.environment,
                    g_strdup_printf("BERTH_STEP=%d", (int)json_get_integer(step, "number", 0)));
    for (uint32_t rank = 0; rank < plan->count; rank++) {
        struct rank_order *order = &plan->ranks[rank].order;
        order->takes_input = invocation_switch(invocation, "stdin");
        g_ptr_array_add(order->variables, g_strdup_printf("RANK=%u", rank));
        g_ptr_array_add(order->variables, g_strdup_printf("WORLD_SIZE=%u", plan->count));
        g_ptr_array_add(order->variables, g_strdup_printf("BERTH_LOCAL_RANK=%u", plan->ranks[rank].local));
    }
    if (invocation_switch(invocation, "label"))
        plan->setup.label_width = g_snprintf(NULL, 0, "%u", plan->count - 1);
    plan->fails_together = !invocation_switch(invocation, "keep-going");
    plan->grace_ms = USUAL_GRACE_MS;
}

static bool run_step(struct invocation *invocation, struct error *error)
{
    __attribute__((cleanup(driver_close))) struct driver driver = {0};
    g_autoptr(cJSON) request = request_of(invocation, error);
    struct client *client = request ? remote_client(invocation, error) : NULL;
    struct lease *lease = client && driver_open(&driver, "berth", client, error)
                              ? lease_open(&driver, invocation->operands[0], request, -1, error)
                              : NULL;
    if (!lease)
        return false;
    struct ranks_plan plan;
    ranks_plan_init(&plan);
    plan_ranks(&plan, invocation, lease_step(lease), (uint32_t)json_get_integer(request, "gpu", 0));
    struct task_status outcome = ranks_run(&driver, lease, &plan);
    ranks_plan_release(&plan);
    lease_close(lease, &outcome);
    invocation->exit_status = ranks_status(&outcome);
    return true;
}

const struct command command_step = {
    .name = "step",
    .operands = "TASK -- COMMAND...",
    .summary = "Run several processes across a running job",
    .details = "They run in the task, or in all of its gang, as `berth exec` runs one, and each has its RANK. A step "
               "waits until the job's other steps leave it room. `berth steps` lists them.\n"
               "Exits with the highest code of any, or 128 plus its signal, or 125 if the step could not be run.",
    .examples = "berth step $job --label -- hostname\n"
                "berth step $job -n 16 --gpu 1 -- python train.py",
    .flags =
        (const struct flag[]){
            {"count", "N", "How many processes (default: one in each member)", .letter = 'n'},
            {"members", "N", "Use at most so many members"},
            {"cpu", "N", "Whole cores for each process", .fallback = "1"},
            {"gpu", "N", "Whole GPUs for each process, which sees no others"},
            {"overlap", NULL, "Share room with other steps, and so start at once"},
            {"name", "NAME", "The step's name (default: its program's)"},
            {"label", NULL, "Start each line with its rank"},
            {"stdin", NULL, "Pass your input to every process", .letter = 'i'},
            {"keep-going", NULL, "Let the rest run on when one fails"},
            {0},
        },
    .groups = {&remote_flags},
    .failure_status = EXIT_NO_TASK_CODE,
    .run = run_step,
};

static bool run_ranks(struct invocation *invocation, struct error *error)
{
    g_auto(GStrv) parts = g_strsplit(invocation->operands[0], ":", -1);
    if (g_strv_length(parts) != 3)
        return flag_misuse(error, "only a keeper starts this");
    for (char **variable = invocation->operands + 1; *variable; variable++)
        putenv(*variable);
    struct runner_settings settings = {(int)g_ascii_strtoll(parts[0], NULL, 10),
                                       (int)g_ascii_strtoll(parts[1], NULL, 10), g_ascii_strtoull(parts[2], NULL, 10)};
    invocation->exit_status = runner_run(&settings);
    return true;
}

const struct command command_ranks = {
    .name = RANKS_COMMAND,
    .operands = "SETTINGS...",
    .summary = "Run a step's processes, for the keeper that starts this",
    .run = run_ranks,
};
