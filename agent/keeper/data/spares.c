#include "agent/keeper/data/spares.h"

#include <assert.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A directory that was once large stays so on some file systems, and takes long to be found empty. */
enum { SPARES_MAX = 128, PRIVATE_MODE = S_IFDIR | 0700, DIRECTORY_BYTES_MAX = 16 * 1024 };

struct spares {
    GMutex lock; /* never held over a call to the file system */
    struct spare {
        char path[SPARE_PATH_SIZE];
        uid_t uid;
    } items[SPARES_MAX];
    unsigned count;
    uid_t own_uid;
};

struct spares *spares_new(void)
{
    struct spares *spares = g_new0(struct spares, 1);
    g_mutex_init(&spares->lock);
    spares->own_uid = geteuid();
    return spares;
}

void spares_free(struct spares *spares)
{
    while (spares->count > 0)
        rmdir(spares->items[--spares->count].path);
    g_mutex_clear(&spares->lock);
    g_free(spares);
}

bool spares_take(struct spares *spares, const struct task_spec *spec, char path[SPARE_PATH_SIZE])
{
    uid_t uid = spec->changes_account ? spec->uid : spares->own_uid;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&spares->lock);
    for (unsigned i = spares->count; i-- > 0;) {
        if (spares->items[i].uid != uid)
            continue;
        g_strlcpy(path, spares->items[i].path, SPARE_PATH_SIZE);
        spares->items[i] = spares->items[--spares->count];
        return true;
    }
    return false;
}

static bool is_full(struct spares *spares)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&spares->lock);
    return spares->count == SPARES_MAX;
}

static void push(struct spares *spares, const char *path, uid_t uid)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&spares->lock);
    assert(spares->count < SPARES_MAX);
    struct spare *spare = &spares->items[spares->count++];
    g_strlcpy(spare->path, path, sizeof spare->path);
    spare->uid = uid;
}

static bool is_empty(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    return folder && !g_dir_read_name(folder);
}

bool spares_keep(struct spares *spares, const char *path, const char *spare_path)
{
    struct stat status;
    if (is_full(spares) || lstat(path, &status) != 0 || status.st_mode != PRIVATE_MODE ||
        status.st_size > DIRECTORY_BYTES_MAX || !is_empty(path) || rename(path, spare_path) != 0)
        return false;
    push(spares, spare_path, status.st_uid);
    return true;
}
