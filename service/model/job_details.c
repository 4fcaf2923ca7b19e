/* The texts of a job, which stay encoded so that a waiting job is two small allocations. */
#include <string.h>

#include "service/model/texts.h"
#include "service/model/transitions.h"

enum {
    TAG_NAME = 1,
    TAG_COMMAND_TEXT,
    TAG_COMMAND,
    TAG_LABEL,
    TAG_ENV,
    TAG_CWD,
    TAG_OUTPUT,
    TAG_PORT,
    TAG_HEALTH_TEXT,
    TAG_HEALTH_COMMAND,
    TAG_END
};

static bool is_known(unsigned tag)
{
    return tag >= TAG_NAME && tag < TAG_END;
}

void job_details_encode(GString *out, const struct job_details *details)
{
    codec_put_text(out, TAG_NAME, details->name);
    texts_encode(out, TAG_LABEL, details->labels);
    codec_put_text(out, TAG_COMMAND_TEXT, details->command_text);
    texts_encode(out, TAG_COMMAND, details->command);
    texts_encode(out, TAG_ENV, details->env);
    codec_put_text(out, TAG_CWD, details->cwd);
    codec_put_text(out, TAG_OUTPUT, details->output);
    texts_encode(out, TAG_PORT, details->ports);
    codec_put_text(out, TAG_HEALTH_TEXT, details->health_text);
    texts_encode(out, TAG_HEALTH_COMMAND, details->health_command);
}

bool job_details_are_sound(struct bytes details)
{
    size_t counts[TAG_END] = {0};
    struct codec_reader field = codec_read(details);
    while (codec_next(&field)) {
        if (is_known(field.tag)) {
            codec_text(&field);
            counts[field.tag]++;
        }
    }
    return !field.damaged && counts[TAG_LABEL] % 2 == 0 && counts[TAG_ENV] % 2 == 0 &&
           counts[TAG_PORT] <= JOB_PORTS_MAX;
}

void job_set_details(struct job *job, struct bytes details)
{
    g_free(job->details);
    job->details = g_memdup2(details.data, details.length);
    job->details_length = (uint32_t)details.length;
    job->port_count = (uint8_t)texts_count(details, TAG_PORT);
}

static struct codec_reader read_details(const struct job *job)
{
    return codec_read((struct bytes){job->details, job->details_length});
}

static struct job_details *decode(struct bytes encoded)
{
    static const unsigned lists[] = {TAG_COMMAND, TAG_LABEL, TAG_ENV, TAG_PORT, TAG_HEALTH_COMMAND};
    size_t counts[TAG_END] = {0}, texts = 0;
    for (struct codec_reader field = codec_read(encoded); codec_next(&field);)
        if (is_known(field.tag))
            counts[field.tag]++;
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        texts += counts[lists[list]] + 1;

    struct job_details *details = g_malloc0(sizeof *details + texts * sizeof(char *));
    details->command = (const char **)(details + 1);
    details->labels = details->command + counts[TAG_COMMAND] + 1;
    details->env = details->labels + counts[TAG_LABEL] + 1;
    details->ports = details->env + counts[TAG_ENV] + 1;
    details->health_command = details->ports + counts[TAG_PORT] + 1;
    const char **next[TAG_END] = {
        [TAG_NAME] = &details->name,   [TAG_COMMAND_TEXT] = &details->command_text,
        [TAG_CWD] = &details->cwd,     [TAG_OUTPUT] = &details->output,
        [TAG_ENV] = details->env,      [TAG_COMMAND] = details->command,
        [TAG_LABEL] = details->labels, [TAG_HEALTH_TEXT] = &details->health_text,
        [TAG_PORT] = details->ports,   [TAG_HEALTH_COMMAND] = details->health_command,
    };
    bool is_list[TAG_END] = {false};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        is_list[lists[list]] = true;
    for (struct codec_reader field = codec_read(encoded); codec_next(&field);) {
        if (is_known(field.tag)) {
            *next[field.tag] = field.bytes.data;
            next[field.tag] += is_list[field.tag];
        }
    }
    return details;
}

struct job_details *job_details(const struct job *job)
{
    return decode((struct bytes){job->details, job->details_length});
}

struct job_details *attempt_details(const struct attempt *attempt)
{
    const struct revision *earlier = revision_find(job_service(attempt->task->job), attempt->revision);
    if (!earlier)
        return job_details(attempt->task->job);
    return decode((struct bytes){g_bytes_get_data(earlier->details, NULL), g_bytes_get_size(earlier->details)});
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
