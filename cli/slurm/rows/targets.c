#include "cli/slurm/rows/targets.h"

#include "cli/slurm/rows/values.h"

#include <inttypes.h>

/* One request then does for the array, and it cannot miss an element that starts meanwhile. */
static void finish_job(struct target_search *search)
{
    if (search->can_be_whole && search->targets->len > search->first_target) {
        struct target *first = &g_array_index(search->targets, struct target, search->first_target);
        for (guint at = search->first_target; at < search->targets->len; at++)
            first->is_pending &= g_array_index(search->targets, struct target, at).is_pending;
        first->is_whole = true;
        g_array_set_size(search->targets, search->first_target + 1);
    }
    search->first_target = search->targets->len;
    search->number = 0;
}

static void add_row(void *context, const struct row *row, bool is_named)
{
    struct target_search *search = context;
    const struct row_job *job = row->job;
    if (job->number != search->number) {
        finish_job(search);
        search->number = job->number;
        search->can_be_whole = job->is_whole && !search->keeps_elements;
    }
    if (row->state >= ROW_COMPLETED || !is_named)
        return;
    if (!(search->states & 1U << row->state) || !filter_passes(&search->filter, row)) {
        search->can_be_whole = false;
        return;
    }
    struct target target = {job->number,
                            row->index,
                            row->step,
                            !job->allocation.is_array,
                            .is_pending = row->state == ROW_PENDING,
                            .is_native = !job->allocation.maker,
                            .has_script = row_has_script(row),
                            .requeues = row_requeues(row).number,
                            .limit_s = row_limit(row).number};
    if (!row->runs)
        g_array_append_val(search->targets, target);
    for (size_t at = 0; row->runs && at < row->run_count; at++) {
        for (uint32_t offset = 0; offset < row->runs[at].count; offset++) {
            target.index = row_job_index(job, row->runs[at].first + offset);
            g_array_append_val(search->targets, target);
        }
    }
}

void targets_init(struct target_search *search, struct slurm_call *call)
{
    *search =
        (struct target_search){.states = ROW_UNFINISHED, .targets = g_array_new(FALSE, FALSE, sizeof(struct target))};
    fetch_init(&search->fetch, call, add_row, search);
    search->fetch.states = ROW_UNFINISHED;
    g_string_append(search->fetch.needs, ",labels,requeue,time_limit");
}

void targets_clear(struct target_search *search)
{
    fetch_clear(&search->fetch);
    filter_clear(&search->filter);
    g_array_unref(search->targets);
}

bool targets_find(struct target_search *search, struct error *error)
{
    g_array_set_size(search->targets, 0);
    search->can_be_whole = false;
    bool is_done = fetch_rows(&search->fetch, error);
    finish_job(search);
    return is_done;
}

char *target_name(const struct target *target)
{
    GString *name = g_string_new(NULL);
    g_string_printf(name, "%" PRId64, target->number);
    if (!target->is_whole)
        g_string_append_printf(name, "_%" PRId64, target->index);
    if (target->step >= 0)
        g_string_append_printf(name, ".%" PRId64, target->step);
    return g_string_free(name, FALSE);
}

char *target_task_path(const struct target *target, const char *rest)
{
    return g_strdup_printf("/v1/tasks/%" PRId64 ".%" PRId64 "%s", target->number, target->index, rest);
}

char *target_path(const struct target *target, const char *rest)
{
    return target->is_whole ? g_strdup_printf("/v1/jobs/%" PRId64 "%s", target->number, rest)
                            : target_task_path(target, rest);
}
