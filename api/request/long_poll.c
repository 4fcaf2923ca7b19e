#include "api/request/long_poll.h"

#include "base/text.h"
#include "service/model/node/node.h"
#include "service/model/task/task.h"

#include <assert.h>

/* Exists while it has a long poll. */
struct long_poll_subject {
    long_poll_key key;
    struct list long_polls;
    struct list notified;
};

struct long_polls {
    struct timers *timers;
    GHashTable *subjects;
    struct list notified;
    unsigned count;
    struct model_observer observer;
};

long_poll_key long_poll_key_of_job(struct id job)
{
    return job.counter << 1;
}

long_poll_key long_poll_key_of_node(const char *name)
{
    return (long_poll_key)text_hash(name) << 1 | 1;
}

void long_polls_notify(struct long_polls *long_polls, long_poll_key key)
{
    struct long_poll_subject *subject = g_hash_table_lookup(long_polls->subjects, &key);
    if (subject)
        list_append(&long_polls->notified, &subject->notified);
}

static void notify_all(struct long_polls *long_polls)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, long_polls->subjects);
    for (void *subject; g_hash_table_iter_next(&each, NULL, &subject);)
        list_append(&long_polls->notified, &((struct long_poll_subject *)subject)->notified);
}

static void on_job(void *long_polls, struct job *job)
{
    long_polls_notify(long_polls, long_poll_key_of_job(job->id));
}

static void on_task(void *long_polls, struct task *task)
{
    on_job(long_polls, task->job);
}

static void on_node(void *long_polls, struct node *node)
{
    if (long_polls_count(long_polls) > 0)
        long_polls_notify(long_polls, long_poll_key_of_node(node->name));
}

static void on_attempt(void *long_polls, struct attempt *attempt)
{
    on_node(long_polls, attempt->node);
}

struct long_polls *long_polls_create(struct timers *timers)
{
    struct long_polls *long_polls = g_new0(struct long_polls, 1);
    long_polls->timers = timers;
    long_polls->subjects = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    list_init(&long_polls->notified);
    return long_polls;
}

void long_polls_destroy(struct long_polls *long_polls)
{
    if (!long_polls)
        return;
    assert(long_polls->count == 0);
    g_hash_table_destroy(long_polls->subjects);
    g_free(long_polls);
}

void long_polls_observe(struct long_polls *long_polls, struct model *model)
{
    long_polls->observer = (struct model_observer){
        .context = long_polls,
        .job_changed = on_job,
        .job_removed = on_job,
        .task_changed = on_task,
        .step_changed = on_job,
        .attempt_began = on_attempt,
        .attempt_ended = on_attempt,
        .attempt_stopping = on_attempt,
        .attempt_updated = on_attempt,
        .node_changed = on_node,
        .node_removed = on_node,
    };
    model_observe(model, &long_polls->observer);
    notify_all(long_polls);
}

void long_polls_remove(struct long_poll *long_poll)
{
    assert(long_poll->subject);
    struct long_poll_subject *subject = g_steal_pointer(&long_poll->subject);
    long_poll->long_polls->count--;
    timers_cancel(long_poll->long_polls->timers, &long_poll->timer);
    list_remove(&long_poll->link);
    if (list_is_empty(&subject->long_polls)) {
        list_remove(&subject->notified);
        g_hash_table_remove(long_poll->long_polls->subjects, &subject->key);
    }
}

static void on_deadline(struct timer *timer)
{
    struct long_poll *long_poll = CONTAINER_OF(timer, struct long_poll, timer);
    long_polls_remove(long_poll);
    long_poll->release(long_poll);
}

void long_polls_add(struct long_polls *long_polls, struct long_poll *long_poll, long_poll_key key, int64_t deadline_ms)
{
    assert(!long_poll->subject);
    struct long_poll_subject *subject = g_hash_table_lookup(long_polls->subjects, &key);
    if (!subject) {
        subject = g_new0(struct long_poll_subject, 1);
        subject->key = key;
        list_init(&subject->long_polls);
        g_hash_table_insert(long_polls->subjects, &subject->key, subject);
    }
    long_poll->long_polls = long_polls;
    long_poll->subject = subject;
    long_poll->timer.fire = on_deadline;
    list_append(&subject->long_polls, &long_poll->link);
    timers_set(long_polls->timers, &long_poll->timer, deadline_ms);
    long_polls->count++;
}

struct long_poll *long_polls_next(struct long_polls *long_polls, long_poll_key key, struct long_poll *previous)
{
    const struct long_poll_subject *subject =
        long_polls->count > 0 ? g_hash_table_lookup(long_polls->subjects, &key) : NULL;
    if (!subject)
        return NULL;
    struct list *next = previous ? previous->link.next : subject->long_polls.next;
    return next == &subject->long_polls ? NULL : CONTAINER_OF(next, struct long_poll, link);
}

unsigned long_polls_count(const struct long_polls *long_polls)
{
    return long_polls->count;
}

/* Releasing one may add or remove others, so all are picked before any is released. */
static void release_notified(struct long_polls *long_polls, bool due_or_not)
{
    g_autoptr(GPtrArray) picked = g_ptr_array_new();
    LIST_EACH(struct long_poll_subject, subject, &long_polls->notified, notified) {
        list_remove(&subject->notified);
        LIST_EACH(struct long_poll, long_poll, &subject->long_polls, link)
            if (due_or_not || long_poll->is_due(long_poll))
                g_ptr_array_add(picked, long_poll);
    }
    for (unsigned i = 0; i < picked->len; i++)
        long_polls_remove(picked->pdata[i]);
    for (unsigned i = 0; i < picked->len; i++) {
        struct long_poll *long_poll = picked->pdata[i];
        long_poll->release(long_poll);
    }
}

void long_polls_check(struct long_polls *long_polls)
{
    if (!list_is_empty(&long_polls->notified))
        release_notified(long_polls, false);
}

void long_polls_release_all(struct long_polls *long_polls)
{
    notify_all(long_polls);
    release_notified(long_polls, true);
}
