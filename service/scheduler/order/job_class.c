#include "service/scheduler/order/job_class.h"

#include "service/model/task/suspect.h"

bool job_class_goes_before(const struct heap_link *one, const struct heap_link *other)
{
    const struct job *first = CONTAINER_OF(one, struct job, scheduling.in_class);
    const struct job *second = CONTAINER_OF(other, struct job, scheduling.in_class);
    if (first->scheduling.priority != second->scheduling.priority)
        return first->scheduling.priority > second->scheduling.priority;
    if (first->scheduling.share != second->scheduling.share)
        return first->scheduling.share < second->scheduling.share;
    return first->id.counter < second->id.counter;
}

bool job_class_avoids_nodes(const struct job *job)
{
    const struct job_class *job_class = job->scheduling.job_class;
    return job_class && job_class->key.only && (job_class->failures.nodes || suspect_any_is_bad(job));
}

enum avoidance job_class_avoidance(const struct model *model, const struct job *job, const struct node *node)
{
    return job_class_avoids_nodes(job) ? failures_avoidance(&job->scheduling.job_class->failures, model, job, node)
                                       : AVOIDANCE_NONE;
}
