/* Scripts of requests, through the real routes. Whatever they store, a follower and a fresh load must read alike. */
#include "fuzz/support/fuzz.h"
#include "fuzz/support/stage.h"
#include "service/model/model.h"

static void append_record(void *out, const struct record *record)
{
    /* A node's record also says when this replica last heard of it. */
    codec_put_bytes(out, record->kind, record->key.data, record->key.length);
    if (record->kind != RECORD_NODE)
        codec_put_bytes(out, record->kind, record->value.data, record->value.length);
}

static void assert_equal(struct model *one, struct model *other)
{
    g_autoptr(GString) ones = g_string_new(NULL);
    g_autoptr(GString) others = g_string_new(NULL);
    record_each(one, append_record, ones);
    record_each(other, append_record, others);
    g_assert(g_string_equal(ones, others));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *script = fuzz_text(data, size);
    struct model *follower = model_create(STAGE_START_MS);
    struct stage stage = stage_open(model_create(STAGE_START_MS), stage_apply, follower);
    stage_play(&stage, script);

    struct model *loaded = model_create(stage.model->now_ms);
    record_each(stage.model, stage_apply, loaded);
    model_set_time(follower, stage.model->now_ms);
    assert_equal(stage.model, follower);
    assert_equal(stage.model, loaded);
    model_destroy(loaded);
    model_destroy(follower);
    stage_close(&stage);
    return 0;
}
