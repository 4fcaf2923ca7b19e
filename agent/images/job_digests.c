#include "agent/images/job_digests.h"

#include "base/text.h"

enum { GENERATION_SIZE = 10000 };

struct job_digests {
    GHashTable *newer, *older;
};

static GHashTable *generation_new(void)
{
    return g_hash_table_new_full(text_hash, g_str_equal, g_free, g_free);
}

struct job_digests *job_digests_new(void)
{
    struct job_digests *digests = g_new(struct job_digests, 1);
    *digests = (struct job_digests){generation_new(), generation_new()};
    return digests;
}

void job_digests_free(struct job_digests *digests)
{
    g_hash_table_unref(digests->newer);
    g_hash_table_unref(digests->older);
    g_free(digests);
}

const char *job_digests_find(const struct job_digests *digests, const char *key)
{
    const char *digest = g_hash_table_lookup(digests->newer, key);
    return digest ? digest : g_hash_table_lookup(digests->older, key);
}

void job_digests_put(struct job_digests *digests, const char *key, const char *digest)
{
    g_hash_table_insert(digests->newer, g_strdup(key), g_strdup(digest));
    if (g_hash_table_size(digests->newer) < GENERATION_SIZE)
        return;
    g_hash_table_unref(digests->older);
    *digests = (struct job_digests){generation_new(), digests->newer};
}
