#include "api/request/long_poll.h"

#include "base/text.h"
#include "service/model/node/node.h"
#include "service/model/task/task.h"

/* Exists while it has a hold. */
struct subject {
    hold_key key;
    struct list holds;
    struct list stirred;
};

struct holds {
    struct timers *timers;
    GHashTable *subjects;
    struct list stirred;
    unsigned count;
    struct model_observer observer;
};

hold_key hold_key_of_job(struct id job)
{
    return job.counter << 1;
}

hold_key hold_key_of_node(const char *name)
{
    return (hold_key)text_hash(name) << 1 | 1;
}

void holds_stir(struct holds *holds, hold_key key)
{
    struct subject *subject = g_hash_table_lookup(holds->subjects, &key);
    if (subject)
        list_append(&holds->stirred, &subject->stirred);
}

static void stir_all(struct holds *holds)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, holds->subjects);
    for (void *subject; g_hash_table_iter_next(&each, NULL, &subject);)
        list_append(&holds->stirred, &((struct subject *)subject)->stirred);
}

static void on_job(void *holds, struct job *job)
{
    holds_stir(holds, hold_key_of_job(job->id));
}

static void on_task(void *holds, struct task *task)
{
    on_job(holds, task->job);
}

static void on_node(void *holds, struct node *node)
{
    if (holds_count(holds) > 0)
        holds_stir(holds, hold_key_of_node(node->name));
}

static void on_attempt(void *holds, struct attempt *attempt)
{
    on_node(holds, attempt->node);
}

struct holds *holds_create(struct timers *timers)
{
    struct holds *holds = g_new0(struct holds, 1);
    holds->timers = timers;
    holds->subjects = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    list_init(&holds->stirred);
    return holds;
}

void holds_destroy(struct holds *holds)
{
    if (!holds)
        return;
    g_hash_table_destroy(holds->subjects);
    g_free(holds);
}

void holds_observe(struct holds *holds, struct model *model)
{
    holds->observer = (struct model_observer){
        .context = holds,
        .job_changed = on_job,
        .job_removed = on_job,
        .task_changed = on_task,
        .attempt_began = on_attempt,
        .attempt_ended = on_attempt,
        .attempt_stopping = on_attempt,
        .node_changed = on_node,
        .node_removed = on_node,
    };
    model_observe(model, &holds->observer);
    stir_all(holds);
}

void holds_remove(struct hold *hold)
{
    struct subject *subject = g_steal_pointer(&hold->subject);
    hold->holds->count--;
    timers_cancel(hold->holds->timers, &hold->timer);
    list_remove(&hold->link);
    if (list_is_empty(&subject->holds)) {
        list_remove(&subject->stirred);
        g_hash_table_remove(hold->holds->subjects, &subject->key);
    }
}

static void on_deadline(struct timer *timer)
{
    struct hold *hold = CONTAINER_OF(timer, struct hold, timer);
    holds_remove(hold);
    hold->release(hold);
}

void holds_add(struct holds *holds, struct hold *hold, hold_key key, int64_t deadline_ms)
{
    struct subject *subject = g_hash_table_lookup(holds->subjects, &key);
    if (!subject) {
        subject = g_new0(struct subject, 1);
        subject->key = key;
        list_init(&subject->holds);
        g_hash_table_insert(holds->subjects, &subject->key, subject);
    }
    hold->holds = holds;
    hold->subject = subject;
    hold->timer.fire = on_deadline;
    list_append(&subject->holds, &hold->link);
    timers_set(holds->timers, &hold->timer, deadline_ms);
    holds->count++;
}

struct hold *holds_next(struct holds *holds, hold_key key, struct hold *previous)
{
    const struct subject *subject = holds->count > 0 ? g_hash_table_lookup(holds->subjects, &key) : NULL;
    if (!subject)
        return NULL;
    struct list *next = previous ? previous->link.next : subject->holds.next;
    return next == &subject->holds ? NULL : CONTAINER_OF(next, struct hold, link);
}

unsigned holds_count(const struct holds *holds)
{
    return holds->count;
}

/* Releasing one may add or remove others, so all are picked before any is released. */
static void release_stirred(struct holds *holds, bool due_or_not)
{
    g_autoptr(GPtrArray) picked = g_ptr_array_new();
    LIST_EACH(struct subject, subject, &holds->stirred, stirred) {
        list_remove(&subject->stirred);
        LIST_EACH(struct hold, hold, &subject->holds, link)
            if (due_or_not || hold->is_due(hold))
                g_ptr_array_add(picked, hold);
    }
    for (unsigned i = 0; i < picked->len; i++)
        holds_remove(picked->pdata[i]);
    for (unsigned i = 0; i < picked->len; i++) {
        struct hold *hold = picked->pdata[i];
        hold->release(hold);
    }
}

void holds_review(struct holds *holds)
{
    if (!list_is_empty(&holds->stirred))
        release_stirred(holds, false);
}

void holds_release_all(struct holds *holds)
{
    stir_all(holds);
    release_stirred(holds, true);
}
