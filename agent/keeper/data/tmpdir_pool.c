#include "agent/keeper/data/tmpdir_pool.h"

#include "agent/keeper/data/spares.h"
#include "agent/keeper/data/workspace.h"
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define OUTSIDE_TEMPLATE "/var/tmp/berth-XXXXXX"

/* A socket's path has at most 107 bytes. Of those a TMPDIR takes 13 more than this, and Python's multiprocessing 32. */
enum { DATA_DIR_BYTES_MAX = 52 };

struct tmpdir_pool {
    char *folder; /* the real path of tmp */
    int lock_fd;  /* keeps systemd-tmpfiles from cleaning the folder */
    struct spares *spares;
    atomic_uint serial;
    bool has_new_trash;
};

/* Anyone can take a name in /var/tmp once the folder that had it has been cleaned away. */
static bool is_link_sound(void)
{
    g_autofree char *target = g_file_read_link(WORKSPACE_TMP, NULL);
    struct stat status;
    return target && lstat(target, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

static void link_outside(void)
{
    char folder[] = OUTSIDE_TEMPLATE;
    if (!mkdtemp(folder))
        log_warn("some tasks may be unable to use their TMPDIR, as " OUTSIDE_TEMPLATE " cannot be made: %s",
                 g_strerror(errno));
    else if (symlink(folder, WORKSPACE_TMP) != 0)
        rmdir(folder);
}

static bool make_folder(const char *path, mode_t mode)
{
    return (mkdir(path, 0700) == 0 || errno == EEXIST) && chmod(path, mode) == 0;
}

/* A folder that a former keeper has left stays where it is, so that what it holds is removed. */
static bool open_folder(struct tmpdir_pool *pool, bool is_data_dir_reachable)
{
    g_autofree char *data_dir = g_get_current_dir();
    if (!is_link_sound())
        unlink(WORKSPACE_TMP);
    bool suits = strlen(data_dir) <= DATA_DIR_BYTES_MAX && (is_data_dir_reachable || geteuid() != 0);
    if (!suits && access(WORKSPACE_TMP, F_OK) != 0)
        link_outside();
    if (!make_folder(WORKSPACE_TMP, 0711) || !make_folder(WORKSPACE_TMP_TRASH, 0700))
        return false;
    pool->lock_fd = open(WORKSPACE_TMP, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (pool->lock_fd >= 0)
        flock(pool->lock_fd, LOCK_SH | LOCK_NB);
    return (pool->folder = realpath(WORKSPACE_TMP, NULL)) != NULL;
}

static void choose_path(struct tmpdir_pool *pool, const char *folder, char path[SPARE_PATH_SIZE])
{
    g_snprintf(path, SPARE_PATH_SIZE, "%s/%08x", folder, pool->serial++);
}

static void discard(struct tmpdir_pool *pool, const char *path)
{
    char trash[SPARE_PATH_SIZE];
    choose_path(pool, WORKSPACE_TMP_TRASH, trash);
    /* To be moved a directory must be writable, and its task may have left it otherwise. */
    if (rename(path, trash) == 0 ||
        (errno == EACCES && fchmodat(AT_FDCWD, path, 0700, AT_SYMLINK_NOFOLLOW) == 0 && rename(path, trash) == 0))
        pool->has_new_trash = true;
    else if (errno != ENOENT)
        log_warn("cannot discard %s: %s", path, g_strerror(errno));
}

static void discard_all(struct tmpdir_pool *pool)
{
    g_autoptr(GDir) folder = g_dir_open(WORKSPACE_TMP, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(WORKSPACE_TMP, name, NULL);
        if (!g_str_equal(path, WORKSPACE_TMP_TRASH))
            discard(pool, path);
    }
}

struct tmpdir_pool *tmpdir_pool_new(bool is_data_dir_reachable, struct error *error)
{
    struct tmpdir_pool *pool = g_new(struct tmpdir_pool, 1);
    *pool = (struct tmpdir_pool){.lock_fd = -1, .spares = spares_new(), .serial = g_random_int()};
    if (!open_folder(pool, is_data_dir_reachable)) {
        error_system(error, "cannot make the folder " WORKSPACE_TMP " in the data directory");
        tmpdir_pool_free(pool);
        return NULL;
    }
    discard_all(pool);
    return pool;
}

void tmpdir_pool_free(struct tmpdir_pool *pool)
{
    if (!pool)
        return;
    spares_free(pool->spares);
    /* No keeper may come for long, so the last removal goes on without one. */
    if (rmdir(WORKSPACE_TMP_TRASH) != 0 && errno == ENOTEMPTY)
        workspace_empty_trash();
    else if (pool->folder && rmdir(pool->folder) == 0)
        unlink(WORKSPACE_TMP);
    if (pool->lock_fd >= 0)
        close(pool->lock_fd);
    free(pool->folder);
    g_free(pool);
}

char *tmpdir_pool_take(struct tmpdir_pool *pool, const struct task_spec *spec, struct error *error)
{
    char path[SPARE_PATH_SIZE];
    if (!spares_take(pool->spares, spec, path) || access(path, F_OK) != 0) {
        choose_path(pool, WORKSPACE_TMP, path);
        if (mkdir(path, 0700) != 0 || !workspace_hand_over(path, spec)) {
            error_system(error, "cannot make the task's TMPDIR in %s on the node's disk", pool->folder);
            rmdir(path);
            return NULL;
        }
    }
    return g_strconcat(pool->folder, strchr(path, '/'), NULL);
}

void tmpdir_pool_give_back(struct tmpdir_pool *pool, const char *path)
{
    char own[SPARE_PATH_SIZE], spare[SPARE_PATH_SIZE];
    g_snprintf(own, sizeof own, WORKSPACE_TMP "%s", strrchr(path, '/'));
    choose_path(pool, WORKSPACE_TMP, spare);
    if (!spares_keep(pool->spares, own, spare))
        discard(pool, own);
}

bool tmpdir_pool_has_new_trash(struct tmpdir_pool *pool)
{
    bool has_new_trash = pool->has_new_trash;
    pool->has_new_trash = false;
    return has_new_trash;
}
