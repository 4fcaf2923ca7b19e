#include "service/model/job/details.h"

#include <string.h>

#include "base/text.h"
#include "service/model/core/texts.h"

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
    else if (!details->command.words && details->image)
        g_strlcpy(line, details->image, sizeof line);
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

static struct codec_reader read_detail(const struct job *job, unsigned tag)
{
    return codec_read(packed_find(&job->details, tag));
}

struct job_details job_details_read(const struct job *job, const struct field *const *rows, size_t count)
{
    struct job_details details = {0};
    for (const struct field *const *row = rows; row < rows + count; row++) {
        if ((*row)->initial)
            field_set(*row, &details, (*row)->initial);
        for (unsigned tag = (*row)->tag; field_has_tag(*row, tag); tag++)
            for (struct codec_reader field = read_detail(job, tag); codec_next(&field);)
                if (field.tag == tag)
                    fields_take(&JOB_FIELDS, JOB_DETAILS, &field, &details);
    }
    return details;
}

/* The first text with that tag, or NULL. */
static const char *find_text(const struct job *job, unsigned tag)
{
    for (struct codec_reader field = read_detail(job, tag); codec_next(&field);)
        if (field.tag == tag)
            return field.bytes.data;
    return NULL;
}

void job_set_details(struct model *model, struct job *job, struct packed_details details)
{
    packed_release(model, &job->details);
    job->details = details;
    job->port_count = (uint8_t)texts_count(packed_find(&details, JOB_TAG_PORT), JOB_TAG_PORT);
    job->has_inherited_env = find_text(job, JOB_TAG_INHERITED_ENV) != NULL;
}

void job_hide_name_from_script(struct job *job)
{
    job->has_private_name |= is_named_after_script(job, find_text(job, JOB_TAG_COMMAND_TEXT));
}

struct packed_details job_details_pack(struct model *model, const char *user, const struct job_details *details)
{
    g_autoptr(GString) encoded = g_string_sized_new(PACKED_SHARED_BYTES_MIN);
    job_details_encode(encoded, details);
    return packed_create(model, user, bytes_of(encoded));
}

struct job_details *job_details_unpack(const struct packed_details *packed)
{
    struct job_details *details = g_new0(struct job_details, 1);
    fields_init(&JOB_FIELDS, JOB_DETAILS, details);
    fields_decode(&JOB_FIELDS, JOB_DETAILS, packed_inline(packed), details);
    for (uint16_t index = 0; index < packed->text_count; index++)
        fields_decode(&JOB_FIELDS, JOB_DETAILS, shared_text_bytes(packed->texts[index]), details);
    return details;
}

bool job_details_equal(const struct packed_details *packed, const struct job_details *details)
{
    g_autoptr(job_details_t) unpacked = job_details_unpack(packed);
    g_autoptr(GString) one = g_string_new(NULL);
    g_autoptr(GString) other = g_string_new(NULL);
    job_details_encode(one, unpacked);
    job_details_encode(other, details);
    return g_string_equal(one, other);
}

void job_details_free(struct job_details *details)
{
    fields_clear(&JOB_FIELDS, JOB_DETAILS, details);
    g_free(details);
}

struct job_details *job_details(const struct job *job)
{
    return job_details_unpack(&job->details);
}

const char *job_given_name(const struct job *job)
{
    return find_text(job, JOB_TAG_NAME);
}

const char *job_image(const struct job *job)
{
    return find_text(job, JOB_TAG_IMAGE);
}

const char *job_upload(const struct job *job)
{
    return find_text(job, JOB_TAG_UPLOAD);
}

const char *job_given_indices(const struct job *job)
{
    return find_text(job, JOB_TAG_INDICES);
}

bool job_has_notify(const struct job *job)
{
    return find_text(job, JOB_TAG_NOTIFY) != NULL;
}

const char *job_public_name(const struct job *job)
{
    return job->has_private_name ? "script" : job_given_name(job);
}

void job_drop_inherited_env(struct model *model, struct job *job)
{
    job_set_details(model, job, packed_without(&job->details, JOB_TAG_INHERITED_ENV));
}

const char *job_label(const struct job *job, const char *name)
{
    for (struct codec_reader field = read_detail(job, JOB_TAG_LABEL); codec_next(&field);) {
        if (field.tag != JOB_TAG_LABEL)
            continue;
        bool wanted = strcmp(field.bytes.data, name) == 0;
        if (codec_next(&field) && field.tag == JOB_TAG_LABEL && wanted)
            return field.bytes.data;
    }
    return NULL;
}

bool job_requeues_on(const struct job *job, const char *outcome)
{
    for (struct codec_reader field = read_detail(job, JOB_TAG_REQUEUE_ON); codec_next(&field);)
        if (field.tag == JOB_TAG_REQUEUE_ON && strcmp(field.bytes.data, outcome) == 0)
            return true;
    return false;
}

size_t job_label_search_bytes(const struct job *job)
{
    return packed_find(&job->details, JOB_TAG_LABEL).length;
}
