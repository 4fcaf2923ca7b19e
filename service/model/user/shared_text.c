#include "service/model/user/shared_text.h"

#include <assert.h>
#include <sodium.h>
#include <string.h>

#include "service/model/core/changes.h"

static gint compare_ids(gconstpointer one, gconstpointer other, gpointer unused G_GNUC_UNUSED)
{
    return memcmp(one, other, sizeof(struct shared_text_id));
}

GTree *shared_text_tree_create(void)
{
    return g_tree_new_full(compare_ids, NULL, NULL, g_free);
}

/* BLAKE2b. The name's NUL is hashed too, so that no other name and bytes make the same input. */
struct shared_text_id shared_text_id_of(const char *user, struct bytes bytes)
{
    struct shared_text_id id;
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, sizeof id.hash);
    crypto_generichash_update(&state, (const unsigned char *)user, strlen(user) + 1);
    crypto_generichash_update(&state, (const unsigned char *)bytes.data, bytes.length);
    crypto_generichash_final(&state, id.hash, sizeof id.hash);
    return id;
}

struct shared_text *shared_text_find(const struct model *model, const struct shared_text_id *id)
{
    return g_tree_lookup(model->shared_texts, id);
}

int64_t shared_text_stored_bytes(size_t length)
{
    return QUOTA_RECORD_BYTES + (int64_t)length;
}

struct shared_text *shared_text_add(struct model *model, const struct shared_text_id *id, const char *user,
                                    struct bytes bytes)
{
    assert(!shared_text_find(model, id));
    struct shared_text *text = g_malloc(sizeof *text + bytes.length);
    *text = (struct shared_text){.id = *id, .quota = quota_acquire(model, user), .length = bytes.length};
    memcpy(text->data, bytes.data, bytes.length);
    list_append(&model->unused_texts, &text->unused);
    g_tree_insert(model->shared_texts, &text->id, text);
    return text;
}

void shared_text_remove(struct model *model, struct shared_text *text)
{
    assert(!shared_text_is_held(text));
    list_remove(&text->unused);
    quota_release(model, text->quota);
    g_tree_remove(model->shared_texts, &text->id);
}

struct shared_text *shared_text_intern(struct model *model, const char *user, struct bytes bytes)
{
    struct shared_text_id id = shared_text_id_of(user, bytes);
    struct shared_text *text = shared_text_find(model, &id);
    if (text) {
        changes_note_work(model, bytes.length);
        return text;
    }
    text = shared_text_add(model, &id, user, bytes);
    changes_note(model, RECORD_TEXT, text, &text->stored);
    return text;
}

struct shared_text *shared_text_hold(struct shared_text *text)
{
    list_remove(&text->unused);
    text->holders[QUOTA_UNCOUNTED]++;
    return text;
}

void shared_text_release(struct model *model, struct shared_text *text)
{
    assert(text->holders[QUOTA_UNCOUNTED] > 0);
    text->holders[QUOTA_UNCOUNTED]--;
    if (!shared_text_is_held(text))
        list_append(&model->unused_texts, &text->unused);
}

static void add_to_quota(const struct shared_text *text, int times)
{
    if (text->holders[QUOTA_ACTIVE])
        text->quota->active_bytes += times * shared_text_stored_bytes(text->length);
    else if (text->holders[QUOTA_ENDED])
        text->quota->ended_bytes += times * shared_text_stored_bytes(text->length);
}

void shared_text_move_holder(struct shared_text *text, enum quota_part from, enum quota_part to)
{
    assert(text->holders[from] > 0);
    add_to_quota(text, -1);
    text->holders[from]--;
    text->holders[to]++;
    add_to_quota(text, 1);
}

int64_t shared_text_collect(struct model *model)
{
    int64_t bytes = 0;
    LIST_EACH(struct shared_text, text, &model->unused_texts, unused) {
        bytes += shared_text_stored_bytes(text->length);
        changes_note_deletion(model, RECORD_TEXT, text, &text->stored);
        shared_text_remove(model, text);
    }
    return bytes;
}
