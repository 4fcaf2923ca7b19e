#include "agent/machine/directory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool directory_make(const char *path, struct error *error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return true;
    return (g_mkdir_with_parents(path, 0711) == 0 && chmod(path, 0711) == 0) ||
           error_system(error, "cannot make the data directory %s", path);
}

bool directory_is_reachable(const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    if (!real)
        return false;
    for (char *slash; (slash = strrchr(real, '/')); *slash = '\0') {
        struct stat status;
        if (stat(real, &status) != 0 || !(status.st_mode & S_IXOTH))
            return false;
    }
    return true;
}

int directory_lock(const char *path, const char *role, struct error *error)
{
    g_autofree char *lock_path = g_strdup_printf("%s/%s.lock", path, role);
    int fd = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0) {
        error_system(error, "cannot write in the data directory %s", path);
        return -1;
    }
    /* Unlike flock(), this kind of lock is not held on by a child that has yet to exec. */
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(fd, F_SETLK, &lock) == 0)
        return fd;
    if (fcntl(fd, F_GETLK, &lock) == 0)
        error_set(error, ERROR_CONFLICT,
                  "the data directory %s is in use by another %s (process %d): stop it, or give another --data-dir",
                  path, role, lock.l_pid);
    else
        error_system(error, "cannot lock %s", lock_path);
    close(fd);
    return -1;
}
