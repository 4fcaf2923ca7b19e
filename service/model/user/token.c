#include "service/model/user/token.h"

#include <sodium.h>
#include <string.h>

#include "base/text.h"
#include "service/model/core/changes.h"

const char *const ROLE_NAMES[] = {"admin", "user", "node", "reader", NULL};

enum { TAG_HASH = 1, TAG_USER, TAG_ROLE, TAG_QUEUE, TAG_CREATED_AT, TAG_EXPIRES_AT, TAG_SUSPENDED, TAG_JOB, TAG_REACH };

static guint token_hash(gconstpointer hash)
{
    return text_hash_bytes(hash, TOKEN_HASH_SIZE);
}

static gboolean token_hashes_equal(gconstpointer one, gconstpointer other)
{
    return sodium_memcmp(one, other, TOKEN_HASH_SIZE) == 0;
}

static struct token *keep(struct model *model, const struct token *given)
{
    struct token *token = g_memdup2(given, sizeof *given);
    token->id = g_strdup(given->id);
    token->user = g_strdup(given->user);
    token->queue = g_strdup(given->queue);
    token->job = g_strdup(given->job);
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

bool token_has_expired(const struct token *token, int64_t now_ms)
{
    return token->expires_at_ms && now_ms >= token->expires_at_ms;
}

static void set_suspended(struct model *model, struct token *token, bool is_suspended)
{
    if (token->is_suspended == is_suspended)
        return;
    token->is_suspended = is_suspended;
    changes_note(model, RECORD_TOKEN, token, &token->stored);
}

void token_suspend_all_but_nodes(struct model *model)
{
    for (GTreeNode *entry = g_tree_node_first(model->tokens); entry; entry = g_tree_node_next(entry)) {
        struct token *token = g_tree_node_value(entry);
        if (token->role != ROLE_NODE && !token->job)
            set_suspended(model, token, true);
    }
}

const struct token *token_resume(struct model *model, const char *id)
{
    struct token *token = g_tree_lookup(model->tokens, id);
    if (token)
        set_suspended(model, token, false);
    return token;
}

static void token_free(gpointer pointer)
{
    struct token *token = pointer;
    g_free(token->id);
    g_free(token->user);
    g_free(token->queue);
    g_free(token->job);
    g_free(token);
}

GHashTable *token_table_create(void)
{
    return g_hash_table_new_full(token_hash, token_hashes_equal, NULL, token_free);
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

/* A record that is deleted and made again in one commit would stay deleted, so a token that exists is changed. */
void token_give_to_attempt(struct model *model, struct id attempt, struct id job, const char *user,
                           bool reaches_users_jobs, const unsigned char hash[TOKEN_HASH_SIZE])
{
    if (token_find_by_hash(model, hash))
        return;
    char id[ID_TEXT_SIZE], job_id[ID_TEXT_SIZE];
    id_format(attempt, id);
    id_format(job, job_id);
    struct token *token = g_tree_lookup(model->tokens, id);
    if (!token) {
        struct token fresh = {
            .id = id, .user = (char *)user, .job = job_id, .reaches_users_jobs = reaches_users_jobs, .role = ROLE_USER};
        memcpy(fresh.hash, hash, TOKEN_HASH_SIZE);
        token_add(model, &fresh);
        return;
    }
    g_hash_table_steal(model->tokens_by_hash, token->hash);
    memcpy(token->hash, hash, TOKEN_HASH_SIZE);
    g_hash_table_insert(model->tokens_by_hash, token->hash, token);
    changes_note(model, RECORD_TOKEN, token, &token->stored);
}

void token_take_from_attempt(struct model *model, struct id attempt)
{
    char id[ID_TEXT_SIZE];
    token_delete(model, id_format(attempt, id));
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
    codec_put_text(out, TAG_JOB, token->job);
    codec_put_unless(out, TAG_REACH, token->reaches_users_jobs, false);
    codec_put_number(out, TAG_CREATED_AT, token->created_at_ms);
    if (token->expires_at_ms)
        codec_put_number(out, TAG_EXPIRES_AT, token->expires_at_ms);
    if (token->is_suspended)
        codec_put_number(out, TAG_SUSPENDED, true);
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
        else if (field.tag == TAG_JOB)
            read.job = (char *)codec_text(&field);
        else if (field.tag == TAG_REACH)
            read.reaches_users_jobs = codec_number(&field, false, true);
        else if (field.tag == TAG_CREATED_AT)
            read.created_at_ms = record_time(&field);
        else if (field.tag == TAG_EXPIRES_AT)
            read.expires_at_ms = record_time(&field);
        else if (field.tag == TAG_SUSPENDED)
            read.is_suspended = codec_number(&field, false, true);
    }
    erase(model, key);
    if (field.damaged || !hashed || !read.user || token_find_by_hash(model, read.hash))
        return false;
    keep(model, &read);
    return true;
}

static void each(struct model *model, object_visitor *visit, void *context)
{
    record_visit_tree(model->tokens, visit, context);
}

/* The first release would take a task's token for one of its user's. */
static enum record_version version(const void *object)
{
    return ((const struct token *)object)->job ? RECORD_VERSION_SECOND : RECORD_VERSION_FIRST;
}

const struct record_type TOKEN_RECORD = {"tokens", write_key, encode, apply, erase, each, .version = version};
