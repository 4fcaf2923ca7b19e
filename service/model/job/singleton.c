#include "service/model/job/singleton.h"

#include "service/model/core/changes.h"
#include "service/model/job/details.h"
#include "service/model/job/index.h"

/* Walking past so many takes about as long as writing a record. */
enum { JOBS_WALKED_PER_RECORD = 256 };

struct name_key {
    char *name;
    uint64_t counter;
};

static gint compare_keys(gconstpointer one, gconstpointer other, gpointer unused G_GNUC_UNUSED)
{
    const struct name_key *first = one, *second = other;
    int order = g_strcmp0(first->name, second->name);
    return order ? order : (first->counter > second->counter) - (first->counter < second->counter);
}

static void free_key(gpointer key)
{
    g_free(((struct name_key *)key)->name);
    g_free(key);
}

static void insert(GTree *jobs_by_name, struct job *job)
{
    struct name_key key = {g_strdup(job_given_name(job)), job->id.counter};
    g_tree_insert(jobs_by_name, g_memdup2(&key, sizeof key), job);
}

static GTree *index_jobs(struct model *model, const struct quota *user)
{
    GTree *jobs_by_name = g_tree_new_full(compare_keys, NULL, free_key, NULL);
    struct job_walk walk = job_walk_before(model, UINT64_MAX);
    int64_t unseen = model->root->unfinished_jobs;
    for (struct job *job; unseen > 0 && (job = job_walk_next(&walk)); unseen -= job->is_unfinished)
        if (job->is_unfinished && job->account->quota == user)
            insert(jobs_by_name, job);
    return jobs_by_name;
}

struct job *singleton_first(struct model *model, struct quota *user, const char *name)
{
    if (!user->jobs_by_name)
        user->jobs_by_name = index_jobs(model, user);
    GTreeNode *found = g_tree_lower_bound(user->jobs_by_name, &(struct name_key){(char *)name, 0});
    const struct name_key *key = found ? g_tree_node_key(found) : NULL;
    return key && g_strcmp0(key->name, name) == 0 ? g_tree_node_value(found) : NULL;
}

static void make_turn(struct job *job)
{
    job_ensure_extras(job)->turn = g_memdup2(&(struct job_turn){job}, sizeof(struct job_turn));
}

void singleton_hold_back(struct job *job)
{
    if (!job_awaits_turn(job))
        make_turn(job);
    job->ready = 0;
}

void singleton_set_waiting(struct model *model, struct job *job, bool waits)
{
    if (waits == job_awaits_turn(job))
        return;
    if (waits) {
        make_turn(job);
        list_append(&model->turns_to_check, &job->extras->turn->to_check);
    } else {
        list_remove(&job->extras->turn->to_check);
        g_clear_pointer(&job->extras->turn, g_free);
    }
}

void singleton_track(struct model *model, struct job *job)
{
    struct quota *user = job->account->quota;
    if (!user->jobs_by_name)
        return;
    if (job->is_unfinished) {
        insert(user->jobs_by_name, job);
        return;
    }
    g_tree_remove(user->jobs_by_name, &(struct name_key){(char *)job_given_name(job), job->id.counter});
    struct job *next = singleton_first(model, user, job_given_name(job));
    if (next && job_awaits_turn(next))
        list_append(&model->turns_to_check, &next->extras->turn->to_check);
}

bool singleton_has_checks(const struct model *model)
{
    return !list_is_empty(&model->turns_to_check);
}

struct job *singleton_check_next(struct model *model)
{
    struct job *job = CONTAINER_OF(model->turns_to_check.next, struct job_turn, to_check)->job;
    struct quota *user = job->account->quota;
    list_remove(&job->extras->turn->to_check);
    if (!user->jobs_by_name)
        changes_note_work(model, model->jobs->len * (size_t)RECORD_UNIT_BYTES / JOBS_WALKED_PER_RECORD);
    return singleton_first(model, user, job_given_name(job)) == job ? job : NULL;
}
