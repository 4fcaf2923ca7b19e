/* Finds what the first parameter of a call names. Each returns NULL, with a 404 in the call, if there is none. */
#pragma once

#include "api/handler/call.h"
#include "service/model/node/node.h"
#include "service/model/task/task.h"
#include "service/model/user/schedule.h"

struct job *lookup_job(struct call *call);
/* The job of "JOB.INDEX". The task exists, but need not have an object. */
struct job *lookup_task(struct call *call, uint32_t *index);
struct node *lookup_node(struct call *call);
struct queue *lookup_queue(struct call *call);
struct schedule *lookup_schedule(struct call *call);

/* A 403 unless the caller acts for the job's user. `action` ends the sentence "only they or an admin may ...". */
bool lookup_check_owner(struct call *call, const struct job *job, const char *action);
