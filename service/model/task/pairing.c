#include "service/model/task/pairing.h"

#include <assert.h>

#include "base/bitmap.h"
#include "service/model/core/changes.h"
#include "service/model/core/record_type.h"
#include "service/model/job/index.h"
#include "service/model/job/refresh.h"
#include "service/model/task/task.h"
#include "service/model/task/verdict.h"

enum { TAG_DROPPED = 1, TAG_ENDED_AT };

/* A look at some of one job's tasks. */
struct review {
    struct job *job;
    struct pair {
        const struct job *awaited; /* NULL if it is yet to be loaded, or is of the same dry run */
        enum dependency_condition on;
        bool is_settling;
    } pairs[DEPENDENCIES_EACH_MAX];
    size_t pair_count;
    GArray *dropped; /* the indices that it has dropped, or NULL */
};

/* Tasks of one job that have just ended or been dropped. */
struct news {
    const struct job *job;
    GArray *indices;
};

static struct review review_begin(struct model *model, struct job *job, bool settles)
{
    struct review review = {job};
    struct dependencies *all = job_dependencies(job);
    for (struct dependency_edge *edge = all->edges; edge < all->edges + all->count; edge++) {
        if (!edge->dependency.each || edge->is_settled)
            continue;
        assert(review.pair_count < DEPENDENCIES_EACH_MAX);
        const struct job *awaited = job_find(model, edge->dependency.job);
        edge->is_settled = settles && awaited && !awaited->is_unfinished;
        review.pairs[review.pair_count++] = (struct pair){awaited, edge->dependency.on, edge->is_settled};
    }
    return review;
}

static enum dependency_verdict verdict_on(const struct pair *pair, uint32_t index)
{
    if (!pair->awaited)
        return DEPENDENCY_OPEN;
    if (!job_has_task(pair->awaited, index))
        return pair->is_settling ? verdict_on_job(pair->awaited, pair->on) : DEPENDENCY_OPEN;
    return verdict_on_state(
        pair->is_settling ? task_state(pair->awaited, index) : verdict_final_state(pair->awaited, index), pair->on);
}

static bool is_waiting(const struct job *job, uint32_t position, uint32_t index)
{
    const struct pairing *pairing = job_pairing(job);
    return !bitmap_has(pairing->cleared, position) && !bitmap_has(pairing->dropped, position) && !job->is_purged &&
           !job_skips_task(job, index) && !task_find(job, index);
}

static void clear(struct pairing *pairing, uint32_t position)
{
    bitmap_add(pairing->cleared, position);
    pairing->first_cleared = pairing->cleared_count++ > 0 ? MIN(pairing->first_cleared, position) : position;
}

static void drop(struct review *review, uint32_t position, uint32_t index)
{
    struct pairing *pairing = job_pairing(review->job);
    bitmap_add(pairing->dropped, position);
    pairing->dropped_count++;
    if (!review->dropped)
        review->dropped = g_array_new(FALSE, FALSE, sizeof index);
    g_array_append_val(review->dropped, index);
}

static void review_task(struct review *review, uint32_t position, uint32_t index)
{
    if (!is_waiting(review->job, position, index))
        return;
    bool is_met = true;
    for (const struct pair *pair = review->pairs; pair < review->pairs + review->pair_count; pair++) {
        enum dependency_verdict verdict = verdict_on(pair, index);
        if (verdict == DEPENDENCY_FAILED) {
            drop(review, position, index);
            return;
        }
        is_met &= verdict == DEPENDENCY_MET;
    }
    if (is_met)
        clear(job_pairing(review->job), position);
}

/* Returns the indices that it has dropped, or NULL. */
static GArray *review_all(struct model *model, struct job *job, bool settles)
{
    struct review review = review_begin(model, job, settles);
    for (uint32_t position = 0; position < job->settings.count; position++)
        review_task(&review, position, job_index_at(job, position));
    return review.dropped;
}

static GArray *review_some(struct model *model, struct job *job, const GArray *indices)
{
    struct review review = review_begin(model, job, false);
    for (guint at = 0; at < indices->len; at++) {
        uint32_t index = g_array_index(indices, uint32_t, at);
        if (job_has_task(job, index))
            review_task(&review, job_position(job, index), index);
    }
    return review.dropped;
}

/* A job that a drop has ended has no task's record to tell the time of its end. */
static void refresh_as_leader(struct model *model, struct job *job)
{
    if (job->is_unfinished && job_state(job) >= JOB_SUCCEEDED) {
        job_pairing(job)->ended_at_ms = model->now_ms;
        changes_note(model, RECORD_JOB, job, &job->stored);
    }
    job_refresh(model, job);
}

typedef void job_refresher(struct model *model, struct job *job);

/* Takes `indices`, which may be NULL. A queue stands in for recursion, as a chain may have any length. */
static void spread(struct model *model, const struct job *job, GArray *indices, job_refresher *refresh)
{
    if (!indices)
        return;
    g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof(struct news));
    g_array_append_vals(queue, &(struct news){job, indices}, 1);
    for (guint at = 0; at < queue->len; at++) {
        struct news news = g_array_index(queue, struct news, at);
        g_autoptr(GArray) ended = news.indices;
        for (guint place = 0; model->awaited_early > 0 && place < ended->len; place++)
            dependency_note_task(model, news.job, g_array_index(ended, uint32_t, place));
        struct list *edges = dependency_paired_edges(model, news.job);
        if (!edges)
            continue;
        LIST_EACH(struct dependency_edge, edge, edges, link) {
            struct news next = {edge->dependant, review_some(model, edge->dependant, ended)};
            refresh(model, edge->dependant);
            if (next.indices)
                g_array_append_val(queue, next);
        }
    }
}

static void spread_end(struct model *model, const struct job *job, uint32_t index, job_refresher *refresh)
{
    if (dependency_paired_edges(model, job))
        spread(model, job, g_array_append_val(g_array_new(FALSE, FALSE, sizeof index), index), refresh);
}

void pairing_note_end(struct model *model, struct job *job, uint32_t index)
{
    spread_end(model, job, index, refresh_as_leader);
}

void pairing_follow_end(struct model *model, struct job *job, uint32_t index)
{
    spread_end(model, job, index, job_refresh);
}

void pairing_settle(struct model *model, struct job *job)
{
    GArray *dropped = review_all(model, job, true);
    changes_note_work(model, job->settings.count * (size_t)RECORD_UNIT_BYTES / 64); /* a record costs about 64 looks */
    changes_note(model, RECORD_JOB, job, &job->stored);
    refresh_as_leader(model, job);
    spread(model, job, dropped, refresh_as_leader);
}

/* A load takes a job to have been ready for as long as it can have been. */
static void refresh_loaded(struct model *model, struct job *job)
{
    job->ready_since_ms = MAX(job->submitted_at_ms, job_start_at_ms(job));
    job_refresh_since(model, job, job->ready_since_ms);
}

void pairing_catch_up(struct model *model, struct job *job)
{
    GArray *dropped = review_all(model, job, false);
    refresh_loaded(model, job);
    spread(model, job, dropped, refresh_loaded);
}

static void create(struct job *job)
{
    size_t bytes = bitmap_bytes(job->settings.count);
    struct pairing *pairing = job_ensure_extras(job)->pairing = g_malloc0(sizeof *pairing + 2 * bytes);
    pairing->cleared = (uint8_t *)(pairing + 1);
    pairing->dropped = pairing->cleared + bytes;
}

void pairing_attach(struct model *model, struct job *job)
{
    if (!job_dependencies(job) || job_dependencies(job)->each_count == 0)
        return;
    create(job);
    G_GNUC_UNUSED g_autoptr(GArray) dropped = review_all(model, job, true); /* nothing waits for it yet */
}

void pairing_forget(struct job *job, uint32_t index)
{
    struct pairing *pairing = job_pairing(job);
    uint32_t position = job_position(job, index);
    pairing->dropped_count -= bitmap_remove(pairing->dropped, position);
    pairing->cleared_count -= bitmap_remove(pairing->cleared, position);
    if (pairing->cleared_count > 0)
        pairing->first_cleared = bitmap_next(pairing->cleared, job->settings.count, pairing->first_cleared);
}

void pairing_encode(GString *out, unsigned tag, const struct job *job)
{
    const struct pairing *pairing = job_pairing(job);
    if (!pairing || pairing->dropped_count == 0)
        return;
    size_t begun = codec_begin(out, tag);
    codec_put_bytes(out, TAG_DROPPED, pairing->dropped, bitmap_bytes(job->settings.count));
    codec_put_unless(out, TAG_ENDED_AT, pairing->ended_at_ms, 0);
    codec_end(out, begun);
}

/* Returns the indices that were not dropped before, or NULL. */
static GArray *take_drops(struct job *job, const uint8_t *dropped)
{
    struct review review = {job};
    uint32_t count = dropped ? job->settings.count : 0;
    for (uint32_t position = 0; (position = bitmap_next(dropped, count, position)) < count; position++)
        if (is_waiting(job, position, job_index_at(job, position)))
            drop(&review, position, job_index_at(job, position));
    return review.dropped;
}

bool pairing_apply(struct model *model, struct job *job, struct bytes encoded)
{
    if (!job_dependencies(job) || job_dependencies(job)->each_count == 0)
        return !job_pairing(job);
    struct bytes stored = {0};
    int64_t ended_at_ms = 0;
    struct codec_reader field = codec_read(encoded);
    while (codec_next(&field)) {
        if (field.tag == TAG_DROPPED)
            stored = field.bytes;
        else if (field.tag == TAG_ENDED_AT)
            ended_at_ms = record_time(&field);
    }
    if (field.damaged || (stored.data && stored.length != bitmap_bytes(job->settings.count)))
        return false;
    if (!job_pairing(job))
        create(job);
    job_pairing(job)->ended_at_ms = ended_at_ms;
    g_autoptr(GArray) dropped = take_drops(job, (const uint8_t *)stored.data);
    /* In a load, each search for a job would sort them all. pairing_catch_up() follows. */
    if (!model->jobs_unsorted) {
        spread(model, job, g_steal_pointer(&dropped), job_refresh);
        spread(model, job, review_all(model, job, false), job_refresh);
    }
    return true;
}
