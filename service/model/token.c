#include "service/model/token.h"

#include <sodium.h>
#include <string.h>

#include "base/text.h"
#include "service/model/transitions.h"

const char *const ROLE_NAMES[] = {"admin", "user", "node", "reader", NULL};

enum { TAG_HASH = 1, TAG_USER, TAG_ROLE, TAG_QUEUE, TAG_CREATED_AT };

guint token_hash(gconstpointer hash)
{
    return text_hash_bytes(hash, TOKEN_HASH_SIZE);
}

gboolean token_hashes_equal(gconstpointer one, gconstpointer other)
{
    return sodium_memcmp(one, other, TOKEN_HASH_SIZE) == 0;
}

static struct token *keep(struct model *model, const struct token *given)
{
    struct token *token = g_memdup2(given, sizeof *given);
    token->id = g_strdup(given->id);
    token->user = g_strdup(given->user);
    token->queue = g_strdup(given->queue);
    token->stored = (struct stored){0};
    g_tree_insert(model->tokens, token->id, token);
    g_hash_table_insert(model->tokens_by_hash, token->hash, token);
    return token;
}

const struct token *token_add(struct model *model, const struct token *token)
{
    struct token *kept = keep(model, token);
    kept->created_at_ms = model->now_ms;
    changes_note(model, RECORD_TOKEN, kept, &kept->stored);
    return kept;
}

const struct token *token_find_by_hash(const struct model *model, const unsigned char hash[TOKEN_HASH_SIZE])
{
    return g_hash_table_lookup(model->tokens_by_hash, hash);
}

void token_free(gpointer pointer)
{
    struct token *token = pointer;
    g_free(token->id);
    g_free(token->user);
    g_free(token->queue);
    g_free(token);
}

static void erase(struct model *model, const char *key)
{
    const struct token *token = g_tree_lookup(model->tokens, key);
    if (!token)
        return;
    g_tree_remove(model->tokens, key);
    g_hash_table_remove(model->tokens_by_hash, token->hash);
}

bool token_delete(struct model *model, const char *id)
{
    struct token *token = g_tree_lookup(model->tokens, id);
    if (!token)
        return false;
    changes_note_deletion(model, RECORD_TOKEN, token, &token->stored);
    erase(model, id);
    return true;
}

static void write_key(GString *out, const void *object)
{
    g_string_append(out, ((const struct token *)object)->id);
}

static void encode(GString *out, const void *object)
{
    const struct token *token = object;
    codec_put_bytes(out, TAG_HASH, token->hash, sizeof token->hash);
    codec_put_text(out, TAG_USER, token->user);
    codec_put_number(out, TAG_ROLE, token->role);
    codec_put_text(out, TAG_QUEUE, token->queue);
    codec_put_number(out, TAG_CREATED_AT, token->created_at_ms);
}

static bool apply(struct model *model, const char *key, struct bytes value)
{
    struct token read = {.id = (char *)key, .role = ROLE_READER};
    bool hashed = false;
    struct codec_reader field = codec_read(value);
    while (codec_next(&field)) {
        if (field.tag == TAG_HASH && (hashed = field.bytes.length == sizeof read.hash))
            memcpy(read.hash, field.bytes.data, sizeof read.hash);
        else if (field.tag == TAG_USER)
            read.user = (char *)codec_text(&field);
        else if (field.tag == TAG_ROLE)
            read.role = (enum role)codec_number(&field, ROLE_ADMIN, ROLE_READER);
        else if (field.tag == TAG_QUEUE)
            read.queue = (char *)codec_text(&field);
        else if (field.tag == TAG_CREATED_AT)
            read.created_at_ms = record_time(&field);
    }
    erase(model, key);
    if (field.damaged || !hashed || !read.user || token_find_by_hash(model, read.hash))
        return false;
    keep(model, &read);
    return true;
}

static void each(struct model *model, object_visitor *visit, void *context)
{
    changes_visit_tree(model->tokens, visit, context);
}

const struct record_type TOKEN_RECORD = {"tokens", write_key, encode, apply, erase, each};
