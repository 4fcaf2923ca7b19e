/* Damaged records. The input is a list of edits to the records of a busy cluster, so it needs no seeds in a stored
 * format. A load must refuse the result, or give a model that can be read, scheduled and freed. */
#include "fuzz/support/fuzz.h"
#include "fuzz/support/stage.h"
#include "service/model/model.h"

/* It is followed by the bytes that it inserts. */
struct edit {
    uint8_t record, in_key, position, erased, inserted;
};

struct sample {
    enum record_kind kind;
    GString *key, *value;
};

static void keep(void *samples, const struct record *record)
{
    struct sample sample = {record->kind, g_string_new_len(record->key.data, (gssize)record->key.length),
                            g_string_new_len(record->value.data, (gssize)record->value.length)};
    g_array_append_val(samples, sample);
}

static void discard(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const struct record *record)
{
}

static const GArray *sound_records(void)
{
    static GArray *samples;
    g_autofree char *script = NULL;
    if (samples)
        return samples;
    g_assert(g_file_get_contents(FUZZ_SEEDS_DIR "/requests/busy", &script, NULL, NULL));
    struct stage stage = stage_open(model_create(STAGE_START_MS), discard, NULL);
    stage_play(&stage, script);
    samples = g_array_new(FALSE, FALSE, sizeof(struct sample));
    record_each(stage.model, keep, samples);
    stage_close(&stage);
    return samples;
}

static void apply_edits(const uint8_t *data, size_t size, guint record, GString *key, GString *value)
{
    while (size >= sizeof(struct edit)) {
        const struct edit *edit = (const struct edit *)data;
        size_t inserted = MIN(edit->inserted % 16U, size - sizeof *edit);
        if (edit->record == record) {
            GString *text = edit->in_key % 8 == 1 ? key : value;
            size_t position = edit->position % (text->len + 1);
            g_string_erase(text, (gssize)position, (gssize)MIN(edit->erased % 16U, text->len - position));
            g_string_insert_len(text, (gssize)position, (const char *)(edit + 1), (gssize)inserted);
        }
        data += sizeof *edit + inserted;
        size -= sizeof *edit + inserted;
    }
}

static bool load(struct model *model, const uint8_t *data, size_t size)
{
    const GArray *samples = sound_records();
    for (guint index = 0; index < samples->len; index++) {
        const struct sample *sample = &g_array_index(samples, struct sample, index);
        g_autoptr(GString) key = g_string_new_len(sample->key->str, (gssize)sample->key->len);
        g_autoptr(GString) value = g_string_new_len(sample->value->str, (gssize)sample->value->len);
        apply_edits(data, size, index, key, value);
        struct error error;
        if (!record_apply(model, &(struct record){sample->kind, bytes_of(key), bytes_of(value)}, &error))
            return false;
    }
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct model *model = model_create(STAGE_START_MS);
    if (!load(model, data, size)) {
        model_destroy(model);
        return 0;
    }
    record_each(model, discard, NULL);
    struct stage stage = stage_open(model, discard, NULL);
    stage_play(&stage, "admin GET /v1/jobs\nadmin GET /v1/jobs/00000000-1/tasks\nadmin GET /v1/jobs/00000000-3/why\n"
                       "admin GET /v1/queues\nadmin GET /v1/nodes\nadmin GET /v1/reservations\n"
                       "admin POST /v1/nodes/n1/heartbeat\n600\n"
                       "admin POST /v1/nodes/n1/heartbeat {\"running\": []}\n100000");
    stage_close(&stage);
    return 0;
}
