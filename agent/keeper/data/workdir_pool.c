#include "agent/keeper/data/workdir_pool.h"

#include "agent/keeper/data/spares.h"
#include "agent/keeper/data/workspace.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct workdir_pool {
    struct spares *spares;
    unsigned serial;
};

struct workdir_pool *workdir_pool_new(void)
{
    g_autoptr(GDir) folder = g_dir_open(WORKSPACE_SPARE, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(WORKSPACE_SPARE, name, NULL);
        rmdir(path);
    }
    struct workdir_pool *pool = g_new0(struct workdir_pool, 1);
    pool->spares = spares_new();
    return pool;
}

void workdir_pool_free(struct workdir_pool *pool)
{
    spares_free(pool->spares);
    g_free(pool);
}

/* An empty one is there already if a keeper died after preparing the attempt, and before its journal had it. */
static bool make_directory(const char *path)
{
    return mkdir(path, 0700) == 0 || (errno == EEXIST && rmdir(path) == 0 && mkdir(path, 0700) == 0);
}

char *workdir_pool_take(struct workdir_pool *pool, const struct task_spec *spec, struct error *error)
{
    g_autofree char *path = g_build_filename(WORKSPACE_WORK, spec->attempt, NULL);
    char spare[SPARE_PATH_SIZE];
    if ((spares_take(pool->spares, spec, spare) && rename(spare, path) == 0) ||
        (make_directory(path) && workspace_hand_over(path, spec)))
        return g_steal_pointer(&path);
    error_system(error, "cannot make the task's directory on the node's disk");
    rmdir(path);
    return NULL;
}

bool workdir_pool_give_back(struct workdir_pool *pool, const char *path)
{
    char spare[SPARE_PATH_SIZE];
    g_snprintf(spare, sizeof spare, WORKSPACE_SPARE "/%u", pool->serial++);
    return spares_keep(pool->spares, path, spare) || rmdir(path) == 0 || errno == ENOENT;
}
