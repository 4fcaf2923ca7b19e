#include "service/model/task/rerun.h"

#include <limits.h>

#include "service/model/job/index.h"
#include "service/model/task/task.h"

enum { TAG_ORIGINAL = 1, TAG_DONE };

static size_t bitmap_bytes(const struct job *job)
{
    return (job->settings.count + CHAR_BIT - 1) / CHAR_BIT;
}

static struct rerun *attach(struct job *job, struct id original)
{
    struct rerun *rerun = g_malloc0(sizeof *rerun + bitmap_bytes(job));
    rerun->original = original;
    rerun->bits = job->settings.count;
    return job_ensure_extras(job)->rerun = rerun;
}

static void mark_done(struct rerun *rerun, uint32_t index)
{
    rerun->done[index / CHAR_BIT] |= 1U << index % CHAR_BIT;
    rerun->done_count++;
}

static bool is_set(const uint8_t *bitmap, uint32_t index)
{
    return bitmap[index / CHAR_BIT] >> index % CHAR_BIT & 1;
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
    for (uint32_t index = 0; index < job->settings.count; index++)
        if (task_state(original, index) == TASK_SUCCEEDED)
            mark_done(rerun, index);
}

struct job_spec job_rerun_spec(struct model *model, const struct job *job)
{
    const struct dependencies *all = job_dependencies(job);
    struct dependency *after = g_new(struct dependency, all ? all->count : 0);
    struct job_spec spec = job_spec_of(job);
    spec.settings.held = false;
    spec.after = after;
    spec.rerun_of = job;
    for (size_t index = 0; all && index < all->count; index++) {
        const struct job *awaited = job_find(model, all->edges[index].dependency.job);
        if (awaited && awaited->is_unfinished)
            after[spec.after_count++] = all->edges[index].dependency;
    }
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
        codec_put_bytes(out, TAG_DONE, rerun->done, bitmap_bytes(job));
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
    if (field.damaged || !is_named || (done.length > 0 && (done.length != bitmap_bytes(job) || job_is_service(job))))
        return false;
    struct rerun *rerun = attach(job, original);
    for (uint32_t index = 0; done.length > 0 && index < job->settings.count; index++)
        if (is_set((const uint8_t *)done.data, index))
            mark_done(rerun, index);
    return true;
}
