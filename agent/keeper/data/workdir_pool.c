#include "agent/keeper/data/workdir_pool.h"

#include "agent/keeper/data/workspace.h"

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
    return g_new0(struct workdir_pool, 1);
}

void workdir_pool_free(struct workdir_pool *pool)
{
    g_free(pool);
}

static bool take_spare(struct workdir_pool *pool, uid_t uid, const char *path)
{
    for (unsigned i = pool->count; i-- > 0;) {
        if (pool->spares[i].uid != uid)
            continue;
        bool is_taken = rename(pool->spares[i].path, path) == 0;
        pool->spares[i] = pool->spares[--pool->count];
        return is_taken;
    }
    return false;
}

char *workdir_pool_take(struct workdir_pool *pool, const struct task_spec *spec, struct error *error)
{
    g_autofree char *path = g_build_filename(WORKSPACE_WORK, spec->attempt, NULL);
    if (take_spare(pool, spec->changes_account ? spec->uid : geteuid(), path) ||
        (mkdir(path, 0700) == 0 && workspace_hand_over(path, spec)))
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
    if (pool->count == SPARES_MAX || lstat(path, &status) != 0 || status.st_mode != PRIVATE_MODE || !is_empty(path))
        return false;
    struct spare *spare = &pool->spares[pool->count];
    g_snprintf(spare->path, sizeof spare->path, WORKSPACE_SPARE "/%u", pool->serial++);
    spare->uid = status.st_uid;
    if (rename(path, spare->path) != 0)
        return false;
    pool->count++;
    return true;
}

bool workdir_pool_give_back(struct workdir_pool *pool, const char *path)
{
    return keep_as_spare(pool, path) || rmdir(path) == 0 || errno == ENOENT;
}
