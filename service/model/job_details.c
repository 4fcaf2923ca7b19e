/* The texts of a job, which stay encoded so that a waiting job is two small allocations. */
#include <string.h>

#include "base/text.h"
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
    TAG_INHERITED_ENV,
    TAG_END
};

enum { DEFAULT_NAME_MAX = 64 };

#define BLANKS " \t\r\n"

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
    texts_encode(out, TAG_INHERITED_ENV, details->inherited_env);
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
    if (details->command_text)
        g_strlcpy(line, first_statement(details->command_text), sizeof line);
    for (const char **word = details->command; word && *word && strlen(line) <= DEFAULT_NAME_MAX; word++) {
        g_strlcat(line, *word, sizeof line);
        g_strlcat(line, " ", sizeof line);
    }
    return g_strchomp(text_cut(line, MIN(strcspn(line, "\n"), DEFAULT_NAME_MAX)));
}

static bool is_named_after_script(const struct job *job, const char *command_text)
{
    if (!job_command_is_script(command_text))
        return false;
    g_autofree char *name = job_default_name(&(struct job_details){.command_text = command_text});
    return g_strcmp0(name, job_given_name(job)) == 0;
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
           counts[TAG_INHERITED_ENV] % 2 == 0 && counts[TAG_PORT] <= JOB_PORTS_MAX;
}

void job_set_details(struct job *job, struct bytes details)
{
    g_free(job->details);
    job->details = g_memdup2(details.data, details.length);
    job->details_length = (uint32_t)details.length;
    job->port_count = 0;
    job->has_inherited_env = false;
    for (struct codec_reader field = codec_read(details); codec_next(&field);) {
        job->port_count += field.tag == TAG_PORT;
        job->has_inherited_env |= field.tag == TAG_INHERITED_ENV;
        job->has_private_name |= field.tag == TAG_COMMAND_TEXT && is_named_after_script(job, field.bytes.data);
    }
}

static struct codec_reader read_details(const struct job *job)
{
    return codec_read((struct bytes){job->details, job->details_length});
}

static struct job_details *decode(struct bytes encoded)
{
    static const unsigned lists[] = {TAG_COMMAND, TAG_LABEL, TAG_ENV, TAG_PORT, TAG_HEALTH_COMMAND, TAG_INHERITED_ENV};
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
    details->inherited_env = details->health_command + counts[TAG_HEALTH_COMMAND] + 1;
    const char **next[TAG_END] = {
        [TAG_NAME] = &details->name,
        [TAG_COMMAND_TEXT] = &details->command_text,
        [TAG_CWD] = &details->cwd,
        [TAG_OUTPUT] = &details->output,
        [TAG_ENV] = details->env,
        [TAG_COMMAND] = details->command,
        [TAG_LABEL] = details->labels,
        [TAG_HEALTH_TEXT] = &details->health_text,
        [TAG_PORT] = details->ports,
        [TAG_HEALTH_COMMAND] = details->health_command,
        [TAG_INHERITED_ENV] = details->inherited_env,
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

const char *job_public_name(const struct job *job)
{
    return job->has_private_name ? "script" : job_given_name(job);
}

void job_drop_inherited_env(struct job *job)
{
    g_autofree struct job_details *details = job_details(job);
    g_autoptr(GString) encoded = g_string_new(NULL);
    details->inherited_env = NULL;
    job_details_encode(encoded, details);
    job_set_details(job, bytes_of(encoded));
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
