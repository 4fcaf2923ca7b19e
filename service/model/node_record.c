#include "service/model/texts.h"
#include "service/model/transitions.h"

enum {
    TAG_CAPACITY = 1,
    TAG_LABELS,
    TAG_ADDRESS,
    TAG_VERSION,
    TAG_SESSION,
    TAG_SEQUENCE,
    TAG_HEARD_AT,
    TAG_NOTE,
    TAG_DISABLED_GPUS,
    TAG_CORDONED,
    TAG_DRAINING,
    TAG_DRAIN_DEADLINE,
    TAG_LOST,
    TAG_LAUNCH_FAILURES,
    TAG_RESTS,
    TAG_RESTED_UNTIL,
    TAG_ONLY_USER,
};

static void write_key(GString *out, const void *object)
{
    g_string_append(out, ((const struct node *)object)->name);
}

static void encode(GString *out, const void *object)
{
    const struct node *node = object;
    resources_encode(out, TAG_CAPACITY, &node->capacity, resources_present(&node->capacity));
    codec_put_bytes(out, TAG_LABELS, node->labels->encoded->str, node->labels->encoded->len);
    codec_put_text(out, TAG_ADDRESS, node->address);
    codec_put_text(out, TAG_VERSION, node->version);
    codec_put_text(out, TAG_SESSION, node->session);
    codec_put_unless(out, TAG_SEQUENCE, node->sequence, -1);
    codec_put_number(out, TAG_HEARD_AT, node->heard_at_ms);
    codec_put_text(out, TAG_NOTE, node->note);
    codec_put_unless(out, TAG_DISABLED_GPUS, (int64_t)node->disabled_gpus, 0);
    codec_put_unless(out, TAG_CORDONED, node->cordoned, false);
    codec_put_unless(out, TAG_DRAINING, node->draining, false);
    codec_put_unless(out, TAG_DRAIN_DEADLINE, node->drain_deadline_ms, NEVER);
    codec_put_unless(out, TAG_LOST, node->lost, false);
    codec_put_unless(out, TAG_LAUNCH_FAILURES, node->launch_failures, 0);
    codec_put_unless(out, TAG_RESTS, node->rests, 0);
    codec_put_unless(out, TAG_RESTED_UNTIL, node->rested_until_ms, 0);
    texts_encode(out, TAG_ONLY_USER, (const char *const *)node->only_users);
}

static void take_state(struct codec_reader *field, struct node *node)
{
    if (field->tag == TAG_DISABLED_GPUS)
        node->disabled_gpus = (uint64_t)field->number;
    else if (field->tag == TAG_CORDONED)
        node->cordoned = field->number;
    else if (field->tag == TAG_DRAINING)
        node->draining = field->number;
    else if (field->tag == TAG_DRAIN_DEADLINE)
        node->drain_deadline_ms = record_deadline(field);
    else if (field->tag == TAG_LOST)
        node->lost = field->number;
    else if (field->tag == TAG_LAUNCH_FAILURES)
        node->launch_failures = (uint32_t)codec_number(field, 0, UINT32_MAX);
    else if (field->tag == TAG_RESTS)
        node->rests = (uint32_t)codec_number(field, 0, UINT32_MAX);
    else if (field->tag == TAG_RESTED_UNTIL)
        node->rested_until_ms = record_time(field);
}

/* What the absence of each optional field means. */
static void clear(struct node *node)
{
    g_clear_pointer(&node->version, g_free);
    g_clear_pointer(&node->note, g_free);
    node->sequence = -1;
    node->disabled_gpus = 0;
    node->cordoned = node->draining = node->lost = false;
    node->drain_deadline_ms = NEVER;
    node->launch_failures = node->rests = 0;
    node->rested_until_ms = 0;
}

static bool decode(struct bytes value, struct node *node)
{
    const char *address = NULL;
    struct bytes encoded_labels = {0};
    struct codec_reader field = codec_read(value);
    while (codec_next(&field)) {
        if (field.tag == TAG_CAPACITY)
            resources_decode(&field, &node->capacity, RESOURCE_AMOUNT_MAX);
        else if (field.tag == TAG_LABELS)
            encoded_labels = field.bytes;
        else if (field.tag == TAG_ADDRESS)
            address = codec_text(&field);
        else if (field.tag == TAG_VERSION)
            record_text(&field, &node->version);
        else if (field.tag == TAG_SESSION)
            record_text(&field, &node->session);
        else if (field.tag == TAG_SEQUENCE)
            node->sequence = field.number;
        else if (field.tag == TAG_HEARD_AT)
            node->heard_at_ms = MAX(node->heard_at_ms, record_time(&field));
        else if (field.tag == TAG_NOTE)
            record_text(&field, &node->note);
        else
            take_state(&field, node);
    }
    node_set_address(node, address);
    g_autofree const char **only_users = texts_decode(value, TAG_ONLY_USER, &field.damaged);
    node_set_only_users(node, only_users);
    struct labels *labels = labels_decode(encoded_labels);
    if (labels)
        node_set_labels(node, labels);
    return labels && !field.damaged && node->capacity.amount[RESOURCE_GPU] <= (int64_t)GPU_DEVICES_MAX * GPU_WHOLE;
}

static bool apply(struct model *model, const char *key, struct bytes value)
{
    struct node *node = node_find(model, key);
    if (!node)
        node = node_add(model, key);
    g_autofree char *known_session = g_steal_pointer(&node->session);
    int64_t known_sequence = node->sequence;
    node_uncount(model, node);
    clear(node);
    if (!decode(value, node))
        return false;
    /* This replica may have answered later heartbeats than the one that was stored. */
    if (g_strcmp0(known_session, node->session) == 0)
        node->sequence = MAX(node->sequence, known_sequence);
    node_count(model, node);
    return true;
}

static void erase(struct model *model, const char *key)
{
    struct node *node = node_find(model, key);
    if (node && node->attempt_count == 0)
        node_remove(model, node);
}

static void each(struct model *model, object_visitor *visit, void *context)
{
    changes_visit_tree(model->nodes, visit, context);
}

const struct record_type NODE_RECORD = {"nodes", write_key, encode, apply, erase, each};
