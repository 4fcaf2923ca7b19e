#include "service/model/job/notify.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "service/model/job/dependency.h"
#include "service/model/job/details.h"

enum {
    TAG_JOB = 1,
    TAG_STATE,
    TAG_NAME,
    TAG_USER,
    TAG_QUEUE,
    TAG_TO,
    TAG_PENDING,
    TAG_RUNNING,
    TAG_SUCCEEDED,
    TAG_FAILED,
    TAG_CANCELLED,
    TAG_FAILED_DEPENDENCY,
};

const char *const NOTIFY_ON_NAMES[] = {"end", "failure", "success", "start", NULL};

static void add_notice(struct model *model, struct hook *hook, const char *id, const struct notify_facts *facts)
{
    char job[ID_TEXT_SIZE];
    g_autoptr(GString) out = g_string_new(NULL);
    codec_put_text(out, TAG_JOB, notify_is_test(facts) ? NULL : id_format(facts->job, job));
    codec_put_number(out, TAG_STATE, facts->state);
    codec_put_text(out, TAG_NAME, facts->name);
    codec_put_text(out, TAG_USER, facts->user);
    codec_put_text(out, TAG_QUEUE, facts->queue);
    codec_put_text(out, TAG_TO, facts->to);
    codec_put_unless(out, TAG_PENDING, facts->tasks.pending, 0);
    codec_put_unless(out, TAG_RUNNING, facts->tasks.running, 0);
    codec_put_unless(out, TAG_SUCCEEDED, facts->tasks.succeeded, 0);
    codec_put_unless(out, TAG_FAILED, facts->tasks.failed, 0);
    codec_put_unless(out, TAG_CANCELLED, facts->tasks.cancelled, 0);
    codec_put_unless(out, TAG_FAILED_DEPENDENCY, facts->has_failed_dependency, false);
    notice_add(model, hook, id, facts->user, bytes_of(out));
}

bool notify_facts_decode(struct bytes encoded, struct notify_facts *facts)
{
    *facts = (struct notify_facts){.name = "", .user = "", .queue = ""};
    const char **texts[] = {&facts->name, &facts->user, &facts->queue, &facts->to};
    struct task_counts *tasks = &facts->tasks;
    uint32_t *counts[] = {&tasks->pending, &tasks->running, &tasks->succeeded, &tasks->failed, &tasks->cancelled};
    struct codec_reader field = codec_read(encoded);
    while (codec_next(&field)) {
        if (field.tag == TAG_JOB && !id_parse(codec_text(&field), &facts->job))
            return false;
        if (field.tag == TAG_STATE)
            facts->state = (enum job_state)codec_number(&field, JOB_PENDING, JOB_CANCELLED);
        else if (field.tag == TAG_FAILED_DEPENDENCY)
            facts->has_failed_dependency = field.number;
        else if (field.tag >= TAG_NAME && field.tag <= TAG_TO)
            *texts[field.tag - TAG_NAME] = codec_text(&field);
        else if (field.tag >= TAG_PENDING && field.tag <= TAG_CANCELLED)
            *counts[field.tag - TAG_PENDING] = (uint32_t)codec_number(&field, 0, JOB_COUNT_MAX);
    }
    return !field.damaged;
}

void notify_test(struct model *model, struct hook *hook, const char *user, const char *to)
{
    g_autofree char *id = g_strdup_printf("test.%" PRId64 ".%u", model->now_ms, g_hash_table_size(model->notices));
    add_notice(model, hook, id, &(struct notify_facts){.user = user, .to = to});
}

static bool asks_for(const char *const *entry, const struct notify_facts *facts)
{
    enum job_state state = facts->state;
    switch (text_index(entry[NOTIFY_ITEM_ON], NOTIFY_ON_NAMES)) {
    case NOTIFY_END:
        return state != JOB_RUNNING;
    case NOTIFY_FAILURE:
        return state == JOB_FAILED || facts->has_failed_dependency;
    case NOTIFY_SUCCESS:
        return state == JOB_SUCCEEDED;
    case NOTIFY_START:
        return state == JOB_RUNNING;
    default:
        return false;
    }
}

/* The number of the first entry with the same receiver. A notice's id has it, so a receiver is told once even if
 * several entries ask, as `end` and `failure` may. */
static ptrdiff_t receiver_number(const char *const *entries, const char *const *entry)
{
    const char *const *first = entries;
    while (strcmp(first[NOTIFY_ITEM_HOOK], entry[NOTIFY_ITEM_HOOK]) != 0 ||
           strcmp(first[NOTIFY_ITEM_TO], entry[NOTIFY_ITEM_TO]) != 0)
        first += NOTIFY_ITEMS;
    return (first - entries) / NOTIFY_ITEMS;
}

static struct task_counts counts_at_event(const struct job *job)
{
    /* The other members of a gang are placed in the same step as its first. */
    bool is_gangs_start = job->settings.gang && job->is_unfinished;
    return is_gangs_start ? (struct task_counts){.running = job->settings.count} : job_counts(job);
}

void notify_of_event(struct model *model, const struct job *job)
{
    if (!model->leads || g_tree_nnodes(model->hooks) == 0 || !job_has_notify(job))
        return;
    g_autoptr(job_details_t) details = job_details(job);
    g_autofree char *name = text_cut(job_public_name(job) ? job_public_name(job) : "", NOTIFY_NAME_BYTES_MAX);
    struct notify_facts facts = {job->id, job_state(job),     counts_at_event(job),     dependency_has_failed(job),
                                 name,    job->account->user, job->account->queue->path};
    for (const char *const *entry = details->notify; *entry; entry += NOTIFY_ITEMS) {
        struct hook *hook = hook_find(model, entry[NOTIFY_ITEM_HOOK]);
        if (!hook || !asks_for(entry, &facts))
            continue;
        char job_id[ID_TEXT_SIZE];
        g_autofree char *id = g_strdup_printf("%s.%s.%td", id_format(job->id, job_id), JOB_STATE_NAMES[facts.state],
                                              receiver_number(details->notify, entry));
        facts.to = *entry[NOTIFY_ITEM_TO] ? entry[NOTIFY_ITEM_TO] : NULL;
        add_notice(model, hook, id, &facts);
    }
}
