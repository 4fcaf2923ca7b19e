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

struct order *order_new(void)
{
    struct order *order = g_new0(struct order, 1);
    order->command = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    order->environment = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    order->health_command = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    order->groups = g_array_new(FALSE, FALSE, sizeof(gid_t));
    order->kill_signal = SIGTERM;
    return order;
}

void order_free(struct order *order)
{
    if (!order)
        return;
    g_free(order->attempt);
    g_free(order->refusal);
    g_ptr_array_unref(order->command);
    g_free(order->script);
    g_ptr_array_unref(order->environment);
    g_free(order->cwd);
    g_free(order->output);
    g_array_unref(order->groups);
    g_ptr_array_unref(order->health_command);
    g_free(order);
}

void order_add_variable(struct order *order, const char *name, const char *value)
{
    if (!g_environ_getenv((char **)order->environment->pdata, name))
        g_ptr_array_add(order->environment, g_strconcat(name, "=", value, NULL));
}

static void put_texts(GString *out, unsigned tag, const GPtrArray *texts)
{
    for (unsigned i = 0; i < texts->len; i++)
        codec_put_text(out, tag, texts->pdata[i]);
}

void order_encode(const struct order *order, GString *out)
{
    codec_put_text(out, TAG_ATTEMPT, order->attempt);
    codec_put_text(out, TAG_REFUSAL, order->refusal);
    codec_put_unless(out, TAG_LACKS_ACCOUNT, order->lacks_account, false);
    codec_put_unless(out, TAG_MEETS_OUTAGE, order->meets_outage, false);
    put_texts(out, TAG_ARGUMENT, order->command);
    codec_put_text(out, TAG_SCRIPT, order->script);
    put_texts(out, TAG_VARIABLE, order->environment);
    codec_put_text(out, TAG_CWD, order->cwd);
    codec_put_text(out, TAG_OUTPUT, order->output);
    if (order->changes_account) {
        codec_put_number(out, TAG_UID, order->uid);
        codec_put_number(out, TAG_GID, order->gid);
    }
    for (unsigned i = 0; i < order->groups->len; i++)
        codec_put_number(out, TAG_GROUP, g_array_index(order->groups, gid_t, i));
    codec_put_unless(out, TAG_CPU, order->cpu_millicores, 0);
    codec_put_unless(out, TAG_MEMORY, order->memory_bytes, 0);
    codec_put_unless(out, TAG_TIME_LIMIT, order->time_limit_ms, 0);
    codec_put_unless(out, TAG_LOG_CAP, order->log_cap_bytes, 0);
    codec_put_number(out, TAG_KILL_SIGNAL, order->kill_signal);
    codec_put_unless(out, TAG_KILL_GRACE, order->kill_grace_ms, 0);
    put_texts(out, TAG_HEALTH_ARGUMENT, order->health_command);
    codec_put_unless(out, TAG_HEALTH_INTERVAL, order->health_interval_ms, 0);
    codec_put_unless(out, TAG_HEALTH_FAILURES, order->health_failures, 0);
}

static void take_text(struct codec_reader *field, char **text)
{
    g_free(*text);
    *text = g_strdup(codec_text(field));
}

static void take_field(struct codec_reader *field, struct order *order)
{
    switch (field->tag) {
    case TAG_ATTEMPT:
        take_text(field, &order->attempt);
        break;
    case TAG_REFUSAL:
        take_text(field, &order->refusal);
        break;
    case TAG_LACKS_ACCOUNT:
        order->lacks_account = field->number != 0;
        break;
    case TAG_MEETS_OUTAGE:
        order->meets_outage = field->number != 0;
        break;
    case TAG_ARGUMENT:
        g_ptr_array_add(order->command, g_strdup(codec_text(field)));
        break;
    case TAG_SCRIPT:
        take_text(field, &order->script);
        break;
    case TAG_VARIABLE:
        g_ptr_array_add(order->environment, g_strdup(codec_text(field)));
        break;
    case TAG_CWD:
        take_text(field, &order->cwd);
        break;
    case TAG_OUTPUT:
        take_text(field, &order->output);
        break;
    case TAG_UID:
        order->changes_account = true;
        order->uid = (uid_t)codec_number(field, 0, UINT32_MAX);
        break;
    case TAG_GID:
        order->gid = (gid_t)codec_number(field, 0, UINT32_MAX);
        break;
    case TAG_GROUP:
        g_array_append_vals(order->groups, &(gid_t){(gid_t)codec_number(field, 0, UINT32_MAX)}, 1);
        break;
    case TAG_CPU:
        order->cpu_millicores = codec_number(field, 0, INT64_MAX);
        break;
    case TAG_MEMORY:
        order->memory_bytes = codec_number(field, 0, INT64_MAX);
        break;
    case TAG_TIME_LIMIT:
        order->time_limit_ms = codec_number(field, 0, INT64_MAX);
        break;
    case TAG_LOG_CAP:
        order->log_cap_bytes = codec_number(field, 0, INT64_MAX);
        break;
    case TAG_KILL_SIGNAL:
        order->kill_signal = (int)codec_number(field, 1, NSIG - 1);
        break;
    case TAG_KILL_GRACE:
        order->kill_grace_ms = codec_number(field, 0, INT64_MAX);
        break;
    case TAG_HEALTH_ARGUMENT:
        g_ptr_array_add(order->health_command, g_strdup(codec_text(field)));
        break;
    case TAG_HEALTH_INTERVAL:
        order->health_interval_ms = codec_number(field, 0, INT64_MAX);
        break;
    case TAG_HEALTH_FAILURES:
        order->health_failures = codec_number(field, 0, INT64_MAX);
        break;
    }
}

struct order *order_decode(struct bytes bytes)
{
    struct order *order = order_new();
    struct codec_reader field = codec_read(bytes);
    while (codec_next(&field))
        take_field(&field, order);
    bool is_whole = order->refusal || order->script || order->command->len > 0;
    if (field.damaged || !is_whole || !order_is_attempt_id(order->attempt))
        g_clear_pointer(&order, order_free);
    return order;
}

bool order_is_attempt_id(const char *text)
{
    return text && text[0] != '.' && strlen(text) <= ATTEMPT_ID_MAX && text_is_name(text, "-_.~");
}
