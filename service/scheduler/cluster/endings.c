#include "service/scheduler/cluster/endings.h"

#include "service/model/task/prediction.h"

static int64_t predicted_run_ms(const struct job *job, struct fresh_predictions *fresh)
{
    if (fresh && fresh->latest != job && fresh->made < FRESH_PREDICTIONS_MAX)
        *fresh = (struct fresh_predictions){job, prediction_run_ms(job), fresh->made + 1};
    return fresh && fresh->latest == job ? fresh->run_ms : job->run->prediction.run_ms;
}

int64_t ending_of(const struct attempt *attempt, const struct foresight *foresight)
{
    if (foresight->basis == ENDING_BY_LIMIT)
        return attempt_ends_by_ms(attempt);
    int64_t run_ms = predicted_run_ms(attempt->task->job, foresight->fresh);
    return prediction_attempt_end_ms(attempt, run_ms, foresight->now_ms);
}

void endings_add(GArray *endings, const struct attempt *attempt, struct foresight *foresight)
{
    struct ending ending = {ending_of(attempt, foresight), attempt->request, attempt->gpus};
    if (ending.at_ms != NEVER)
        g_array_append_val(endings, ending);
    if (ending.at_ms < attempt_ends_by_ms(attempt))
        foresight->holds_until_ms = MIN(foresight->holds_until_ms, ending.at_ms);
}

static gint compare(gconstpointer one, gconstpointer other)
{
    int64_t first = ((const struct ending *)one)->at_ms, second = ((const struct ending *)other)->at_ms;
    return (first > second) - (first < second);
}

void endings_sort(GArray *endings)
{
    g_array_sort(endings, compare);
}

static void recount(struct node_endings *endings, const struct node *node)
{
    if (!endings->endings)
        endings->endings = g_array_new(FALSE, FALSE, sizeof(struct ending));
    g_array_set_size(endings->endings, 0);
    endings->has_services = false;
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node) {
        endings_add(endings->endings, attempt, &endings->foresight);
        endings->has_services |= job_is_service(attempt->task->job);
    }
    endings_sort(endings->endings);
}

void endings_refresh(struct node_endings *endings, const struct node *node, uint64_t version,
                     struct foresight *foresight)
{
    if (endings->version != version || endings->foresight.basis != foresight->basis ||
        foresight->basis == ENDING_PREDICTED_AFRESH || endings->foresight.holds_until_ms <= foresight->now_ms) {
        endings->version = version;
        endings->foresight = (struct foresight){foresight->basis, foresight->now_ms, NEVER, foresight->fresh};
        recount(endings, node);
        endings->foresight.fresh = NULL;
    }
    foresight->holds_until_ms = MIN(foresight->holds_until_ms, endings->foresight.holds_until_ms);
}
