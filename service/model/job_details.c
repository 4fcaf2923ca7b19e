/* The texts of a job, which stay encoded so that a waiting job is two small allocations. */
#include <string.h>

#include "service/model/texts.h"
#include "service/model/transitions.h"

enum { TAG_NAME = 1, TAG_COMMAND_TEXT, TAG_COMMAND, TAG_LABEL, TAG_ENV, TAG_CWD, TAG_OUTPUT };

void job_details_encode(GString *out, const struct job_details *details)
{
    codec_put_text(out, TAG_NAME, details->name);
    texts_encode(out, TAG_LABEL, details->labels);
    codec_put_text(out, TAG_COMMAND_TEXT, details->command_text);
    texts_encode(out, TAG_COMMAND, details->command);
    texts_encode(out, TAG_ENV, details->env);
    codec_put_text(out, TAG_CWD, details->cwd);
    codec_put_text(out, TAG_OUTPUT, details->output);
}

bool job_details_are_sound(struct bytes details)
{
    size_t counts[TAG_OUTPUT + 1] = {0};
    struct codec_reader field = codec_read(details);
    while (codec_next(&field)) {
        if (field.tag >= TAG_NAME && field.tag <= TAG_OUTPUT) {
            codec_text(&field);
            counts[field.tag]++;
        }
    }
    return !field.damaged && counts[TAG_LABEL] % 2 == 0 && counts[TAG_ENV] % 2 == 0;
}

void job_set_details(struct job *job, struct bytes details)
{
    g_free(job->details);
    job->details = g_memdup2(details.data, details.length);
    job->details_length = (uint32_t)details.length;
}

static struct codec_reader read_details(const struct job *job)
{
    return codec_read((struct bytes){job->details, job->details_length});
}

struct job_details *job_details(const struct job *job)
{
    size_t counts[TAG_OUTPUT + 1] = {0};
    for (struct codec_reader field = read_details(job); codec_next(&field);)
        if (field.tag <= TAG_OUTPUT)
            counts[field.tag]++;
    size_t texts = counts[TAG_COMMAND] + counts[TAG_LABEL] + counts[TAG_ENV] + 3;
    struct job_details *details = g_malloc0(sizeof *details + texts * sizeof(char *));
    details->command = (const char **)(details + 1);
    details->labels = details->command + counts[TAG_COMMAND] + 1;
    details->env = details->labels + counts[TAG_LABEL] + 1;

    const char **next[] = {
        [TAG_NAME] = &details->name,   [TAG_COMMAND_TEXT] = &details->command_text,
        [TAG_CWD] = &details->cwd,     [TAG_OUTPUT] = &details->output,
        [TAG_ENV] = details->env,      [TAG_COMMAND] = details->command,
        [TAG_LABEL] = details->labels,
    };
    for (struct codec_reader field = read_details(job); codec_next(&field);) {
        if (field.tag < TAG_NAME || field.tag > TAG_OUTPUT)
            continue;
        *next[field.tag] = field.bytes.data;
        next[field.tag] += field.tag == TAG_COMMAND || field.tag == TAG_LABEL || field.tag == TAG_ENV;
    }
    return details;
}

const char *job_given_name(const struct job *job)
{
    struct codec_reader field = read_details(job);
    return codec_next(&field) && field.tag == TAG_NAME ? field.bytes.data : NULL;
}

const char *job_label(const struct job *job, const char *name)
{
    for (struct codec_reader field = read_details(job); codec_next(&field);) {
        if (field.tag != TAG_LABEL)
            continue;
        bool wanted = strcmp(field.bytes.data, name) == 0;
        if (codec_next(&field) && field.tag == TAG_LABEL && wanted)
            return field.bytes.data;
    }
    return NULL;
}
