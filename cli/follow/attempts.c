/* A job may have a million tasks, which start in the order of their indices. So they are read in pages; a page whose
 * tasks have all ended is not read again, and a look stops at the first page of which none has been placed. Tasks that
 * wait one by one for another job's start in any order, so there it goes on until it has met all that do not wait. */
#include "cli/follow/attempts.h"

#include "base/clock.h"
#include "cli/remote.h"
#include "cli/text/cells.h"

#define PAGE_TASKS 250

enum { NOTES_MAX = 20, LOOK_ANYWAY_MS = 2000 };
/* A node that has the image reports a pull too, for the moment in which it resolves the tag. */
enum { NOTE_PULL_AFTER_MS = 250 };
enum { CANNOT_RUN_STATUS = 126, NOT_FOUND_STATUS = 127 };

struct task_page {
    char *after; /* its cursor */
    bool is_settled, has_attempts;
    int64_t past_pending; /* how many of its tasks run or have ended */
};

/* Counts of a task's attempts, from its first. */
struct attempt_counts {
    uint32_t handed_over, ended, judged;
};

struct attempts {
    struct invocation *invocation;
    struct output *output;
    char *path;
    bool has_logs, has_many, is_gang, starts_in_any_order;
    GArray *pages, *seen;
    unsigned notes;
    int64_t note_pull_at_ms; /* 0 until a pull is seen, and INT64_MAX once it has been noted */

    /* While a job's counts stay the same, a look is worth it only if the last left an attempt for later. */
    cJSON *counts;
    bool left_some;
    int64_t looked_at_ms;
};

static void clear_page(void *page)
{
    g_free(((struct task_page *)page)->after);
}

struct attempts *attempts_create(struct invocation *invocation, const cJSON *job, struct output *output)
{
    struct attempts *attempts = g_new(struct attempts, 1);
    *attempts = (struct attempts){
        .invocation = invocation,
        .output = output,
        .path = remote_path("jobs", json_get_text(job, "id", ""), "/tasks?limit=" G_STRINGIFY(PAGE_TASKS)),
        .has_logs = !json_get(job, "output") && !invocation_switch(invocation, "json"),
        .has_many = json_get_integer(job, "count", 1) > 1,
        .is_gang = json_get_bool(job, "gang"),
        .pages = g_array_new(FALSE, TRUE, sizeof(struct task_page)),
        .seen = g_array_new(FALSE, TRUE, sizeof(struct attempt_counts)),
    };
    JSON_EACH(after, json_get(job, "after"))
        attempts->starts_in_any_order |= json_get_bool(after, "each");
    g_array_set_clear_func(attempts->pages, clear_page);
    g_array_set_size(attempts->pages, 1);
    return attempts;
}

void attempts_destroy(struct attempts *attempts)
{
    g_array_unref(attempts->pages);
    g_array_unref(attempts->seen);
    cJSON_Delete(attempts->counts);
    g_free(attempts->path);
    g_free(attempts);
}

static bool has_ended(const cJSON *task)
{
    const char *state = json_get_text(task, "state", "");
    return g_str_equal(state, "succeeded") || g_str_equal(state, "failed") || g_str_equal(state, "cancelled");
}

/* A task that is pending may yet end with no further attempt: a gang's member shares the fate of the rest, and the
 * job's other tasks show whether one that could not run its program is to blame. */
static bool is_fate_known(const struct attempts *attempts, const cJSON *task, const cJSON *attempt)
{
    int64_t exit_code = json_get_integer(attempt, "exit_code", 0);
    return attempt->next || has_ended(task) ||
           (!attempts->is_gang && exit_code != CANNOT_RUN_STATUS && exit_code != NOT_FOUND_STATUS);
}

static void judge(struct attempts *attempts, const cJSON *task, const cJSON *attempt, uint32_t index)
{
    bool is_last = !attempt->next && has_ended(task);
    if (is_last && !g_str_equal(json_get_text(task, "state", ""), "failed"))
        return;
    if (attempts->has_many && ++attempts->notes > NOTES_MAX) {
        if (attempts->notes == NOTES_MAX + 1)
            output_add_note(attempts->output, index, g_strdup("further failures are not noted here"));
        return;
    }
    GString *note = g_string_new(attempts->has_many ? NULL : "the task");
    if (attempts->has_many)
        g_string_append_printf(note, "task %u", index);
    g_string_append_printf(note, " %s on %s: ", is_last ? "failed" : "ended", json_get_text(attempt, "node", "?"));
    cell_outcome(note, attempt);
    if (json_get(attempt, "message"))
        g_string_append_printf(note, " (%s)", json_get_text(attempt, "message", ""));
    g_string_append(note, is_last ? "" : "; it will run again");
    output_add_note(attempts->output, index, g_string_free(note, FALSE));
}

static void note_pull(struct attempts *attempts, const cJSON *attempt, uint32_t index)
{
    int64_t now_ms = clock_monotonic_ms();
    if (!attempts->note_pull_at_ms)
        attempts->note_pull_at_ms = now_ms + NOTE_PULL_AFTER_MS;
    attempts->left_some |= attempts->note_pull_at_ms != INT64_MAX;
    if (now_ms < attempts->note_pull_at_ms)
        return;
    attempts->note_pull_at_ms = INT64_MAX;
    output_add_note(attempts->output, index,
                    g_strdup_printf("%s is pulling the image", json_get_text(attempt, "node", "?")));
}

/* Returns false if the attempt must wait for a later look. */
static bool hand_over(struct attempts *attempts, const cJSON *attempt, uint32_t index, uint32_t number)
{
    bool is_running = !json_get(attempt, "finished_at");
    const char *reason = json_get_text(attempt, "reason", "");
    bool ran = json_get(attempt, "started_at") || g_str_equal(reason, "exited");
    if (attempts->has_logs && is_running && (!ran || !output_can_follow(attempts->output)))
        return false;
    if (attempts->has_logs && ran)
        output_add(attempts->output, index, number, is_running);
    return true;
}

static void look_at_task(struct attempts *attempts, const cJSON *task, guint position)
{
    uint32_t index = (uint32_t)json_get_integer(task, "index", 0), number = 0;
    if (position >= attempts->seen->len)
        g_array_set_size(attempts->seen, position + 1);
    struct attempt_counts *seen = &g_array_index(attempts->seen, struct attempt_counts, position);
    JSON_EACH(attempt, json_get(task, "attempts")) {
        number = (uint32_t)json_get_integer(attempt, "number", number);
        if (attempts->has_logs && number > seen->handed_over) {
            output_add_loss(attempts->output, index,
                            g_strdup_printf("cannot show the output of task %u before attempt %u: the server has "
                                            "forgotten those attempts",
                                            index, number));
            seen->handed_over = number;
        }
        if (json_get_bool(attempt, "pulling"))
            note_pull(attempts, attempt, index);
        if (number >= seen->handed_over && !hand_over(attempts, attempt, index, number)) {
            attempts->left_some = true;
            return;
        }
        seen->handed_over = MAX(seen->handed_over, number + 1);
        if (number >= seen->ended && json_get(attempt, "finished_at")) {
            seen->ended = number + 1;
            output_end(attempts->output, index, number, g_str_equal(json_get_text(attempt, "reason", ""), "lost"));
        }
        if (number >= seen->judged && number < seen->ended && is_fate_known(attempts, task, attempt)) {
            seen->judged = number + 1;
            judge(attempts, task, attempt, index);
        }
        number++;
    }
}

static bool look_at_page(struct attempts *attempts, guint number, struct error *error)
{
    struct task_page *page = &g_array_index(attempts->pages, struct task_page, number);
    g_autoptr(GString) path = g_string_new(attempts->path);
    remote_query(path, "after", page->after);
    g_autoptr(cJSON) answer = remote_get(attempts->invocation, path->str, error);
    if (!answer)
        return false;
    *page = (struct task_page){page->after, .is_settled = true};
    guint position = number * PAGE_TASKS;
    JSON_EACH(task, json_get(answer, "items")) {
        look_at_task(attempts, task, position++);
        page->is_settled &= has_ended(task);
        page->past_pending += !g_str_equal(json_get_text(task, "state", ""), "pending");
        page->has_attempts |= json_first(json_get(task, "attempts")) != NULL;
    }
    if (number + 1 == attempts->pages->len && json_get(answer, "next")) {
        struct task_page following = {g_strdup(json_get_text(answer, "next", ""))};
        g_array_append_val(attempts->pages, following);
    }
    output_step(attempts->output);
    return true;
}

bool attempts_look(struct attempts *attempts, const cJSON *job, struct error *error)
{
    const cJSON *counts = json_get(job, "tasks");
    if (!attempts->left_some && cJSON_Compare(counts, attempts->counts, true) &&
        clock_monotonic_ms() - attempts->looked_at_ms < LOOK_ANYWAY_MS)
        return true;
    g_clear_pointer(&attempts->counts, cJSON_Delete);
    attempts->left_some = false;
    bool all_ran = remote_job_has_ended(job) && json_get_integer(counts, "cancelled", 0) == 0, goes_on = true;
    int64_t unmet = json_get_integer(job, "count", 0) - json_get_integer(counts, "pending", 0);
    for (guint number = 0; number < attempts->pages->len && goes_on; number++) {
        bool was_settled = g_array_index(attempts->pages, struct task_page, number).is_settled;
        if (!was_settled && !look_at_page(attempts, number, error))
            return false;
        const struct task_page *page = &g_array_index(attempts->pages, struct task_page, number);
        unmet -= page->past_pending;
        goes_on = was_settled || page->has_attempts || all_ran || (attempts->starts_in_any_order && unmet > 0);
    }
    attempts->counts = cJSON_Duplicate(counts, true);
    attempts->looked_at_ms = clock_monotonic_ms();
    return true;
}
