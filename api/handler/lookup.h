/* Finds what the first parameter of a call names. Each returns NULL, with a 404 in the call, if there is none. */
#pragma once

#include "api/handler/call.h"
#include "service/model/node/node.h"
#include "service/model/task/task.h"
#include "service/model/user/schedule.h"

/* By its id or any of its numbers. */
struct job *lookup_job(struct call *call);
/* For what changes all of a job: a number that names only one of its tasks gets a 422. */
struct job *lookup_whole_job(struct call *call);
/* The job of "JOB.INDEX" or of a task's number. The task exists, but need not have an object. */
struct job *lookup_task(struct call *call, uint32_t *index);
/* The same, where a job stands for its first task. */
struct job *lookup_task_or_first(struct call *call, uint32_t *index);
struct node *lookup_node(struct call *call);
struct queue *lookup_queue(struct call *call);
struct schedule *lookup_schedule(struct call *call);

/* A 403 unless the caller acts for the job's user. `action` ends the sentence "only they or an admin may ...". */
bool lookup_check_owner(struct call *call, const struct job *job, const char *action);
