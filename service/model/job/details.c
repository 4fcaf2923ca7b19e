#include "service/model/job/details.h"

#include <string.h>

#include "base/text.h"

enum { DEFAULT_NAME_MAX = 64 };

#define BLANKS " \t\r\n"

void job_details_encode(GString *out, const struct job_details *details)
{
    fields_encode(&JOB_FIELDS, JOB_DETAILS, out, details);
}

bool job_command_is_script(const char *command_text)
{
    return command_text && g_str_has_prefix(command_text, "#!");
}

/* The first line that is neither blank nor a comment, if there is one. */
static const char *first_statement(const char *text)
{
    const char *line = text + strspn(text, BLANKS);
    while (*line == '#') {
        line += strcspn(line, "\n");
        line += strspn(line, BLANKS);
    }
    return *line ? line : text;
}

char *job_default_name(const struct job_details *details)
{
    char line[DEFAULT_NAME_MAX + 2] = "";
    if (details->command.text)
        g_strlcpy(line, first_statement(details->command.text), sizeof line);
    for (const char **word = details->command.words; word && *word && strlen(line) <= DEFAULT_NAME_MAX; word++) {
        g_strlcat(line, *word, sizeof line);
        g_strlcat(line, " ", sizeof line);
    }
    return g_strchomp(text_cut(line, MIN(strcspn(line, "\n"), DEFAULT_NAME_MAX)));
}

static bool is_named_after_script(const struct job *job, const char *command_text)
{
    if (!job_command_is_script(command_text))
        return false;
    g_autofree char *name = job_default_name(&(struct job_details){.command.text = command_text});
    return g_strcmp0(name, job_given_name(job)) == 0;
}

bool job_details_are_sound(struct bytes encoded)
{
    struct job_details details = {0};
    bool is_sound = fields_decode(&JOB_FIELDS, JOB_DETAILS, encoded, &details);
    fields_clear(&JOB_FIELDS, JOB_DETAILS, &details);
    return is_sound;
}

void job_set_details(struct job *job, struct bytes details)
{
    g_free(job->details);
    job->details = g_memdup2(details.data, details.length);
    job->details_length = (uint32_t)details.length;
    job->port_count = 0;
    job->has_inherited_env = false;
    for (struct codec_reader field = codec_read(details); codec_next(&field);) {
        job->port_count += field.tag == JOB_TAG_PORT;
        job->has_inherited_env |= field.tag == JOB_TAG_INHERITED_ENV;
        job->has_private_name |= field.tag == JOB_TAG_COMMAND_TEXT && is_named_after_script(job, field.bytes.data);
    }
}

static struct codec_reader read_details(const struct job *job)
{
    return codec_read((struct bytes){job->details, job->details_length});
}

struct job_details *job_details_decode(struct bytes encoded)
{
    struct job_details *details = g_new0(struct job_details, 1);
    fields_init(&JOB_FIELDS, JOB_DETAILS, details);
    fields_decode(&JOB_FIELDS, JOB_DETAILS, encoded, details);
    return details;
}

void job_details_free(struct job_details *details)
{
    fields_clear(&JOB_FIELDS, JOB_DETAILS, details);
    g_free(details);
}

struct job_details *job_details(const struct job *job)
{
    return job_details_decode((struct bytes){job->details, job->details_length});
}

const char *job_given_name(const struct job *job)
{
    struct codec_reader field = read_details(job);
    return codec_next(&field) && field.tag == JOB_TAG_NAME ? field.bytes.data : NULL;
}

const char *job_public_name(const struct job *job)
{
    return job->has_private_name ? "script" : job_given_name(job);
}

void job_drop_inherited_env(struct job *job)
{
    g_autoptr(job_details_t) details = job_details(job);
    g_autoptr(GString) encoded = g_string_new(NULL);
    g_clear_pointer(&details->inherited_env, g_free);
    job_details_encode(encoded, details);
    job_set_details(job, bytes_of(encoded));
}

const char *job_label(const struct job *job, const char *name)
{
    for (struct codec_reader field = read_details(job); codec_next(&field);) {
        if (field.tag != JOB_TAG_LABEL)
            continue;
        bool wanted = strcmp(field.bytes.data, name) == 0;
        if (codec_next(&field) && field.tag == JOB_TAG_LABEL && wanted)
            return field.bytes.data;
    }
    return NULL;
}
