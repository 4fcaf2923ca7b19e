#include "service/scheduler/cluster/endings.h"

#include "service/model/job/job.h"

void endings_add(GArray *endings, const struct attempt *attempt)
{
    struct ending ending = {attempt_ends_by_ms(attempt), attempt->request, attempt->gpus};
    if (ending.at_ms != NEVER)
        g_array_append_val(endings, ending);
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

void endings_recount(struct node_endings *endings, const struct node *node)
{
    if (!endings->endings)
        endings->endings = g_array_new(FALSE, FALSE, sizeof(struct ending));
    g_array_set_size(endings->endings, 0);
    endings->has_services = false;
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node) {
        endings_add(endings->endings, attempt);
        endings->has_services |= job_is_service(attempt->task->job);
    }
    endings_sort(endings->endings);
}
