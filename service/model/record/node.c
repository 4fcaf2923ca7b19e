#include "service/model/node/node.h"
#include "service/model/core/record_type.h"
#include "service/model/lifecycle/nodes.h"
#include "service/model/node/labels.h"
#include "service/model/record/types.h"

/* The other tags are in the table of fields. */
enum { TAG_CAPACITY = 1, TAG_LABELS, TAG_ADDRESS };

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
    fields_encode(&NODE_FIELDS, NODE_OWN, out, node);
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
        else
            fields_take(&NODE_FIELDS, NODE_OWN, &field, node);
    }
    node_set_address(node, address);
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
    node_uncount(model, node);
    g_autofree char *known_session = g_steal_pointer(&node->session);
    g_auto(GStrv) known_users = g_steal_pointer(&node->only_users);
    int64_t known_sequence = node->sequence, known_heard_at_ms = node->heard_at_ms;
    char **known_models = g_steal_pointer(&node->gpu_models);
    fields_clear(&NODE_FIELDS, NODE_OWN, node);
    bool is_whole = decode(value, node);
    node_regroup_gpus(node, known_models);
    if (!is_whole)
        return false;
    node->labels_version += !node_has_only_users(node, (const char *const *)known_users);
    /* This replica may have answered later heartbeats than the one that was stored. */
    node->heard_at_ms = MAX(node->heard_at_ms, known_heard_at_ms);
    if (g_strcmp0(known_session, node->session) == 0)
        node->sequence = MAX(node->sequence, known_sequence);
    node_recount(model, node);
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
    record_visit_tree(model->nodes, visit, context);
}

/* The first release would take a planned drain's deadline for that of one that has begun. */
static enum record_version version(const void *object)
{
    return ((const struct node *)object)->drain_at_ms != NEVER ? RECORD_VERSION_SECOND : RECORD_VERSION_FIRST;
}

const struct record_type NODE_RECORD = {"nodes", write_key, encode, apply, erase, each, .version = version};
