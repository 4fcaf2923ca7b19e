#include "service/model/job/number.h"

#include "service/model/core/changes.h"
#include "service/model/job/index.h"

enum { TAG_LAST = 1 };

void numbers_keep_last(struct model *model)
{
    changes_note(model, RECORD_NUMBERS, &model->last_number, &model->stored_numbers);
}

void numbers_skip_to(struct model *model, uint64_t last_number)
{
    if (last_number <= model->last_number)
        return;
    model->last_number = last_number;
    numbers_keep_last(model);
}

void numbers_complete(struct model *model)
{
    if (!model->has_unnumbered_jobs)
        return;
    uint64_t next = model->last_number + 1;
    struct job_walk walk = job_walk_before(model, UINT64_MAX);
    for (const struct job *job; (job = job_walk_next(&walk)) && job->number == 0;)
        next += job_count_numbers(job);
    walk = job_walk_before(model, UINT64_MAX);
    for (struct job *job; (job = job_walk_next(&walk)); next = job->number) {
        if (job->number)
            continue;
        job_set_number(model, job, next - MIN(job_count_numbers(job), next - 1));
        model->numbering_before = MAX(model->numbering_before, job->id.counter + 1);
    }
    model->has_unnumbered_jobs = false;
}

void numbers_advance(struct model *model, size_t most_changes)
{
    if (model->numbering_before == 0)
        return;
    struct job_walk walk = job_walk_before(model, model->numbering_before);
    while (model->numbering_before > 0 && changes_count(model) < most_changes) {
        struct job *job = job_walk_next(&walk);
        model->numbering_before = job ? job->id.counter : 0;
        if (job)
            changes_note(model, RECORD_JOB, job, &job->stored);
    }
}

static void write_key(GString *out, const void *object G_GNUC_UNUSED)
{
    g_string_append(out, "jobs");
}

static void encode(GString *out, const void *object)
{
    codec_put_number(out, TAG_LAST, (int64_t) * (const uint64_t *)object);
}

static bool apply(struct model *model, const char *key G_GNUC_UNUSED, struct bytes value)
{
    struct codec_reader field = codec_read(value);
    while (codec_next(&field)) {
        uint64_t last = field.tag == TAG_LAST ? (uint64_t)codec_number(&field, 0, NUMBER_MAX) : 0;
        model->last_number = MAX(model->last_number, last);
    }
    return !field.damaged;
}

static void each(struct model *model, object_visitor *visit, void *context)
{
    visit(context, &model->last_number);
}

const struct record_type NUMBERS_RECORD = {"numbers", write_key, encode, apply, NULL, each};
