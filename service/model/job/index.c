#include "service/model/job/index.h"

#include <string.h>

static gint compare_entries(gconstpointer one, gconstpointer other)
{
    uint64_t first = ((const struct job_entry *)one)->counter, second = ((const struct job_entry *)other)->counter;
    return (first > second) - (first < second);
}

static struct job_entry *entries(const struct model *model)
{
    return (struct job_entry *)(void *)model->jobs->data;
}

/* An entry without a number gets the one that follows those before it. */
static void keep_in_order(struct model *model, guint at)
{
    const struct job_entry *before = at > 0 ? &entries(model)[at - 1] : NULL;
    if (before && entries(model)[at].number == 0)
        entries(model)[at].number =
            before->number + (before->job && before->job->number ? job_count_numbers(before->job) : 0);
}

static void sort(struct model *model)
{
    if (!model->jobs_unsorted)
        return;
    g_array_sort(model->jobs, compare_entries);
    model->jobs_unsorted = false;
    for (guint at = 0; model->has_unnumbered_jobs && at < model->jobs->len; at++) {
        entries(model)[at].number = entries(model)[at].job ? entries(model)[at].job->number : 0;
        keep_in_order(model, at);
    }
}

/* How many entries have a lower counter. */
static size_t rank(struct model *model, uint64_t counter)
{
    sort(model);
    size_t low = 0, high = model->jobs->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (entries(model)[middle].counter < counter)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void note_number(struct model *model, const struct job *job)
{
    model->has_unnumbered_jobs |= job->number == 0;
    if (job->number)
        model->last_number = MAX(model->last_number, job->number + job_count_numbers(job) - 1);
}

void job_index(struct model *model, struct job *job)
{
    struct job_entry entry = {job->id.counter, job->number, job};
    model->jobs_unsorted |= model->jobs->len > 0 && entry.counter < entries(model)[model->jobs->len - 1].counter;
    g_array_append_val(model->jobs, entry);
    model->last_job = MAX(model->last_job, entry.counter);
    note_number(model, job);
    keep_in_order(model, model->jobs->len - 1);
}

static struct job_entry *find_entry(struct model *model, struct id id)
{
    for (size_t at = rank(model, id.counter); at < model->jobs->len && entries(model)[at].counter == id.counter; at++)
        if (entries(model)[at].job && entries(model)[at].job->id.origin == id.origin)
            return &entries(model)[at];
    return NULL;
}

struct job *job_find_even_purged(struct model *model, struct id id)
{
    struct job_entry *entry = id.counter <= model->last_job ? find_entry(model, id) : NULL;
    return entry ? entry->job : NULL;
}

struct job *job_find(struct model *model, struct id id)
{
    struct job *job = job_find_even_purged(model, id);
    return job && !job->is_purged ? job : NULL;
}

void job_set_number(struct model *model, struct job *job, uint64_t number)
{
    job->number = number;
    note_number(model, job);
    if (number)
        find_entry(model, job->id)->number = number;
}

struct job *job_find_by_number(struct model *model, uint64_t number)
{
    sort(model);
    size_t low = 0, high = model->jobs->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (entries(model)[middle].number <= number)
            low = middle + 1;
        else
            high = middle;
    }
    struct job *job = low > 0 ? entries(model)[low - 1].job : NULL;
    return job && job->number && !job->is_purged && number - job->number < job_count_numbers(job) ? job : NULL;
}

struct job *job_find_by_text(struct model *model, const char *text)
{
    struct id id;
    uint64_t number;
    if (id_parse(text, &id))
        return job_find(model, id);
    return id_parse_number(text, &number) ? job_find_by_number(model, number) : NULL;
}

struct job *job_find_by_task_text(struct model *model, const char *text, uint32_t *index)
{
    uint64_t number;
    const char *dot = strchr(text, '.');
    if (!id_parse_number(dot ? dot + 1 : text, &number) || (dot && number > TASK_INDEX_MAX))
        return NULL;
    g_autofree char *name = dot ? g_strndup(text, (size_t)(dot - text)) : NULL;
    struct job *job = name ? job_find_by_text(model, name) : job_find_by_number(model, number);
    if (job)
        *index = dot ? (uint32_t)number : job_index_at(job, (uint32_t)(number - job->number));
    return job;
}

static void close_gaps(struct model *model)
{
    guint kept = 0;
    for (guint at = 0; at < model->jobs->len; at++)
        if (entries(model)[at].job)
            entries(model)[kept++] = entries(model)[at];
    g_array_set_size(model->jobs, kept);
    model->purged_entries = 0;
}

void job_unindex(struct model *model, const struct job *job)
{
    find_entry(model, job->id)->job = NULL;
    model->purged_entries++;
    /* A new leader counts on from the newest job that is left, so no gap may stay behind that one. */
    for (; model->jobs->len > 0 && !entries(model)[model->jobs->len - 1].job; model->purged_entries--)
        g_array_set_size(model->jobs, model->jobs->len - 1);
    if (model->purged_entries > model->jobs->len / 2)
        close_gaps(model);
}

struct job_walk job_walk_before(struct model *model, uint64_t counter)
{
    size_t older = rank(model, counter);
    return older ? (struct job_walk){entries(model), entries(model) + older} : (struct job_walk){0};
}

struct job *job_walk_next(struct job_walk *walk)
{
    enum { AHEAD = 16 }; /* a filtered walk would otherwise spend most of its time waiting for memory */
    while (walk->next != walk->first) {
        const struct job *soon = walk->next - walk->first > AHEAD ? walk->next[-AHEAD].job : NULL;
        if (soon) {
            __builtin_prefetch(&soon->account);
            __builtin_prefetch(&soon->is_purged);
        }
        struct job *job = (--walk->next)->job;
        if (job && !job->is_purged)
            return job;
    }
    return NULL;
}

struct id job_coming_id(const struct model *model, size_t earlier)
{
    return (struct id){model->origin, model->last_job + 1 + earlier};
}
