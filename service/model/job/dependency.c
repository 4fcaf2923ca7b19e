#include "service/model/job/dependency.h"

#include "service/model/job/index.h"

enum { TAG_VERDICT = 1, TAG_EDGE };
enum { TAG_JOB = 1, TAG_ON };

const char *const DEPENDENCY_CONDITION_NAMES[] = {"success", "failure", "end", NULL};

/* A job that others wait for. It is found by id and not through the job, because a load meets jobs in any order. */
struct awaited {
    struct id job;
    struct list edges;
    struct list to_check; /* the job may have ended */
};

static enum dependency_verdict verdict_on(const struct job *awaited, enum dependency_condition on)
{
    if (awaited->is_unfinished)
        return DEPENDENCY_OPEN;
    bool holds = on == ON_END || job_state(awaited) == (on == ON_SUCCESS ? JOB_SUCCEEDED : JOB_FAILED);
    return holds ? DEPENDENCY_MET : DEPENDENCY_FAILED;
}

/* A dry run's job may await another of its request, which is not in the model. */
static enum dependency_verdict verdict_by_id(struct model *model, const struct dependency *dependency)
{
    const struct job *awaited = job_find(model, dependency->job);
    if (awaited)
        return verdict_on(awaited, dependency->on);
    return dependency->job.counter > model->last_job ? DEPENDENCY_OPEN : DEPENDENCY_MET;
}

static struct dependencies *attach(struct job *job, const struct dependency *after, size_t count)
{
    struct dependencies *all = g_malloc0(sizeof *all + count * sizeof *all->edges);
    all->count = (uint32_t)count;
    for (size_t index = 0; index < count; index++)
        all->edges[index] = (struct dependency_edge){.dependency = after[index], .dependant = job};
    return job_ensure_extras(job)->dependencies = all;
}

void dependency_attach(struct model *model, struct job *job, const struct dependency *after, size_t count)
{
    if (count == 0)
        return;
    struct dependencies *all = attach(job, after, count);
    all->verdict = DEPENDENCY_MET;
    for (size_t index = 0; index < count && all->verdict != DEPENDENCY_FAILED; index++) {
        enum dependency_verdict verdict = verdict_by_id(model, &after[index]);
        if (verdict != DEPENDENCY_MET)
            all->verdict = verdict;
    }
}

void dependency_listen(struct model *model, struct job *job)
{
    struct dependencies *all = job_dependencies(job);
    if (!all || all->verdict != DEPENDENCY_OPEN)
        return;
    for (struct dependency_edge *edge = all->edges; edge < all->edges + all->count; edge++) {
        struct awaited *awaited = g_hash_table_lookup(model->awaited, &edge->dependency.job);
        if (!awaited) {
            awaited = g_new0(struct awaited, 1);
            awaited->job = edge->dependency.job;
            list_init(&awaited->edges);
            g_hash_table_insert(model->awaited, &awaited->job, awaited);
        }
        edge->awaited = awaited;
        list_append(&awaited->edges, &edge->link);
        list_append(&model->awaited_to_check, &awaited->to_check);
    }
    all->listening = all->count;
}

static void unlink_edge(struct model *model, struct dependency_edge *edge)
{
    struct awaited *awaited = g_steal_pointer(&edge->awaited);
    if (!awaited)
        return;
    job_dependencies(edge->dependant)->listening--;
    list_remove(&edge->link);
    if (list_is_empty(&awaited->edges)) {
        list_remove(&awaited->to_check);
        g_hash_table_remove(model->awaited, &awaited->job);
    }
}

void dependency_stop_listening(struct model *model, struct job *job)
{
    struct dependencies *all = job_dependencies(job);
    for (uint32_t index = 0; all && all->listening > 0; index++)
        unlink_edge(model, &all->edges[index]);
}

void dependency_note_end(struct model *model, struct job *job)
{
    dependency_stop_listening(model, job);
    struct awaited *awaited = g_hash_table_lookup(model->awaited, &job->id);
    if (awaited && !list_is_linked(&awaited->to_check))
        list_append(&model->awaited_to_check, &awaited->to_check);
}

bool dependency_has_checks(const struct model *model)
{
    return !list_is_empty(&model->awaited_to_check);
}

struct job *dependency_check_next(struct model *model)
{
    struct awaited *awaited = CONTAINER_OF(model->awaited_to_check.next, struct awaited, to_check);
    struct dependency_edge *edge = CONTAINER_OF(awaited->edges.next, struct dependency_edge, link);
    const struct job *job = job_find(model, awaited->job);
    enum dependency_verdict verdict = job ? verdict_on(job, edge->dependency.on) : DEPENDENCY_MET;
    if (verdict == DEPENDENCY_OPEN) {
        list_remove(&awaited->to_check);
        return NULL;
    }
    struct dependencies *all = job_dependencies(edge->dependant);
    unlink_edge(model, edge);
    if (verdict == DEPENDENCY_MET && all->listening > 0)
        return NULL;
    all->verdict = verdict;
    return edge->dependant;
}

static void describe(struct model *model, const struct dependency *dependency, GString *out)
{
    static const char *const verbs[] = {[ON_SUCCESS] = "succeed", [ON_FAILURE] = "fail", [ON_END] = "end"};
    const struct job *awaited = job_find(model, dependency->job);
    char id[ID_TEXT_SIZE];
    if (awaited)
        g_string_append_printf(out, "job %s (%s)", id_format(awaited->id, id), JOB_STATE_NAMES[job_state(awaited)]);
    else
        g_string_append(out, "an earlier job of its request");
    g_string_append_printf(out, " to %s", verbs[dependency->on]);
}

void dependency_explain(struct model *model, const struct job *job, GString *out)
{
    const struct dependencies *all = job_dependencies(job);
    const struct dependency *first = NULL;
    uint32_t open = 0;
    for (const struct dependency_edge *edge = all->edges; edge < all->edges + all->count; edge++) {
        enum dependency_verdict verdict = verdict_by_id(model, &edge->dependency);
        if (verdict == DEPENDENCY_FAILED) {
            describe(model, &edge->dependency, g_string_append(out, "it can never start: it needs "));
            return;
        }
        if (verdict == DEPENDENCY_OPEN && open++ == 0)
            first = &edge->dependency;
    }
    if (!first) {
        g_string_append(out, "the jobs that it waited for have just ended");
        return;
    }
    describe(model, first, g_string_append(out, "it waits for "));
    if (all->count > 1)
        g_string_append_printf(out, "; %u of its %u dependencies %s not met yet", open, all->count,
                               open == 1 ? "is" : "are");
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
        codec_end(out, edge_begun);
    }
    codec_end(out, begun);
}

static struct dependency take_edge(struct codec_reader *outer)
{
    struct dependency dependency = {0};
    bool is_named = false;
    struct codec_reader field = codec_read(outer->bytes);
    while (codec_next(&field)) {
        if (field.tag == TAG_JOB)
            is_named = id_parse(codec_text(&field), &dependency.job);
        else if (field.tag == TAG_ON)
            dependency.on = (enum dependency_condition)codec_number(&field, ON_SUCCESS, ON_END);
    }
    outer->damaged |= field.damaged || !is_named;
    return dependency;
}

bool dependency_apply(struct model *model, struct job *job, struct bytes encoded)
{
    if (encoded.length == 0)
        return true;
    g_autoptr(GArray) after = g_array_new(FALSE, FALSE, sizeof(struct dependency));
    enum dependency_verdict verdict = DEPENDENCY_OPEN;
    struct codec_reader field = codec_read(encoded);
    while (codec_next(&field)) {
        if (field.tag == TAG_VERDICT) {
            verdict = (enum dependency_verdict)codec_number(&field, DEPENDENCY_OPEN, DEPENDENCY_FAILED);
        } else if (field.tag == TAG_EDGE) {
            struct dependency dependency = take_edge(&field);
            g_array_append_val(after, dependency);
        }
    }
    if (field.damaged || after->len == 0)
        return false;
    dependency_stop_listening(model, job);
    g_free(job_dependencies(job));
    attach(job, (const struct dependency *)(void *)after->data, after->len)->verdict = verdict;
    dependency_listen(model, job);
    return true;
}
