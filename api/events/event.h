/* What a job, a task or a node had become after one commit. An event shows nothing that a reader's token may not see.
 */
#pragma once

#include "service/model/node/node.h"
#include "service/model/task/task.h"

enum event_kind { EVENT_JOB, EVENT_TASK, EVENT_NODE };

struct event {
    enum event_kind kind;
    const char *state; /* static */
    int64_t at_ms;
    struct id job;
    char *node; /* a GRefString, or NULL */
    union {
        struct task_counts counts;
        struct {
            uint32_t index, attempts;
            int32_t exit_code;
            enum end_reason reason;
        } task;
    };
};

struct event event_of_job(const struct model *model, const struct job *job);
struct event event_of_task(const struct model *model, const struct job *job, uint32_t index);
/* `node` is NULL if it was deleted. */
struct event event_of_node(const struct model *model, const char *name, const struct node *node);
void event_release(struct event *event);

/* Whether the node looks other than when this was last asked. Its record also changes with its heartbeats' numbers. */
bool event_node_has_changed(struct node *node);

/* Appends its `event:` and `data:` lines, and the empty one. `model` adds what names a job, and may be NULL. */
void event_write(const struct event *event, struct model *model, GString *out);
