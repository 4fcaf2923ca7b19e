#include "api/handler/lookup.h"

#include <inttypes.h>
#include <string.h>

#include "service/model/job/index.h"

static void *found(struct call *call, void *subject, const char *noun, const char *hint)
{
    if (!subject)
        error_set(call->error, ERROR_NOT_FOUND, "there is no %s \"%.300s\"; %s", noun, call->parameters[0], hint);
    return subject;
}

struct job *lookup_job(struct call *call)
{
    return found(call, job_find_by_text(call->model, call->parameters[0]), "job",
                 "`berth jobs` lists those that are still kept");
}

struct job *lookup_whole_job(struct call *call)
{
    struct job *job = lookup_job(call);
    uint64_t number;
    if (!job || !id_parse_number(call->parameters[0], &number) || number == job->number)
        return job;
    error_invalid(call->error, NULL,
                  "%" PRIu64 " is the number of one task, and this acts on a whole job; that job's number is %" PRIu64,
                  number, job->number);
    return NULL;
}

struct job *lookup_task(struct call *call, uint32_t *index)
{
    struct job *job = job_find_by_task_text(call->model, call->parameters[0], index);
    return found(call, job && (job_has_task(job, *index) || task_find(job, *index)) ? job : NULL, "task",
                 "a task's id is its job's, a dot, and one of the job's indices");
}

struct job *lookup_task_or_first(struct call *call, uint32_t *index)
{
    if (strchr(call->parameters[0], '.'))
        return lookup_task(call, index);
    struct job *job = lookup_job(call);
    if (job && !job_find_by_task_text(call->model, call->parameters[0], index))
        *index = job_index_at(job, 0);
    return job;
}

struct node *lookup_node(struct call *call)
{
    return found(call, node_find(call->model, call->parameters[0]), "node", "`berth nodes` lists them");
}

struct queue *lookup_queue(struct call *call)
{
    return found(call, queue_find(call->model, call->parameters[0]), "queue", "`berth queues` lists them");
}

struct schedule *lookup_schedule(struct call *call)
{
    return found(call, schedule_find(call->model, call->parameters[0]), "schedule", "`berth schedules` lists them");
}

bool lookup_check_owner(struct call *call, const struct job *job, const char *action)
{
    return call_acts_for(call, job->account->user) ||
           error_set(call->error, ERROR_FORBIDDEN, "the job belongs to %s; only they or an admin may %s",
                     job->account->user, action);
}
