/* Shared texts, recounted from the jobs that hold them. */
#include "oracle/checks/checks.h"
#include "service/model/job/index.h"
#include "service/model/job/service.h"

struct tally {
    int64_t bytes[QUOTA_PART_COUNT];
};

struct recount {
    GHashTable *parts;   /* each text that is held, to the quota_part in which it counts */
    GHashTable *tallies; /* quota to tally */
};

static void add_bytes(struct recount *recount, struct quota *quota, enum quota_part part, int64_t bytes)
{
    if (!g_hash_table_contains(recount->tallies, quota))
        g_hash_table_insert(recount->tallies, quota, g_new0(struct tally, 1));
    ((struct tally *)g_hash_table_lookup(recount->tallies, quota))->bytes[part] += bytes;
}

static void add_holder(struct recount *recount, const struct packed_details *details, enum quota_part part)
{
    for (uint16_t index = 0; index < details->text_count; index++) {
        guint before = GPOINTER_TO_UINT(g_hash_table_lookup(recount->parts, details->texts[index]));
        g_hash_table_insert(recount->parts, details->texts[index], GUINT_TO_POINTER(MAX(before, part)));
    }
}

static void add_job(struct recount *recount, const struct job *job)
{
    enum quota_part part = job->is_purged ? QUOTA_UNCOUNTED : job->is_unfinished ? QUOTA_ACTIVE : QUOTA_ENDED;
    add_bytes(recount, job->account->quota, part, job->stored_bytes);
    add_holder(recount, &job->details, part);
    for (guint index = 0; index < service_count_earlier(job); index++)
        add_holder(recount, &service_earlier(job, index)->details, part);
}

bool check_shared_texts(struct world *world)
{
    const struct model *model = world->leader.model;
    g_autoptr(GHashTable) parts = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) tallies = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct recount recount = {parts, tallies};
    for (guint index = 0; index < model->jobs->len; index++)
        if (g_array_index(model->jobs, struct job_entry, index).job)
            add_job(&recount, g_array_index(model->jobs, struct job_entry, index).job);
    if ((gint)g_hash_table_size(parts) != g_tree_nnodes(world->store[RECORD_TEXT]))
        return world_fail(world, "the store has %d texts, and jobs hold %u", g_tree_nnodes(world->store[RECORD_TEXT]),
                          g_hash_table_size(parts));

    GHashTableIter iterator;
    gpointer key, value;
    for (g_hash_table_iter_init(&iterator, parts); g_hash_table_iter_next(&iterator, &key, &value);) {
        const struct shared_text *text = key;
        add_bytes(&recount, text->quota, GPOINTER_TO_UINT(value), shared_text_stored_bytes(text->length));
    }
    for (g_hash_table_iter_init(&iterator, tallies); g_hash_table_iter_next(&iterator, &key, &value);) {
        const struct quota *quota = key;
        const struct tally *tally = value;
        if (quota->active_bytes != tally->bytes[QUOTA_ACTIVE] || quota->ended_bytes != tally->bytes[QUOTA_ENDED])
            return world_fail(world, "the quota of %s differs from a recount", quota->user);
    }
    return true;
}
