#include "api/handler/lookup.h"

#include "service/model/job/index.h"

static void *found(struct call *call, void *subject, const char *noun, const char *hint)
{
    if (!subject)
        error_set(call->error, ERROR_NOT_FOUND, "there is no %s \"%.300s\"; %s", noun, call->parameters[0], hint);
    return subject;
}

struct job *lookup_job(struct call *call)
{
    struct id id;
    struct job *job = id_parse(call->parameters[0], &id) ? job_find(call->model, id) : NULL;
    return found(call, job, "job", "`berth jobs` lists those that are still kept");
}

struct job *lookup_task(struct call *call, uint32_t *index)
{
    struct id id;
    struct job *job = id_parse_task(call->parameters[0], &id, index) ? job_find(call->model, id) : NULL;
    return found(call, job && (*index < job->settings.count || task_find(job, *index)) ? job : NULL, "task",
                 "a task's id is its job's, a dot, and an index from 0");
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
