#include <math.h>
#include <string.h>

#include "service/model/texts.h"
#include "service/model/transitions.h"

enum {
    TAG_DELETED = 1,
    TAG_WEIGHT,
    TAG_MIN,
    TAG_MAX,
    TAG_POLICY,
    TAG_SHARE_BETWEEN,
    TAG_MAX_RUNNING_JOBS,
    TAG_USER_LIMIT,
    TAG_CLOSED,
    TAG_INHERITABLE,
};
enum { TAG_AMOUNTS = 1, TAG_PERCENT };
enum { TAG_MIN_PERCENT = 1, TAG_FACTOR, TAG_USER, TAG_USER_WEIGHT, TAG_USER_MAX, TAG_USER_MAX_RUNNING_JOBS };
enum {
    TAG_PREEMPT_AFTER = 1,
    TAG_HOLD,
    TAG_MAX_GRACE,
    TAG_RESERVE_AFTER,
    TAG_DEFAULT_TIME_LIMIT,
    TAG_MAX_TIME_LIMIT,
    TAG_SHARE_THRESHOLD,
    TAG_PROTECTED,
    TAG_DEFAULTS,
    TAG_MAX_PRIORITY,
    TAG_SUBMITTERS,
};
enum { TAG_SUBMITTER = 1 };

static const size_t DURATION_OFFSETS[] = {
    [TAG_PREEMPT_AFTER] = offsetof(struct inheritable, preempt_after_ms),
    [TAG_HOLD] = offsetof(struct inheritable, hold_ms),
    [TAG_MAX_GRACE] = offsetof(struct inheritable, max_grace_ms),
    [TAG_RESERVE_AFTER] = offsetof(struct inheritable, reserve_after_ms),
    [TAG_DEFAULT_TIME_LIMIT] = offsetof(struct inheritable, default_time_limit_ms),
    [TAG_MAX_TIME_LIMIT] = offsetof(struct inheritable, max_time_limit_ms),
};

/* As its IEEE 754 bits. A negative one is unset, and is left out. */
static void put_real(GString *out, unsigned tag, double real)
{
    int64_t bits;
    memcpy(&bits, &real, sizeof bits);
    if (real >= 0)
        codec_put_number(out, tag, bits);
}

static double take_real(struct codec_reader *field)
{
    double real;
    memcpy(&real, &field->number, sizeof real);
    field->damaged |= !isfinite(real) || real < 0;
    return real;
}

static void put_bound(GString *out, unsigned tag, const struct bound_setting *bound)
{
    size_t begun = codec_begin(out, tag);
    resources_encode(out, TAG_AMOUNTS, &bound->amounts, bound->named);
    codec_put_unless(out, TAG_PERCENT, bound->percent, 0);
    codec_end(out, begun);
}

static void take_bound(struct codec_reader *outer, struct bound_setting *bound)
{
    struct codec_reader field = codec_read(outer->bytes);
    while (codec_next(&field)) {
        if (field.tag == TAG_AMOUNTS)
            bound->named = resources_decode(&field, &bound->amounts, BOUND_AMOUNT_MAX);
        else if (field.tag == TAG_PERCENT)
            bound->percent = (resource_set)codec_number(&field, 0, RESOURCES_ALL);
    }
    BITS_EACH(kind, bound->percent)
        field.damaged |= bound->amounts.amount[kind] > PERCENT_WHOLE;
    outer->damaged |= field.damaged;
}

static void put_user_limit(GString *out, const struct user_limit *limit)
{
    size_t begun = codec_begin(out, TAG_USER_LIMIT);
    put_real(out, TAG_MIN_PERCENT, limit->min_percent);
    put_real(out, TAG_FACTOR, limit->factor);
    for (size_t index = 0; index < limit->weight_count; index++) {
        codec_put_text(out, TAG_USER, limit->weights[index].user);
        put_real(out, TAG_USER_WEIGHT, limit->weights[index].weight);
    }
    put_bound(out, TAG_USER_MAX, &limit->max);
    codec_put_unless(out, TAG_USER_MAX_RUNNING_JOBS, limit->max_running_jobs, NEVER);
    codec_end(out, begun);
}

static void take_user_limit(struct codec_reader *outer, struct user_limit *limit)
{
    limit->present = true;
    limit->weights =
        g_renew(struct user_weight, limit->weights, limit->weight_count + texts_count(outer->bytes, TAG_USER));
    struct codec_reader field = codec_read(outer->bytes);
    while (codec_next(&field)) {
        if (field.tag == TAG_MIN_PERCENT)
            limit->min_percent = take_real(&field);
        else if (field.tag == TAG_FACTOR)
            limit->factor = take_real(&field);
        else if (field.tag == TAG_USER)
            limit->weights[limit->weight_count++] = (struct user_weight){g_strdup(codec_text(&field)), 1};
        else if (field.tag == TAG_USER_WEIGHT && limit->weight_count > 0)
            limit->weights[limit->weight_count - 1].weight = take_real(&field);
        else if (field.tag == TAG_USER_MAX)
            take_bound(&field, &limit->max);
        else if (field.tag == TAG_USER_MAX_RUNNING_JOBS)
            limit->max_running_jobs = codec_number(&field, 0, NEVER);
    }
    outer->damaged |= field.damaged;
}

static void put_inheritable(GString *out, const struct inheritable *settings)
{
    size_t begun = codec_begin(out, TAG_INHERITABLE);
    for (unsigned tag = 1; tag < G_N_ELEMENTS(DURATION_OFFSETS); tag++)
        codec_put_unless(out, tag, G_STRUCT_MEMBER(const int64_t, settings, DURATION_OFFSETS[tag]), UNSET);
    put_real(out, TAG_SHARE_THRESHOLD, settings->share_threshold);
    codec_put_unless(out, TAG_PROTECTED, settings->is_protected, UNSET);
    resources_encode(out, TAG_DEFAULTS, &settings->defaults, settings->defaults_named);
    codec_put_unless(out, TAG_MAX_PRIORITY, settings->max_priority, UNSET);
    if (settings->submitters) {
        size_t list = codec_begin(out, TAG_SUBMITTERS);
        texts_encode(out, TAG_SUBMITTER, (const char *const *)settings->submitters);
        codec_end(out, list);
    }
    codec_end(out, begun);
}

static void take_inheritable(struct codec_reader *outer, struct inheritable *settings)
{
    struct codec_reader field = codec_read(outer->bytes);
    while (codec_next(&field)) {
        if (field.tag > 0 && field.tag < G_N_ELEMENTS(DURATION_OFFSETS)) {
            G_STRUCT_MEMBER(int64_t, settings, DURATION_OFFSETS[field.tag]) = record_duration(&field);
        } else if (field.tag == TAG_SHARE_THRESHOLD) {
            settings->share_threshold = take_real(&field);
        } else if (field.tag == TAG_PROTECTED) {
            settings->is_protected = codec_number(&field, 0, 1);
        } else if (field.tag == TAG_DEFAULTS) {
            settings->defaults_named = resources_decode(&field, &settings->defaults, RESOURCE_AMOUNT_MAX);
        } else if (field.tag == TAG_MAX_PRIORITY) {
            settings->max_priority = field.number;
        } else if (field.tag == TAG_SUBMITTERS && !settings->submitters) {
            g_autofree const char **users = texts_decode(field.bytes, TAG_SUBMITTER, &field.damaged);
            settings->submitters = g_strdupv((char **)users);
        }
    }
    outer->damaged |= field.damaged;
}

static void write_key(GString *out, const void *object)
{
    g_string_append(out, ((const struct queue *)object)->path);
}

static void encode(GString *out, const void *object)
{
    const struct queue *queue = object;
    const struct queue_settings *settings = &queue->settings;
    codec_put_unless(out, TAG_DELETED, queue->deleted, false);
    put_real(out, TAG_WEIGHT, settings->weight);
    put_bound(out, TAG_MIN, &settings->min);
    put_bound(out, TAG_MAX, &settings->max);
    codec_put_unless(out, TAG_POLICY, settings->policy, POLICY_DRF);
    codec_put_unless(out, TAG_SHARE_BETWEEN, settings->share_between, SHARE_BETWEEN_USERS);
    codec_put_unless(out, TAG_MAX_RUNNING_JOBS, settings->max_running_jobs, NEVER);
    if (settings->user_limit.present)
        put_user_limit(out, &settings->user_limit);
    codec_put_unless(out, TAG_CLOSED, settings->closed, false);
    put_inheritable(out, &settings->inheritable);
}

static void take_setting(struct codec_reader *field, struct queue_settings *settings)
{
    switch (field->tag) {
    case TAG_WEIGHT:
        settings->weight = take_real(field);
        break;
    case TAG_MIN:
        take_bound(field, &settings->min);
        break;
    case TAG_MAX:
        take_bound(field, &settings->max);
        break;
    case TAG_POLICY:
        settings->policy = (enum queue_policy)codec_number(field, POLICY_DRF, POLICY_FIFO);
        break;
    case TAG_SHARE_BETWEEN:
        settings->share_between = (enum share_between)codec_number(field, SHARE_BETWEEN_USERS, SHARE_BETWEEN_JOBS);
        break;
    case TAG_MAX_RUNNING_JOBS:
        settings->max_running_jobs = codec_number(field, 0, NEVER);
        break;
    case TAG_USER_LIMIT:
        take_user_limit(field, &settings->user_limit);
        break;
    case TAG_CLOSED:
        settings->closed = field->number;
        break;
    case TAG_INHERITABLE:
        take_inheritable(field, &settings->inheritable);
        break;
    default:
        break;
    }
}

static void erase(struct model *model, const char *key)
{
    struct queue *queue = queue_find(model, key);
    if (queue && queue != model->root)
        queue_retire(model, queue);
}

static bool apply(struct model *model, const char *key, struct bytes value)
{
    struct queue_settings settings = queue_settings_default();
    bool deleted = false;
    struct codec_reader field = codec_read(value);
    while (codec_next(&field)) {
        deleted |= field.tag == TAG_DELETED && field.number;
        take_setting(&field, &settings);
    }
    struct error ignored;
    bool sound = !field.damaged && queue_path_is_valid(key, &ignored);
    if (sound && !deleted)
        queue_configure(model, queue_intern(model, key), queue_settings_copy(&settings));
    else if (sound)
        erase(model, key);
    queue_settings_release(&settings);
    return sound;
}

static void each(struct model *model, object_visitor *visit, void *context)
{
    changes_visit_tree(model->queues, visit, context);
    if (!queue_find(model, "default"))
        visit(context, queue_intern(model, "default"));
}

const struct record_type QUEUE_RECORD = {"queues", write_key, encode, apply, erase, each};
