#include "service/model/lifecycle/queues.h"

#include "service/model/core/changes.h"
#include "service/model/queue/past_use.h"
#include "service/model/task/attempt.h"
#include "service/model/task/reservation.h"

void queue_remove(struct model *model, struct queue *queue)
{
    LIST_EACH(struct queue, child, &queue->children, sibling)
        queue_remove(model, child);
    past_use_drop_queue(model, queue);
    ANNOUNCE(model, queue_removed, queue);
    /* On a follower, attempts may stay live until later records of the same commit. */
    LIST_EACH(struct account, account, &queue->accounts, link)
        LIST_EACH(struct job_run, run, &account->busy_jobs, busy)
            LIST_EACH(struct attempt, attempt, &run->attempts, of_job)
                attempt_shelter(attempt, 0);
    queue_leave_tree(model, queue);
}

bool queue_delete(struct model *model, struct queue *queue, struct error *error)
{
    if (queue == model->root)
        return error_set(error, ERROR_CONFLICT, "the root queue cannot be deleted");
    if (!queue_is_leaf(queue))
        return error_set(error, ERROR_CONFLICT, "queue '%s' has children; delete them first", queue->path);
    if (queue->unfinished_jobs > 0)
        return error_set(error, ERROR_CONFLICT,
                         "queue '%s' holds unfinished jobs; close it and let them end, or cancel them", queue->path);
    LIST_EACH(struct reservation, reservation, &model->reservations, in_model)
        if (reservation->job->account->queue == queue)
            reservation_release(model, reservation, reservation->tasks);
    past_use_delete_queue(model, queue);
    /* A new model has `default`, so its absence needs a record. */
    if (queue_is_built_in(queue))
        changes_note(model, RECORD_QUEUE, queue, &queue->stored);
    else
        changes_note_deletion(model, RECORD_QUEUE, queue, &queue->stored);
    queue_remove(model, queue);
    return true;
}
