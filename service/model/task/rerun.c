#include "service/model/task/rerun.h"

#include "base/bitmap.h"
#include "service/model/job/index.h"
#include "service/model/task/task.h"
#include "service/model/task/verdict.h"

enum { TAG_ORIGINAL = 1, TAG_DONE };

static struct rerun *attach(struct job *job, struct id original)
{
    /* A service's tasks never succeed, and its count may change. */
    uint32_t bits = job_is_service(job) ? 0 : job->settings.count;
    struct rerun *rerun = g_malloc0(sizeof *rerun + bitmap_bytes(bits));
    rerun->original = original;
    rerun->bits = bits;
    return job_ensure_extras(job)->rerun = rerun;
}

static void mark_done(struct rerun *rerun, uint32_t position)
{
    bitmap_add(rerun->done, position);
    rerun->done_count++;
}

void rerun_attach(struct job *job, const struct job *original)
{
    if (!original)
        return;
    struct rerun *rerun = attach(job, original->id);
    job->has_private_name = original->has_private_name;
    /* The members of a gang cannot run without each other. */
    if (job->settings.gang && job_state(original) != JOB_SUCCEEDED)
        return;
    for (uint32_t position = 0; position < rerun->bits; position++)
        if (task_state(original, job_index_at(original, position)) == TASK_SUCCEEDED)
            mark_done(rerun, position);
}

struct job_spec job_rerun_spec(struct model *model, const struct job *job)
{
    const struct dependencies *all = job_dependencies(job);
    struct dependency *after = g_new(struct dependency, all ? all->count : 0);
    struct job_spec spec = job_spec_of(job);
    spec.settings.held = false;
    if (spec.start_at_ms <= model->now_ms)
        spec.start_at_ms = 0;
    spec.after = after;
    spec.rerun_of = job;
    if (!all || (job->settings.after_any && all->verdict == DEPENDENCY_MET))
        return spec;
    for (const struct dependency_edge *edge = all->edges; edge < all->edges + all->count; edge++)
        if (job_find(model, edge->dependency.job) && verdict_on_edge(model, edge) == DEPENDENCY_OPEN)
            after[spec.after_count++] = edge->dependency;
    return spec;
}

void rerun_encode(GString *out, unsigned tag, const struct job *job)
{
    const struct rerun *rerun = job_rerun(job);
    if (!rerun)
        return;
    char id[ID_TEXT_SIZE];
    size_t begun = codec_begin(out, tag);
    codec_put_text(out, TAG_ORIGINAL, id_format(rerun->original, id));
    if (rerun->done_count > 0)
        codec_put_bytes(out, TAG_DONE, rerun->done, bitmap_bytes(job->settings.count));
    codec_end(out, begun);
}

bool rerun_apply(struct job *job, struct bytes encoded)
{
    if (encoded.length == 0)
        return true;
    struct id original;
    struct bytes done = {0};
    bool is_named = false;
    struct codec_reader field = codec_read(encoded);
    while (codec_next(&field)) {
        if (field.tag == TAG_ORIGINAL)
            is_named = id_parse(codec_text(&field), &original);
        else if (field.tag == TAG_DONE)
            done = field.bytes;
    }
    if (field.damaged || !is_named ||
        (done.length > 0 && (done.length != bitmap_bytes(job->settings.count) || job_is_service(job))))
        return false;
    struct rerun *rerun = attach(job, original);
    for (uint32_t position = 0; done.length > 0 && position < job->settings.count; position++)
        if (bitmap_has((const uint8_t *)done.data, position))
            mark_done(rerun, position);
    return true;
}
