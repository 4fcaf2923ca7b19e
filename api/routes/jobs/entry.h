/* Who may reach which attempt on its node, for the routes that call a node about a task. */
#pragma once

#include "api/handler/call.h"
#include "base/text.h"
#include "protocol/capability.h"
#include "service/model/task/task.h"

/* What the model says of the entry. It points to nothing, so it outlasts the call. */
struct entry {
    char task[TASK_ID_TEXT_SIZE], attempt[ID_TEXT_SIZE], node[TEXT_NAME_MAX + 1], caller[TEXT_NAME_MAX + 1];
    char user[TEXT_NAME_MAX + 1]; /* the job's */
    bool is_live;
};

/* The newest attempt of the task that the first parameter names, which has started; else NULL. A job's id stands for
 * its first task. */
const struct attempt *entry_find(struct call *call, struct entry *entry);
/* Whether its node is there, and has the capability. */
bool entry_check_node(struct call *call, const struct attempt *attempt, enum capability capability);
/* For calls_start() and calls_ask(). */
cJSON *entry_notice(const struct entry *entry, const char *kind);
