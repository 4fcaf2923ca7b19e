#include "service/model/task/suspect.h"

#include "base/text.h"

enum {
    EXIT_CANNOT_EXECUTE = 126,
    EXIT_NOT_FOUND = 127,
    /* They may all be decided in one commit. */
    UNDECIDED_MAX = 1024,
    /* On so many different nodes, the common cause is the task. */
    UNRUNNABLE_NODES = 5,
};

/* A node that has had a strike. */
struct suspect {
    uint32_t strikes, strikes_version;
    uint32_t live;                          /* the job's attempts there */
    int64_t assigned_at_ms, finished_at_ms; /* of the attempt that last changed the strikes */
};

struct suspects {
    GHashTable *by_node; /* name to suspect */
    GPtrArray *undecided;
    uint32_t bad_nodes, live_on_bad_nodes;
};

static struct suspects *suspects_of(const struct job *job)
{
    return job->run ? job->run->suspects : NULL;
}

static struct suspects *open_suspects(const struct job *job)
{
    if (!job->run->suspects) {
        job->run->suspects = g_new(struct suspects, 1);
        *job->run->suspects = (struct suspects){
            .by_node = g_hash_table_new_full(text_hash, g_str_equal, g_free, g_free), .undecided = g_ptr_array_new()};
    }
    return job->run->suspects;
}

void suspects_free(struct suspects *suspects)
{
    if (!suspects)
        return;
    g_hash_table_unref(suspects->by_node);
    g_ptr_array_unref(suspects->undecided);
    g_free(suspects);
}

static struct suspect *find(const struct job *job, const char *node_name)
{
    return suspects_of(job) ? g_hash_table_lookup(suspects_of(job)->by_node, node_name) : NULL;
}

static struct suspect *open_suspect(const struct job *job, const char *node_name)
{
    struct suspect *suspect = find(job, node_name);
    if (suspect)
        return suspect;
    suspect = g_new0(struct suspect, 1);
    LIST_EACH(struct attempt, attempt, &job->run->attempts, of_job)
        suspect->live += g_str_equal(attempt->node_name, node_name);
    g_hash_table_insert(open_suspects(job)->by_node, g_strdup(node_name), suspect);
    return suspect;
}

static bool is_bad(const struct suspect *suspect)
{
    return suspect && suspect->strikes >= SUSPECT_STRIKES_BAD;
}

/* ---- Counts */

void suspect_count_live(const struct attempt *attempt, int more)
{
    const struct job *job = attempt->task->job;
    struct suspect *suspect = find(job, attempt->node_name);
    if (!suspect)
        return;
    suspect->live += more;
    job->run->suspects->live_on_bad_nodes += is_bad(suspect) ? more : 0;
}

void suspect_count_task(struct task *task, int more)
{
    GPtrArray *undecided = open_suspects(task->job)->undecided;
    if (more > 0)
        g_ptr_array_add(undecided, task);
    else
        g_ptr_array_remove_fast(undecided, task);
}

uint32_t suspect_count_undecided(const struct job *job)
{
    return suspects_of(job) ? suspects_of(job)->undecided->len : 0;
}

/* ---- Strikes */

bool suspect_could_not_run(const struct attempt *attempt)
{
    const struct task_status *outcome = &attempt->outcome;
    return outcome->reason == REASON_EXITED && attempt->stop_reason == REASON_NONE &&
           (outcome->exit_code == EXIT_CANNOT_EXECUTE || outcome->exit_code == EXIT_NOT_FOUND);
}

/* Whether one of the attempts before this one could not run on the node, or with NULL on any. */
static bool could_not_run_before(const struct attempt *attempt, const char *node_name)
{
    while ((attempt = attempt->previous))
        if (suspect_could_not_run(attempt) && (!node_name || g_str_equal(attempt->node_name, node_name)))
            return true;
    return false;
}

void suspect_take_strikes(const struct attempt *attempt)
{
    if (attempt->strikes_version == 0)
        return;
    const struct job *job = attempt->task->job;
    struct suspect *suspect = open_suspect(job, attempt->node_name);
    if (attempt->strikes_version <= suspect->strikes_version)
        return;
    bool was_bad = is_bad(suspect);
    *suspect = (struct suspect){attempt->strikes, attempt->strikes_version, suspect->live, attempt->assigned_at_ms,
                                attempt->finished_at_ms};
    int more_bad = is_bad(suspect) - was_bad;
    job->run->suspects->bad_nodes += more_bad;
    job->run->suspects->live_on_bad_nodes += more_bad * suspect->live;
}

static void set_strikes(struct attempt *attempt, uint32_t strikes)
{
    attempt->strikes = (uint8_t)MIN(strikes, SUSPECT_STRIKES_BAD);
    attempt->strikes_version = open_suspect(attempt->task->job, attempt->node_name)->strikes_version + 1;
    suspect_take_strikes(attempt);
}

/* One task's retries are one strike, or a single broken task would make a node bad. A task that was placed before the
 * last strike clears nothing, as it may have started before the mount went. */
bool suspect_update_strikes(struct attempt *attempt)
{
    const struct job *job = attempt->task->job;
    if (job->settings.gang || job_is_service(job))
        return false;
    const struct suspect *suspect = find(job, attempt->node_name);
    uint32_t strikes = suspect ? suspect->strikes : 0;
    if (suspect_could_not_run(attempt)) {
        set_strikes(attempt, MAX(strikes + !could_not_run_before(attempt, attempt->node_name), 1));
        return false;
    }
    bool clears = strikes > 0 && attempt->outcome.reason == REASON_EXITED && attempt->outcome.exit_code == 0 &&
                  attempt->assigned_at_ms >= suspect->assigned_at_ms;
    if (clears)
        set_strikes(attempt, 0);
    return clears;
}

/* ---- Where the job's tasks go */

static bool is_live_elsewhere(const struct job *job)
{
    return job->run->live > job->run->suspects->live_on_bad_nodes;
}

/* A recent success counts too, or the bad node would get the tasks whenever other jobs have the good ones for a moment.
 */
static bool runs_elsewhere(const struct model *model, const struct job *job)
{
    if (is_live_elsewhere(job))
        return true;
    const struct task *success = job->run->last_success;
    if (!success || !success->attempt || success->ended_at_ms + SUSPECT_MEMORY_MS <= model->now_ms)
        return false;
    const struct node *node = node_find(model, success->attempt->node_name);
    return node && node_takes_tasks(node) && !is_bad(find(job, node->name));
}

bool suspect_any_is_bad(const struct job *job)
{
    return suspects_of(job) && suspects_of(job)->bad_nodes > 0;
}

bool suspect_is_avoided(const struct model *model, const struct job *job, const struct node *node)
{
    const struct suspect *suspect = find(job, node->name);
    return is_bad(suspect) && suspect->finished_at_ms + SUSPECT_MEMORY_MS > model->now_ms;
}

bool suspect_is_barred(const struct model *model, const struct job *job, const struct node *node)
{
    return suspect_is_avoided(model, job, node) && runs_elsewhere(model, job);
}

static void take_lapse(const struct model *model, int64_t since_ms, int64_t *first_ms)
{
    if (since_ms + SUSPECT_MEMORY_MS > model->now_ms)
        *first_ms = MIN(*first_ms, since_ms + SUSPECT_MEMORY_MS);
}

int64_t suspect_next_lapse_ms(const struct model *model, const struct job *job)
{
    int64_t first_ms = NEVER;
    if (!suspect_any_is_bad(job) || !(job->run->last_success || is_live_elsewhere(job)))
        return first_ms;
    if (job->run->last_success)
        take_lapse(model, job->run->last_success->ended_at_ms, &first_ms);
    GHashTableIter iterator;
    gpointer suspect;
    g_hash_table_iter_init(&iterator, job->run->suspects->by_node);
    while (g_hash_table_iter_next(&iterator, NULL, &suspect))
        if (is_bad(suspect))
            take_lapse(model, ((const struct suspect *)suspect)->finished_at_ms, &first_ms);
    return first_ms;
}

/* ---- What becomes of the tasks that could not run */

static bool deserves_another_go(const struct task *task)
{
    if (!task->job->settings.requeue || !suspect_could_not_run(task->attempt))
        return false;
    int nodes = 0;
    for (const struct attempt *attempt = task->attempt; attempt; attempt = attempt->previous)
        nodes += suspect_could_not_run(attempt) && !could_not_run_before(attempt, attempt->node_name);
    return nodes < UNRUNNABLE_NODES;
}

bool suspect_is_to_blame(const struct model *model, const struct task *task)
{
    return is_bad(find(task->job, task->attempt->node_name)) && deserves_another_go(task) &&
           runs_elsewhere(model, task->job);
}

bool suspect_may_be_to_blame(const struct task *task)
{
    return suspects_of(task->job) && suspect_count_undecided(task->job) < UNDECIDED_MAX && deserves_another_go(task);
}

static bool another_node_could_try(const struct model *model, const struct job *job)
{
    for (GTreeNode *entry = g_tree_node_first(model->nodes); entry; entry = g_tree_node_next(entry))
        if (node_takes_tasks(g_tree_node_value(entry)) && !is_bad(find(job, g_tree_node_key(entry))))
            return true;
    return false;
}

/* A job may have fitted whole on a bad node, so that no other has had a task. Then its tasks get one last go. */
struct suspect_review suspect_review_begin(const struct model *model, const struct job *job, bool a_node_was_cleared)
{
    struct suspect_review review = {job};
    uint32_t count = suspect_count_undecided(job);
    if (count == 0 || job->cancelled_at_ms)
        return review;
    review.is_over = job_live(job) == 0 && job_counts(job).pending - job_count_awaiting(job) == count;
    review.has_proof = suspect_any_is_bad(job) && runs_elsewhere(model, job);
    review.has_last_go = review.is_over && suspect_any_is_bad(job) && another_node_could_try(model, job);
    review.left = review.is_over || review.has_proof || a_node_was_cleared ? count : 0;
    return review;
}

/* From the back, as deciding a task moves the last one into its place. */
struct task *suspect_review_next(struct suspect_review *review, bool *fails)
{
    while (review->left > 0) {
        struct task *task = review->job->run->suspects->undecided->pdata[--review->left];
        const struct suspect *suspect = find(review->job, task->attempt->node_name);
        bool runs_again = is_bad(suspect) &&
                          (review->has_proof || (review->has_last_go && !could_not_run_before(task->attempt, NULL)));
        *fails = !runs_again && (review->is_over || !suspect || suspect->strikes == 0);
        if (runs_again || *fails)
            return task;
    }
    return NULL;
}
