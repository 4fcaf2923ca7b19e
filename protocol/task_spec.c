#include "protocol/task_spec.h"

#include "base/text.h"

#include <signal.h>
#include <string.h>

enum { ATTEMPT_ID_MAX = 200 };

enum {
    TAG_ATTEMPT = 1,
    TAG_REFUSAL = 2,
    TAG_ARGUMENT = 3,
    TAG_SCRIPT = 4,
    TAG_VARIABLE = 5,
    TAG_CWD = 6,
    TAG_OUTPUT = 7,
    TAG_UID = 8,
    TAG_GID = 9,
    TAG_GROUP = 10,
    TAG_CPU = 11,
    TAG_MEMORY = 12,
    TAG_TIME_LIMIT = 13,
    TAG_LOG_CAP = 14,
    TAG_KILL_SIGNAL = 15,
    TAG_KILL_GRACE = 16,
    TAG_HEALTH_ARGUMENT = 17,
    TAG_HEALTH_INTERVAL = 18,
    TAG_HEALTH_FAILURES = 19,
    TAG_LACKS_ACCOUNT = 20,
    TAG_MEETS_OUTAGE = 21,
};

struct task_spec *task_spec_new(void)
{
    struct task_spec *spec = g_new0(struct task_spec, 1);
    spec->command = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    spec->environment = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    spec->health_command = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    spec->groups = g_array_new(FALSE, FALSE, sizeof(gid_t));
    spec->kill_signal = SIGTERM;
    return spec;
}

void task_spec_free(struct task_spec *spec)
{
    if (!spec)
        return;
    g_free(spec->attempt);
    g_free(spec->refusal);
    g_ptr_array_unref(spec->command);
    g_free(spec->script);
    g_ptr_array_unref(spec->environment);
    g_free(spec->cwd);
    g_free(spec->output);
    g_array_unref(spec->groups);
    g_ptr_array_unref(spec->health_command);
    g_free(spec);
}

void task_spec_add_variable(struct task_spec *spec, const char *name, const char *value)
{
    if (!g_environ_getenv((char **)spec->environment->pdata, name))
        g_ptr_array_add(spec->environment, g_strconcat(name, "=", value, NULL));
}

static void put_texts(GString *out, unsigned tag, const GPtrArray *texts)
{
    for (unsigned i = 0; i < texts->len; i++)
        codec_put_text(out, tag, texts->pdata[i]);
}

void task_spec_encode(const struct task_spec *spec, GString *out)
{
    codec_put_text(out, TAG_ATTEMPT, spec->attempt);
    codec_put_text(out, TAG_REFUSAL, spec->refusal);
    codec_put_unless(out, TAG_LACKS_ACCOUNT, spec->lacks_account, false);
    codec_put_unless(out, TAG_MEETS_OUTAGE, spec->meets_outage, false);
    put_texts(out, TAG_ARGUMENT, spec->command);
    codec_put_text(out, TAG_SCRIPT, spec->script);
    put_texts(out, TAG_VARIABLE, spec->environment);
    codec_put_text(out, TAG_CWD, spec->cwd);
    codec_put_text(out, TAG_OUTPUT, spec->output);
    if (spec->changes_account) {
        codec_put_number(out, TAG_UID, spec->uid);
        codec_put_number(out, TAG_GID, spec->gid);
    }
    for (unsigned i = 0; i < spec->groups->len; i++)
        codec_put_number(out, TAG_GROUP, g_array_index(spec->groups, gid_t, i));
    codec_put_unless(out, TAG_CPU, spec->cpu_millicores, 0);
    codec_put_unless(out, TAG_MEMORY, spec->memory_bytes, 0);
    codec_put_unless(out, TAG_TIME_LIMIT, spec->time_limit_ms, 0);
    codec_put_unless(out, TAG_LOG_CAP, spec->log_cap_bytes, 0);
    codec_put_number(out, TAG_KILL_SIGNAL, spec->kill_signal);
    codec_put_unless(out, TAG_KILL_GRACE, spec->kill_grace_ms, 0);
    put_texts(out, TAG_HEALTH_ARGUMENT, spec->health_command);
    codec_put_unless(out, TAG_HEALTH_INTERVAL, spec->health_interval_ms, 0);
    codec_put_unless(out, TAG_HEALTH_FAILURES, spec->health_failures, 0);
}

static void take_text(struct codec_reader *field, char **text)
{
    g_free(*text);
    *text = g_strdup(codec_text(field));
}

static void take_field(struct codec_reader *field, struct task_spec *spec)
{
    switch (field->tag) {
    case TAG_ATTEMPT:
        take_text(field, &spec->attempt);
        break;
    case TAG_REFUSAL:
        take_text(field, &spec->refusal);
        break;
    case TAG_LACKS_ACCOUNT:
        spec->lacks_account = field->number != 0;
        break;
    case TAG_MEETS_OUTAGE:
        spec->meets_outage = field->number != 0;
        break;
    case TAG_ARGUMENT:
        g_ptr_array_add(spec->command, g_strdup(codec_text(field)));
        break;
    case TAG_SCRIPT:
        take_text(field, &spec->script);
        break;
    case TAG_VARIABLE:
        g_ptr_array_add(spec->environment, g_strdup(codec_text(field)));
        break;
    case TAG_CWD:
        take_text(field, &spec->cwd);
        break;
    case TAG_OUTPUT:
        take_text(field, &spec->output);
        break;
    case TAG_UID:
        spec->changes_account = true;
        spec->uid = (uid_t)codec_number(field, 0, UINT32_MAX);
        break;
    case TAG_GID:
        spec->gid = (gid_t)codec_number(field, 0, UINT32_MAX);
        break;
    case TAG_GROUP:
        g_array_append_vals(spec->groups, &(gid_t){(gid_t)codec_number(field, 0, UINT32_MAX)}, 1);
        break;
    case TAG_CPU:
        spec->cpu_millicores = codec_number(field, 0, INT64_MAX);
        break;
    case TAG_MEMORY:
        spec->memory_bytes = codec_number(field, 0, INT64_MAX);
        break;
    case TAG_TIME_LIMIT:
        spec->time_limit_ms = codec_number(field, 0, INT64_MAX);
        break;
    case TAG_LOG_CAP:
        spec->log_cap_bytes = codec_number(field, 0, INT64_MAX);
        break;
    case TAG_KILL_SIGNAL:
        spec->kill_signal = (int)codec_number(field, 1, NSIG - 1);
        break;
    case TAG_KILL_GRACE:
        spec->kill_grace_ms = codec_number(field, 0, INT64_MAX);
        break;
    case TAG_HEALTH_ARGUMENT:
        g_ptr_array_add(spec->health_command, g_strdup(codec_text(field)));
        break;
    case TAG_HEALTH_INTERVAL:
        spec->health_interval_ms = codec_number(field, 0, INT64_MAX);
        break;
    case TAG_HEALTH_FAILURES:
        spec->health_failures = codec_number(field, 0, INT64_MAX);
        break;
    }
}

struct task_spec *task_spec_decode(struct bytes bytes)
{
    struct task_spec *spec = task_spec_new();
    struct codec_reader field = codec_read(bytes);
    while (codec_next(&field))
        take_field(&field, spec);
    bool is_whole = spec->refusal || spec->script || spec->command->len > 0;
    if (field.damaged || !is_whole || !task_spec_is_attempt_id(spec->attempt))
        g_clear_pointer(&spec, task_spec_free);
    return spec;
}

bool task_spec_is_attempt_id(const char *text)
{
    return text && text[0] != '.' && strlen(text) <= ATTEMPT_ID_MAX && text_is_name(text, "-_.~");
}
