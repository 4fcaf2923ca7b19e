#include "service/model/core/texts.h"

#include <string.h>

void texts_encode(GString *out, unsigned tag, const char *const *texts)
{
    for (; texts && *texts; texts++)
        codec_put_text(out, tag, *texts);
}

size_t texts_count(struct bytes fields, unsigned tag)
{
    size_t count = 0;
    for (struct codec_reader field = codec_read(fields); codec_next(&field);)
        count += field.tag == tag;
    return count;
}

const char **texts_decode(struct bytes fields, unsigned tag, bool *damaged)
{
    const char **texts = g_new0(const char *, texts_count(fields, tag) + 1), **next = texts;
    struct codec_reader field = codec_read(fields);
    while (codec_next(&field))
        if (field.tag == tag)
            *next++ = codec_text(&field);
    *damaged |= field.damaged;
    return texts;
}

static gint compare(gconstpointer one, gconstpointer other, gpointer unused G_GNUC_UNUSED)
{
    return strcmp(one, other);
}

GTree *texts_tree_create(GDestroyNotify free_key, GDestroyNotify free_value)
{
    return g_tree_new_full(compare, NULL, free_key, free_value);
}
