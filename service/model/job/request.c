#include "service/model/job/request.h"

#include <assert.h>

#include "base/text.h"
#include "protocol/capability.h"
#include "service/model/core/texts.h"

enum { TAG_RESOURCES = 1, TAG_CONSTRAINT };
enum { TAG_LABEL = 1, TAG_RULE, TAG_VALUE, TAG_LIMIT };

static void request_free(struct request *request)
{
    for (uint32_t index = 0; index < request->constraint_count; index++)
        g_free(request->constraints[index].values);
    g_free(request->constraints);
    g_string_free(request->encoded, TRUE);
    g_free(request);
}

struct request *request_intern(struct model *model, const struct resources *resources,
                               const struct constraint *constraints, size_t constraint_count)
{
    enum { USUAL_BYTES = 100 };
    g_autoptr(GString) encoded = g_string_sized_new(USUAL_BYTES);
    resources_encode(encoded, TAG_RESOURCES, resources, resources_present(resources));
    for (size_t index = 0; index < constraint_count; index++) {
        const struct constraint *constraint = &constraints[index];
        size_t begun = codec_begin(encoded, TAG_CONSTRAINT);
        codec_put_text(encoded, TAG_LABEL, constraint->label);
        codec_put_number(encoded, TAG_RULE, constraint->rule);
        if (constraint->rule == CONSTRAINT_LIMIT || constraint_is_unoffered(constraint))
            codec_put_number(encoded, TAG_LIMIT, constraint->limit);
        else if (!constraint_is_topology(constraint))
            texts_encode(encoded, TAG_VALUE, constraint->values);
        codec_end(encoded, begun);
    }
    return request_decode(model, bytes_of(encoded));
}

static struct constraint decode_constraint(struct bytes fields, bool *damaged)
{
    struct constraint constraint = {.label = "", .values = texts_decode(fields, TAG_VALUE, damaged)};
    struct codec_reader field = codec_read(fields);
    while (codec_next(&field)) {
        if (field.tag == TAG_LABEL)
            constraint.label = codec_text(&field);
        else if (field.tag == TAG_RULE)
            constraint.rule = (enum constraint_rule)codec_number(&field, CONSTRAINT_IN, CONSTRAINT_NEAR);
        else if (field.tag == TAG_LIMIT)
            constraint.limit = codec_number(&field, 0, INT64_MAX);
    }
    *damaged |= field.damaged;
    return constraint;
}

static bool decode_into(struct request *request)
{
    struct codec_reader field = codec_read(bytes_of(request->encoded));
    request->constraints = g_new(struct constraint, texts_count(field.rest, TAG_CONSTRAINT));
    while (codec_next(&field)) {
        if (field.tag == TAG_RESOURCES) {
            resources_decode(&field, &request->resources, RESOURCE_AMOUNT_MAX);
        } else if (field.tag == TAG_CONSTRAINT) {
            struct constraint constraint = decode_constraint(field.bytes, &field.damaged);
            request->has_limit |= constraint.rule == CONSTRAINT_LIMIT;
            request->has_same |= constraint.rule == CONSTRAINT_SAME;
            request->has_topology |= constraint_is_topology(&constraint);
            request->needs_capability |= constraint_is_capability(&constraint);
            request->needs_images |= constraint_is_capability(&constraint) &&
                                     g_strcmp0(constraint.values[0], CAPABILITY_NAMES[CAPABILITY_IMAGES]) == 0;
            request->unoffered_count = constraint_is_unoffered(&constraint) ? request->unoffered_count + 1 : 0;
            request->constraints[request->constraint_count++] = constraint;
        }
    }
    request->asked = resources_present(&request->resources);
    return !field.damaged && (request->asked & RESOURCE_BIT(RESOURCE_CPU));
}

struct request *request_decode(struct model *model, struct bytes encoded)
{
    GString key = {.str = (char *)encoded.data, .len = encoded.length};
    struct request *request = encoded.length ? g_hash_table_lookup(model->requests, &key) : NULL;
    if (request)
        return request_retain(request);

    request = g_new0(struct request, 1);
    request->encoded = g_string_new_len(encoded.data, (gssize)encoded.length);
    request->histogram_slot = -1;
    if (!decode_into(request)) {
        request_free(request);
        return NULL;
    }
    g_hash_table_insert(model->requests, request->encoded, request);
    return request_retain(request);
}

struct request *request_retain(struct request *request)
{
    request->references++;
    return request;
}

void request_release(struct model *model, struct request *request)
{
    assert(!request || request->references > 0);
    if (!request || --request->references > 0)
        return;
    g_hash_table_remove(model->requests, request->encoded);
    request_free(request);
}

bool request_lacks_capability(const struct request *request, const struct labels *labels)
{
    const char *const *capabilities = request->needs_capability ? labels_find(labels, LABEL_CAPABILITY) : NULL;
    for (uint32_t index = 0; request->needs_capability && index < request->constraint_count; index++) {
        const struct constraint *constraint = &request->constraints[index];
        if (constraint_is_capability(constraint) &&
            !(capabilities && constraint->values[0] && text_index(constraint->values[0], capabilities) >= 0))
            return true;
    }
    return false;
}
