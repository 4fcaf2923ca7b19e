#include "service/scheduler/feasibility/label_index.h"

#include <string.h>

#include "base/text.h"

struct posting_chunk {
    uint32_t word;
    uint64_t bits;
};

struct posting {
    char *key;      /* "name" or "name=value" */
    GArray *chunks; /* by word, and none is 0 */
};

struct label_index {
    GHashTable *postings;
    GPtrArray *by_slot; /* of arrays of the postings that hold the slot */
    GString *key;
    GArray *any, *asked_for; /* scratch, of words */
};

static void free_posting(gpointer pointer)
{
    struct posting *posting = pointer;
    g_array_unref(posting->chunks);
    g_free(posting->key);
    g_free(posting);
}

struct label_index *label_index_create(void)
{
    struct label_index *index = g_new(struct label_index, 1);
    *index = (struct label_index){
        .postings = g_hash_table_new_full(text_hash, g_str_equal, NULL, free_posting),
        .by_slot = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
        .key = g_string_new(NULL),
        .any = g_array_new(FALSE, TRUE, sizeof(uint64_t)),
        .asked_for = g_array_new(FALSE, TRUE, sizeof(uint64_t)),
    };
    return index;
}

void label_index_destroy(struct label_index *index)
{
    g_hash_table_unref(index->postings);
    g_ptr_array_unref(index->by_slot);
    g_string_free(index->key, TRUE);
    g_array_unref(index->any);
    g_array_unref(index->asked_for);
    g_free(index);
}

static struct posting *find_posting(struct label_index *index, const char *name, const char *value)
{
    g_string_assign(index->key, name);
    if (value)
        g_string_append(g_string_append_c(index->key, '='), value);
    return g_hash_table_lookup(index->postings, index->key->str);
}

static guint chunks_before(const GArray *chunks, uint32_t word)
{
    guint low = 0, high = chunks->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (g_array_index(chunks, struct posting_chunk, middle).word < word)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void post(struct label_index *index, uint32_t slot, const char *name, const char *value)
{
    struct posting *posting = find_posting(index, name, value);
    if (!posting) {
        posting = g_new(struct posting, 1);
        *posting = (struct posting){g_strdup(index->key->str), g_array_new(FALSE, FALSE, sizeof(struct posting_chunk))};
        g_hash_table_insert(index->postings, posting->key, posting);
    }
    struct posting_chunk fresh = {slot / 64, 0};
    guint at = chunks_before(posting->chunks, fresh.word);
    if (at == posting->chunks->len || g_array_index(posting->chunks, struct posting_chunk, at).word != fresh.word)
        g_array_insert_val(posting->chunks, at, fresh);
    uint64_t *bits = &g_array_index(posting->chunks, struct posting_chunk, at).bits, bit = UINT64_C(1) << slot % 64;
    if (!(*bits & bit))
        g_ptr_array_add(index->by_slot->pdata[slot], posting);
    *bits |= bit;
}

static void withdraw(struct label_index *index, uint32_t slot, struct posting *posting)
{
    guint at = chunks_before(posting->chunks, slot / 64);
    if (!(g_array_index(posting->chunks, struct posting_chunk, at).bits &= ~(UINT64_C(1) << slot % 64)))
        g_array_remove_index(posting->chunks, at);
    if (posting->chunks->len == 0)
        g_hash_table_remove(index->postings, posting->key);
}

void label_index_set(struct label_index *index, uint32_t slot, const struct labels *labels)
{
    while (index->by_slot->len <= slot)
        g_ptr_array_add(index->by_slot, g_ptr_array_new());
    GPtrArray *held = index->by_slot->pdata[slot];
    while (held->len > 0)
        withdraw(index, slot, g_ptr_array_steal_index(held, held->len - 1));

    for (size_t at = 0; labels && at < labels->count; at++) {
        const char *name = labels->items[at].name;
        for (const char *const *value = labels_find_matches(labels, name); value && *value; value++) {
            post(index, slot, name, NULL);
            post(index, slot, name, *value);
        }
    }
}

static uint64_t *cleared(GArray *scratch, size_t word_count)
{
    return (uint64_t *)(void *)g_array_set_size(g_array_set_size(scratch, 0), (guint)word_count)->data;
}

static void unite(uint64_t *words, const struct posting *posting)
{
    for (guint at = 0; posting && at < posting->chunks->len; at++) {
        struct posting_chunk chunk = g_array_index(posting->chunks, struct posting_chunk, at);
        words[chunk.word] |= chunk.bits;
    }
}

void label_index_add_slots(struct label_index *index, const char *label, const char *value, uint64_t *words)
{
    unite(words, find_posting(index, label, value));
}

void label_index_match(struct label_index *index, const struct request *request, uint64_t *words, size_t word_count)
{
    if (word_count == 0)
        return;
    memset(words, 0xff, word_count * sizeof *words);
    uint64_t *asked_for = cleared(index->asked_for, word_count);
    for (uint32_t at = 0; at < request->constraint_count; at++) {
        const struct constraint *constraint = &request->constraints[at];
        if (constraint->rule == CONSTRAINT_NEAR)
            continue;
        uint64_t *any = cleared(index->any, word_count);
        if (constraint->rule == CONSTRAINT_SAME || (constraint->rule == CONSTRAINT_LIMIT && constraint->limit > 0))
            unite(any, find_posting(index, constraint->label, NULL));
        for (const char **value = constraint->values; *value; value++)
            unite(any, find_posting(index, constraint->label, *value));

        bool dedicated = constraint->rule == CONSTRAINT_IN && strcmp(constraint->label, LABEL_DEDICATED) == 0;
        for (size_t word = 0; word < word_count; word++) {
            words[word] &= constraint->rule == CONSTRAINT_NOT_IN ? ~any[word] : any[word];
            asked_for[word] |= dedicated ? any[word] : 0;
        }
    }
    const struct posting *dedicated = find_posting(index, LABEL_DEDICATED, NULL);
    for (guint at = 0; dedicated && at < dedicated->chunks->len; at++) {
        struct posting_chunk chunk = g_array_index(dedicated->chunks, struct posting_chunk, at);
        words[chunk.word] &= ~chunk.bits | asked_for[chunk.word];
    }
}
