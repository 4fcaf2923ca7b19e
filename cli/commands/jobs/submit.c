#include "base/text.h"
#include "cli/commands/jobs/job_request.h"
#include "cli/commands/jobs/upload.h"
#include "cli/view/view.h"

/* A line for each node, in the order in which they first get a task. */
static void show_placements(const cJSON *placements)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(text_hash, g_str_equal);
    JSON_EACH(placement, placements) {
        char *node = (char *)json_get_text(placement, "node", "?");
        g_hash_table_insert(counts, node, GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(counts, node)) + 1));
    }
    JSON_EACH(placement, placements) {
        const char *node = json_get_text(placement, "node", "?");
        unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, node));
        g_hash_table_remove(counts, node);
        if (count == 1)
            view_line("would place a task on %s", node);
        else if (count > 1)
            view_line("would place %u tasks on %s", count, node);
    }
}

static bool rehearse(struct invocation *invocation, const cJSON *request, struct error *error)
{
    g_autoptr(cJSON) plan = remote_send(invocation, "POST", "/v1/jobs?dry_run=true", request, error);
    if (!plan || view_json(invocation, plan))
        return plan != NULL;
    show_placements(json_get(plan, "placements"));
    JSON_EACH(eviction, json_get(plan, "evictions"))
        view_line("would evict %s", json_get_text(eviction, "task", "?"));
    if (json_get(plan, "why"))
        view_line("would wait: %s", json_get_text(json_get(plan, "why"), "message", ""));
    if (json_get_bool(plan, "truncated"))
        view_line("a dry run goes no further, and more tasks may fit");
    else if (!json_get(plan, "why") && !json_first(json_get(plan, "placements")))
        view_line("would be cancelled, as the tasks that it waits for did not end as it needs");
    return true;
}

static bool submit(struct invocation *invocation, struct error *error)
{
    g_autoptr(cJSON) request = job_request_of_operands(invocation, 0, error);
    if (!request || !upload_for_jobs(invocation, request, error))
        return false;
    if (invocation_switch(invocation, "dry-run"))
        return rehearse(invocation, request, error);
    g_autoptr(cJSON) answer = remote_create(invocation, "/v1/jobs", request, error);
    if (!answer || view_json(invocation, answer))
        return answer != NULL;
    for (const cJSON *job = cJSON_IsArray(request) ? json_first(json_get(answer, "items")) : answer; job;
         job = job->next)
        view_line("%s", json_get_text(job, "id", ""));
    return true;
}

const struct command command_submit = {
    .name = "submit",
    .operands = "[FILE [-- ARG...] | -- COMMAND...]",
    .summary = "Submit a script, a job file or a command, and print its id",
    .details = "A command, or a script that starts with #!, runs in this directory, with this environment, umask "
               "and limits. The script is read now, so later edits do not reach it. One with #SBATCH lines "
               "becomes the job that sbatch would make, and flags win over those lines.\n"
               "A JSON file holds one job or an array of them, taken whole or not at all; only the flags and the "
               "arguments are added to each. A FILE of - is the standard input. With --image, the image's own command "
               "runs if none is given.",
    .examples = "berth submit --count 50 --output 'out-%a.txt' sweep.sh\n"
                "berth submit align.sh -- reads.fq 'sample 7'\n"
                "berth submit --after \"$(berth submit prepare.sh)\" -- python train.py\n"
                "berth submit pipeline.json",
    .flags =
        (const struct flag[]){
            {"dry-run", NULL, "Say where it would run, or why it would wait, and submit nothing"},
            {0},
        },
    .groups = {&job_request_flags, &view_flags, &remote_flags},
    .run = submit,
};
