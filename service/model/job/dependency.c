#include "service/model/job/dependency.h"

#include <string.h>

#include "service/model/core/record_type.h"
#include "service/model/job/awaited.h"

enum { TAG_VERDICT = 1, TAG_EDGE };
enum { TAG_JOB = 1, TAG_ON, TAG_EACH, TAG_SETTLED, TAG_TASK, TAG_DELAY, TAG_MET_AT };

const char *const DEPENDENCY_CONDITION_NAMES[] = {"success", "failure", "end", "start", "no_success", NULL};

#define COMPARE(one, other) (((one) > (other)) - ((one) < (other)))

/* All that is awaited of one job lies together. */
static gint compare_awaited(gconstpointer one, gconstpointer other, gpointer unused G_GNUC_UNUSED)
{
    const struct awaited *first = one, *second = other;
    if (first->job.counter != second->job.counter)
        return COMPARE(first->job.counter, second->job.counter);
    if (first->job.origin != second->job.origin)
        return COMPARE(first->job.origin, second->job.origin);
    return first->task != second->task ? COMPARE(first->task, second->task) : first->is_start - second->is_start;
}

bool dependency_has_failed(const struct job *job)
{
    const struct dependencies *dependencies = job_dependencies(job);
    bool failed_by_drops =
        job_count_dropped(job) > 0 && !job->is_unfinished && !job->cancelled_at_ms && job_counts(job).failed == 0;
    return failed_by_drops || (dependencies && dependencies->verdict == DEPENDENCY_FAILED);
}

GTree *dependency_tree_create(void)
{
    return g_tree_new_full(compare_awaited, NULL, NULL, g_free);
}

static struct awaited *find_awaited(const struct model *model, struct id job, uint32_t task, bool is_start)
{
    return g_tree_lookup(model->awaited, &(struct awaited){job, task, is_start});
}

static bool is_early(const struct awaited *awaited)
{
    return awaited->task != NO_INDEX || awaited->is_start;
}

static struct awaited *ensure_awaited(struct model *model, const struct dependency *dependency)
{
    struct awaited key = {dependency->job, dependency->is_on_task ? dependency->task : NO_INDEX,
                          dependency->on == ON_START};
    struct awaited *awaited = g_tree_lookup(model->awaited, &key);
    if (awaited)
        return awaited;
    awaited = g_memdup2(&key, sizeof key);
    list_init(&awaited->edges);
    list_init(&awaited->paired_edges);
    g_tree_insert(model->awaited, awaited, awaited);
    model->awaited_early += is_early(awaited);
    return awaited;
}

static struct dependencies *allocate(struct job *job, size_t count)
{
    return job_ensure_extras(job)->dependencies =
               g_malloc(sizeof(struct dependencies) + count * sizeof(struct dependency_edge));
}

struct dependencies *dependency_attach(struct job *job, const struct dependency *after, size_t count)
{
    if (count == 0)
        return NULL;
    struct dependencies *all = allocate(job, count);
    *all = (struct dependencies){DEPENDENCY_OPEN, (uint32_t)count};
    for (size_t index = 0; index < count; index++) {
        all->edges[index] = (struct dependency_edge){.dependency = after[index], .dependant = job};
        all->each_count += after[index].each;
    }
    return all;
}

static bool is_met_sooner(const struct heap_link *one, const struct heap_link *other)
{
    return CONTAINER_OF(one, struct dependency_edge, in_delays)->met_at_ms <
           CONTAINER_OF(other, struct dependency_edge, in_delays)->met_at_ms;
}

static void open_edge(struct model *model, struct dependency_edge *edge)
{
    job_dependencies(edge->dependant)->listening += !edge->dependency.each;
    if (edge->met_at_ms) {
        heap_place(&model->delays, &edge->in_delays, is_met_sooner);
        return;
    }
    struct awaited *awaited = edge->awaited = ensure_awaited(model, &edge->dependency);
    list_append(edge->dependency.each ? &awaited->paired_edges : &awaited->edges, &edge->link);
    list_append(&model->awaited_to_check, &awaited->to_check);
}

void dependency_listen(struct model *model, struct job *job)
{
    struct dependencies *all = job_dependencies(job);
    for (uint32_t index = 0; all && index < all->count; index++)
        if (all->edges[index].dependency.each ? !all->edges[index].is_settled : all->verdict == DEPENDENCY_OPEN)
            open_edge(model, &all->edges[index]);
}

void dependency_close(struct model *model, struct dependency_edge *edge)
{
    struct awaited *awaited = g_steal_pointer(&edge->awaited);
    if (!awaited && !heap_holds(&edge->in_delays))
        return;
    job_dependencies(edge->dependant)->listening -= !edge->dependency.each;
    heap_remove(&model->delays, &edge->in_delays, is_met_sooner);
    list_remove(&edge->link);
    if (awaited && list_is_empty(&awaited->edges) && list_is_empty(&awaited->paired_edges)) {
        list_remove(&awaited->to_check);
        model->awaited_early -= is_early(awaited);
        g_tree_remove(model->awaited, awaited);
    }
}

void dependency_close_all(struct model *model, struct job *job)
{
    struct dependencies *all = job_dependencies(job);
    for (uint32_t index = 0; all && all->listening > 0; index++)
        if (!all->edges[index].dependency.each)
            dependency_close(model, &all->edges[index]);
}

void dependency_stop_listening(struct model *model, struct job *job)
{
    struct dependencies *all = job_dependencies(job);
    for (uint32_t index = 0; all && index < all->count; index++)
        dependency_close(model, &all->edges[index]);
}

struct list *dependency_paired_edges(const struct model *model, const struct job *job)
{
    struct awaited *awaited = find_awaited(model, job->id, NO_INDEX, false);
    return awaited && !list_is_empty(&awaited->paired_edges) ? &awaited->paired_edges : NULL;
}

static void note(struct model *model, struct awaited *awaited)
{
    if (awaited && !list_is_linked(&awaited->to_check))
        list_append(&model->awaited_to_check, &awaited->to_check);
}

void dependency_note_end(struct model *model, struct job *job)
{
    dependency_close_all(model, job);
    for (GTreeNode *entry = g_tree_lower_bound(model->awaited, &(struct awaited){job->id});
         entry && id_equal(((struct awaited *)g_tree_node_value(entry))->job, job->id); entry = g_tree_node_next(entry))
        note(model, g_tree_node_value(entry));
}

void dependency_note_task(struct model *model, const struct job *job, uint32_t index)
{
    if (model->awaited_early == 0)
        return;
    note(model, find_awaited(model, job->id, index, false));
    note(model, find_awaited(model, job->id, index, true));
    note(model, find_awaited(model, job->id, NO_INDEX, true));
}

int64_t dependency_next_due_ms(const struct model *model)
{
    const struct heap_link *first = heap_first(&model->delays);
    return first ? CONTAINER_OF(first, struct dependency_edge, in_delays)->met_at_ms : NEVER;
}

bool dependency_has_checks(const struct model *model)
{
    return !list_is_empty(&model->awaited_to_check) || dependency_next_due_ms(model) <= model->now_ms;
}

struct dependency_edge *dependency_next_check(const struct model *model)
{
    if (list_is_empty(&model->awaited_to_check))
        return CONTAINER_OF(heap_first(&model->delays), struct dependency_edge, in_delays);
    struct awaited *awaited = CONTAINER_OF(model->awaited_to_check.next, struct awaited, to_check);
    struct list *edges = list_is_empty(&awaited->edges) ? &awaited->paired_edges : &awaited->edges;
    return CONTAINER_OF(edges->next, struct dependency_edge, link);
}

void dependency_keep_listening(struct dependency_edge *edge)
{
    list_remove(&edge->awaited->to_check);
}

void dependency_begin_delay(struct model *model, struct dependency_edge *edge, int64_t met_at_ms)
{
    dependency_close(model, edge);
    edge->met_at_ms = met_at_ms;
    open_edge(model, edge);
}

bool dependency_is_plain(const struct job *job)
{
    const struct dependencies *all = job_dependencies(job);
    bool is_plain = !all || (all->each_count == 0 && !job->settings.after_any);
    for (uint32_t index = 0; all && is_plain && index < all->count; index++)
        is_plain = all->edges[index].dependency.on <= ON_END && !all->edges[index].dependency.is_on_task;
    return is_plain;
}

void dependency_encode(GString *out, unsigned tag, const struct job *job)
{
    const struct dependencies *all = job_dependencies(job);
    if (!all)
        return;
    size_t begun = codec_begin(out, tag);
    codec_put_number(out, TAG_VERDICT, all->verdict);
    for (const struct dependency_edge *edge = all->edges; edge < all->edges + all->count; edge++) {
        char id[ID_TEXT_SIZE];
        size_t edge_begun = codec_begin(out, TAG_EDGE);
        codec_put_text(out, TAG_JOB, id_format(edge->dependency.job, id));
        codec_put_unless(out, TAG_ON, edge->dependency.on, ON_SUCCESS);
        codec_put_unless(out, TAG_EACH, edge->dependency.each, false);
        codec_put_unless(out, TAG_SETTLED, edge->is_settled, false);
        if (edge->dependency.is_on_task)
            codec_put_number(out, TAG_TASK, edge->dependency.task);
        codec_put_unless(out, TAG_DELAY, edge->dependency.delay_ms, 0);
        codec_put_unless(out, TAG_MET_AT, edge->met_at_ms, 0);
        codec_end(out, edge_begun);
    }
    codec_end(out, begun);
}

static struct dependency_edge take_edge(struct codec_reader *outer, struct job *job)
{
    struct dependency_edge edge = {.dependant = job};
    bool is_named = false;
    struct codec_reader field = codec_read(outer->bytes);
    while (codec_next(&field)) {
        if (field.tag == TAG_JOB)
            is_named = id_parse(codec_text(&field), &edge.dependency.job);
        else if (field.tag == TAG_ON)
            edge.dependency.on = (enum dependency_condition)codec_number(&field, ON_SUCCESS, ON_NO_SUCCESS);
        else if (field.tag == TAG_EACH)
            edge.dependency.each = field.number;
        else if (field.tag == TAG_SETTLED)
            edge.is_settled = field.number;
        else if (field.tag == TAG_TASK)
            edge.dependency.task = (uint32_t)codec_number(&field, 0, TASK_INDEX_MAX);
        else if (field.tag == TAG_DELAY)
            edge.dependency.delay_ms = codec_number(&field, 0, DURATION_MAX_MS);
        else if (field.tag == TAG_MET_AT)
            edge.met_at_ms = record_time(&field);
        edge.dependency.is_on_task |= field.tag == TAG_TASK;
    }
    bool is_unpairable = edge.dependency.is_on_task || edge.dependency.on == ON_START || edge.met_at_ms;
    outer->damaged |= field.damaged || !is_named || (edge.dependency.each && is_unpairable);
    return edge;
}

bool dependency_apply(struct model *model, struct job *job, struct bytes encoded)
{
    if (encoded.length == 0)
        return true;
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(struct dependency_edge));
    struct dependencies read = {DEPENDENCY_OPEN};
    struct codec_reader field = codec_read(encoded);
    while (codec_next(&field)) {
        if (field.tag == TAG_VERDICT) {
            read.verdict = (enum dependency_verdict)codec_number(&field, DEPENDENCY_OPEN, DEPENDENCY_FAILED);
        } else if (field.tag == TAG_EDGE) {
            struct dependency_edge edge = take_edge(&field, job);
            read.count = g_array_append_val(edges, edge)->len;
            read.each_count += edge.dependency.each;
        }
    }
    if (field.damaged || read.count == 0 || read.each_count > (job_is_sweep(job) ? DEPENDENCIES_EACH_MAX : 0))
        return false;
    dependency_stop_listening(model, job);
    g_free(job_dependencies(job));
    struct dependencies *all = allocate(job, read.count);
    *all = read;
    memcpy(all->edges, edges->data, read.count * sizeof *all->edges);
    dependency_listen(model, job);
    return true;
}
