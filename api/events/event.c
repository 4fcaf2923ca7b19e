#include "api/events/event.h"

#include "base/json/write.h"
#include "base/text.h"
#include "service/model/job/index.h"

struct event event_of_job(const struct model *model, const struct job *job)
{
    return (struct event){EVENT_JOB, JOB_STATE_NAMES[job_state(job)], model->now_ms, job->id,
                          .counts = job_counts(job)};
}

struct event event_of_task(const struct model *model, const struct job *job, uint32_t index)
{
    const struct task *task = task_find(job, index);
    struct event event = {EVENT_TASK, TASK_STATE_NAMES[task_state(job, index)], model->now_ms, job->id,
                          .task = {index, .exit_code = NO_EXIT_CODE}};
    const struct attempt *attempt = task ? task->attempt : NULL;
    if (attempt) {
        event.node = g_ref_string_acquire(attempt->node_name);
        event.task.attempts = attempt->number + 1;
    }
    if (attempt && !attempt->node) {
        event.task.exit_code = attempt->outcome.exit_code;
        event.task.reason = attempt->outcome.reason;
    }
    return event;
}

struct event event_of_node(const struct model *model, const char *name, const struct node *node)
{
    return (struct event){EVENT_NODE, node ? NODE_STATE_NAMES[node_state(node)] : "deleted", model->now_ms,
                          .node = g_ref_string_new(name)};
}

void event_release(struct event *event)
{
    g_clear_pointer(&event->node, g_ref_string_release);
}

bool event_node_has_changed(struct node *node)
{
    const char *texts[] = {node->address, node->version, node->note};
    uint64_t parts[5 + G_N_ELEMENTS(texts)] = {
        node_state(node),
        node->disabled_gpus,
        node->unusable_gpus,
        text_hash_bytes(&node->capacity, sizeof node->capacity),
        text_hash_bytes(node->labels->encoded->str, node->labels->encoded->len),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        parts[5 + i] = texts[i] ? text_hash(texts[i]) : 0;

    void *looks = GUINT_TO_POINTER(text_hash_bytes(parts, sizeof parts) | 1);
    bool is_news = looks != node->api_data;
    node->api_data = looks;
    return is_news;
}

static void put_job(cJSON *data, const struct event *event, struct model *model)
{
    char id[ID_TEXT_SIZE];
    json_put(data, "id", json_text(id_format(event->job, id)));
    const struct job *job = model ? job_find(model, event->job) : NULL;
    json_put(data, "name", json_text(job ? job_public_name(job) : NULL));
    json_put(data, "user", json_text(job ? job->account->user : NULL));
    json_put(data, "queue", json_text(job ? job->account->queue->path : NULL));

    cJSON *tasks = json_put(data, "tasks", json_object());
    json_put(tasks, "pending", json_integer(event->counts.pending));
    json_put(tasks, "running", json_integer(event->counts.running));
    json_put(tasks, "succeeded", json_integer(event->counts.succeeded));
    json_put(tasks, "failed", json_integer(event->counts.failed));
    json_put(tasks, "cancelled", json_integer(event->counts.cancelled));
}

static void put_task(cJSON *data, const struct event *event)
{
    char id[TASK_ID_TEXT_SIZE];
    json_put(data, "id", json_text(id_format_task(event->job, event->task.index, id)));
    json_put(data, "job", json_text(id_format(event->job, id)));
    json_put(data, "index", json_integer(event->task.index));
    json_put(data, "attempt", event->task.attempts ? json_integer(event->task.attempts - 1) : json_null());
    json_put(data, "node", json_text(event->node));
    json_put(data, "exit_code",
             event->task.exit_code == NO_EXIT_CODE ? json_null() : json_integer(event->task.exit_code));
    json_put(data, "reason", json_text(event->task.reason ? END_REASON_NAMES[event->task.reason] : NULL));
}

void event_write(const struct event *event, struct model *model, GString *out)
{
    static const char *const KINDS[] = {[EVENT_JOB] = "job", [EVENT_TASK] = "task", [EVENT_NODE] = "node"};
    g_autoptr(cJSON) data = json_object();
    if (event->kind == EVENT_JOB)
        put_job(data, event, model);
    else if (event->kind == EVENT_TASK)
        put_task(data, event);
    else
        json_put(data, "name", json_text(event->node));
    json_put(data, "state", json_text(event->state));
    json_put(data, "at", json_time(event->at_ms));

    g_string_append_printf(out, "event: %s\ndata: ", KINDS[event->kind]);
    json_print(out, data);
    g_string_append(out, "\n\n");
}
