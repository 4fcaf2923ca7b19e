#include "agent/keeper/data/workdir_pool.h"

#include "agent/keeper/data/workspace.h"

#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SPARES_MAX = 128, PRIVATE_MODE = S_IFDIR | 0700 };

struct spare {
    char path[32];
    uid_t uid;
};

struct workdir_pool {
    GMutex lock; /* for the spares and their count; never held over a call to the file system */
    struct spare spares[SPARES_MAX];
    unsigned count, serial;
};

struct workdir_pool *workdir_pool_new(void)
{
    g_autoptr(GDir) folder = g_dir_open(WORKSPACE_SPARE, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(WORKSPACE_SPARE, name, NULL);
        rmdir(path);
    }
    struct workdir_pool *pool = g_new0(struct workdir_pool, 1);
    g_mutex_init(&pool->lock);
    return pool;
}

void workdir_pool_free(struct workdir_pool *pool)
{
    g_mutex_clear(&pool->lock);
    g_free(pool);
}

static bool pop_spare(struct workdir_pool *pool, uid_t uid, struct spare *spare)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
    for (unsigned i = pool->count; i-- > 0;) {
        if (pool->spares[i].uid != uid)
            continue;
        *spare = pool->spares[i];
        pool->spares[i] = pool->spares[--pool->count];
        return true;
    }
    return false;
}

static bool is_full(struct workdir_pool *pool)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
    return pool->count == SPARES_MAX;
}

static void push_spare(struct workdir_pool *pool, const struct spare *spare)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
    assert(pool->count < SPARES_MAX);
    pool->spares[pool->count++] = *spare;
}

/* An empty one is there already if a keeper died after preparing the attempt, and before its journal had it. */
static bool make_directory(const char *path)
{
    return mkdir(path, 0700) == 0 || (errno == EEXIST && rmdir(path) == 0 && mkdir(path, 0700) == 0);
}

char *workdir_pool_take(struct workdir_pool *pool, const struct task_spec *spec, struct error *error)
{
    g_autofree char *path = g_build_filename(WORKSPACE_WORK, spec->attempt, NULL);
    struct spare spare;
    if ((pop_spare(pool, spec->changes_account ? spec->uid : geteuid(), &spare) && rename(spare.path, path) == 0) ||
        (make_directory(path) && workspace_hand_over(path, spec)))
        return g_steal_pointer(&path);
    error_system(error, "cannot make the task's directory on the node's disk");
    rmdir(path);
    return NULL;
}

static bool is_empty(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    return folder && !g_dir_read_name(folder);
}

static bool keep_as_spare(struct workdir_pool *pool, const char *path)
{
    struct stat status;
    if (is_full(pool) || lstat(path, &status) != 0 || status.st_mode != PRIVATE_MODE || !is_empty(path))
        return false;
    struct spare spare = {.uid = status.st_uid};
    g_snprintf(spare.path, sizeof spare.path, WORKSPACE_SPARE "/%u", pool->serial++);
    if (rename(path, spare.path) != 0)
        return false;
    push_spare(pool, &spare);
    return true;
}

bool workdir_pool_give_back(struct workdir_pool *pool, const char *path)
{
    return keep_as_spare(pool, path) || rmdir(path) == 0 || errno == ENOENT;
}
