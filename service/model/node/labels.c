#include "service/model/node/labels.h"

#include <stdlib.h>
#include <string.h>

#include "service/model/core/resources.h"
#include "service/model/core/texts.h"

enum { TAG_LABEL = 1 };
enum { TAG_NAME = 1, TAG_VALUE, TAG_IS_LIST };

static int compare_names(const void *one, const void *other)
{
    return strcmp(((const struct label *)one)->name, ((const struct label *)other)->name);
}

struct labels *labels_create(const struct label *items, size_t count, const char *host)
{
    const char *host_values[] = {host, NULL};
    g_autofree struct label *sorted = g_new(struct label, count + 1);
    size_t kept = 0;
    sorted[kept++] = (struct label){"host", host_values, false};
    for (size_t index = 0; index < count; index++)
        if (strcmp(items[index].name, "host") != 0)
            sorted[kept++] = items[index];
    qsort(sorted, kept, sizeof *sorted, compare_names);

    g_autoptr(GString) encoded = g_string_new(NULL);
    for (size_t index = 0; index < kept; index++) {
        size_t begun = codec_begin(encoded, TAG_LABEL);
        codec_put_text(encoded, TAG_NAME, sorted[index].name);
        texts_encode(encoded, TAG_VALUE, sorted[index].values);
        codec_put_unless(encoded, TAG_IS_LIST, sorted[index].is_list, false);
        codec_end(encoded, begun);
    }
    return labels_decode(bytes_of(encoded));
}

static struct label decode_label(struct bytes fields, bool *damaged)
{
    struct label label = {.name = "", .values = texts_decode(fields, TAG_VALUE, damaged)};
    struct codec_reader field = codec_read(fields);
    while (codec_next(&field)) {
        if (field.tag == TAG_NAME)
            label.name = codec_text(&field);
        else if (field.tag == TAG_IS_LIST)
            label.is_list = field.number;
    }
    *damaged |= field.damaged || (!label.is_list && !label.values[0]);
    return label;
}

struct labels *labels_decode(struct bytes encoded)
{
    struct labels *labels = g_new0(struct labels, 1);
    labels->encoded = g_string_new_len(encoded.data, (gssize)encoded.length);
    labels->items = g_new(struct label, texts_count(encoded, TAG_LABEL) + 1);
    struct codec_reader field = codec_read(bytes_of(labels->encoded));
    while (codec_next(&field))
        if (field.tag == TAG_LABEL)
            labels->items[labels->count++] = decode_label(field.bytes, &field.damaged);
    if (field.damaged) {
        labels_destroy(labels);
        return NULL;
    }
    const char *const *gpu_models = labels_find(labels, LABEL_GPU_MODEL);
    labels->gpu_names = gpu_models ? gpu_model_names(gpu_models) : NULL;
    return labels;
}

void labels_destroy(struct labels *labels)
{
    if (!labels)
        return;
    for (size_t index = 0; index < labels->count; index++)
        g_free(labels->items[index].values);
    g_free(labels->items);
    g_strfreev(labels->gpu_names);
    g_string_free(labels->encoded, TRUE);
    g_free(labels);
}

const char *const *labels_find(const struct labels *labels, const char *name)
{
    const struct label *label =
        bsearch(&(struct label){.name = name}, labels->items, labels->count, sizeof *label, compare_names);
    return label && label->values[0] ? label->values : NULL;
}

const char *const *labels_find_matches(const struct labels *labels, const char *name)
{
    return strcmp(name, LABEL_GPU_MODEL) == 0 ? (const char *const *)labels->gpu_names : labels_find(labels, name);
}

const char *label_size_value(unsigned kind, int64_t amount, char out[LABEL_SIZE_VALUE_SIZE])
{
    g_snprintf(out, LABEL_SIZE_VALUE_SIZE, "%u=%" G_GINT64_FORMAT, kind,
               kind == RESOURCE_MEMORY ? amount / 1024 : amount);
    return out;
}
