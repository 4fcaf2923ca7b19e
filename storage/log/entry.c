#include "storage/log/entry.h"

enum { TAG_RECORD = 1, TAG_ANSWER, TAG_FORMAT, TAG_SEQUENCE, TAG_LEADERSHIP, TAG_PREVIOUS_LEADERSHIP, TAG_RESIGNS };
enum { TAG_ANSWER_REPLICA = 1, TAG_ANSWER_NUMBER, TAG_ANSWER_BYTES };

void store_entry_put_record(GString *draft, const struct store_record *record)
{
    store_record_put(draft, TAG_RECORD, record);
}

void store_entry_put_answer(GString *draft, const struct store_answer *answer)
{
    size_t begun = codec_begin(draft, TAG_ANSWER);
    codec_put_number(draft, TAG_ANSWER_REPLICA, (int64_t)answer->replica);
    codec_put_number(draft, TAG_ANSWER_NUMBER, (int64_t)answer->number);
    codec_put_bytes(draft, TAG_ANSWER_BYTES, answer->bytes.data, answer->bytes.length);
    codec_end(draft, begun);
}

struct store_entry *store_entry_seal(GString *draft, struct store_position previous, uint64_t leadership, bool resigns)
{
    codec_put_number(draft, TAG_FORMAT, STORE_FORMAT);
    codec_put_number(draft, TAG_SEQUENCE, (int64_t)previous.sequence + 1);
    codec_put_number(draft, TAG_LEADERSHIP, (int64_t)leadership);
    codec_put_number(draft, TAG_PREVIOUS_LEADERSHIP, (int64_t)previous.leadership);
    codec_put_unless(draft, TAG_RESIGNS, resigns, false);
    return store_entry_decode(draft);
}

static struct store_answer read_answer(struct codec_reader *field)
{
    struct store_answer answer = {.bytes = {"", 0}};
    struct codec_reader part = codec_read(field->bytes);
    while (codec_next(&part)) {
        if (part.tag == TAG_ANSWER_REPLICA)
            answer.replica = (uint64_t)part.number;
        else if (part.tag == TAG_ANSWER_NUMBER)
            answer.number = (uint64_t)part.number;
        else if (part.tag == TAG_ANSWER_BYTES)
            answer.bytes = part.bytes;
    }
    field->damaged |= part.damaged;
    return answer;
}

static void read_field(struct store_entry *entry, struct codec_reader *field)
{
    switch (field->tag) {
    case TAG_RECORD: {
        struct store_record record = store_record_read(field);
        g_array_append_val(entry->records, record);
        break;
    }
    case TAG_ANSWER: {
        struct store_answer answer = read_answer(field);
        g_array_append_val(entry->answers, answer);
        break;
    }
    case TAG_FORMAT:
        codec_number(field, 1, STORE_FORMAT);
        break;
    case TAG_SEQUENCE:
        entry->position.sequence = (uint64_t)field->number;
        break;
    case TAG_LEADERSHIP:
        entry->position.leadership = (uint64_t)field->number;
        break;
    case TAG_PREVIOUS_LEADERSHIP:
        entry->previous_leadership = (uint64_t)field->number;
        break;
    case TAG_RESIGNS:
        entry->resigns = field->number != 0;
        break;
    default:
        break;
    }
}

struct store_entry *store_entry_decode(GString *encoded)
{
    struct store_entry *entry = g_new0(struct store_entry, 1);
    entry->encoded = encoded;
    entry->records = g_array_new(false, false, sizeof(struct store_record));
    entry->answers = g_array_new(false, false, sizeof(struct store_answer));
    struct codec_reader field = codec_read(bytes_of(encoded));
    while (codec_next(&field))
        read_field(entry, &field);
    if (!field.damaged && entry->position.sequence > 0)
        return entry;
    store_entry_free(entry);
    return NULL;
}

bool store_entry_follows(const struct store_entry *entry, struct store_position position)
{
    return entry->position.sequence == position.sequence + 1 && entry->previous_leadership == position.leadership;
}

void store_entry_free(void *entry)
{
    struct store_entry *owned = entry;
    if (!owned)
        return;
    g_array_unref(owned->records);
    g_array_unref(owned->answers);
    g_string_free(owned->encoded, true);
    g_free(owned);
}
