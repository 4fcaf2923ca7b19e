#include "storage/record.h"

enum { TAG_KIND = 1, TAG_KEY, TAG_VALUE };

void store_record_put(GString *out, unsigned tag, const struct store_record *record)
{
    size_t begun = codec_begin(out, tag);
    codec_put_text(out, TAG_KIND, record->kind);
    codec_put_bytes(out, TAG_KEY, record->key.data, record->key.length);
    if (record->value.data)
        codec_put_bytes(out, TAG_VALUE, record->value.data, record->value.length);
    codec_end(out, begun);
}

struct store_record store_record_read(struct codec_reader *field)
{
    struct store_record record = {.kind = "", .key = {"", 0}};
    struct codec_reader part = codec_read(field->bytes);
    while (codec_next(&part)) {
        if (part.tag == TAG_KIND)
            record.kind = codec_text(&part);
        else if (part.tag == TAG_KEY)
            record.key = part.bytes;
        else if (part.tag == TAG_VALUE)
            record.value = part.bytes;
    }
    field->damaged |= part.damaged;
    return record;
}
