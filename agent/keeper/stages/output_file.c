#include "agent/keeper/stages/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define GROUP_ATTRIBUTE "user.berth.truncated_for"

static int open_for_appending(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_NONBLOCK | O_CLOEXEC, 0666);
    return fd >= 0 && fcntl(fd, F_SETFL, O_APPEND) == 0 ? fd : -1;
}

/* As g_mkdir_with_parents(), which allocates. The job's other tasks may be making the same ones. */
static bool make_folders_of(const char *path)
{
    char folder[PATH_MAX];
    for (const char *end = path; (end = strchr(end, '/')) && end - path < PATH_MAX; end++) {
        *(char *)mempcpy(folder, path, (size_t)(end - path)) = '\0';
        if (end > path && mkdir(folder, 0777) != 0 && errno != EEXIST)
            return false;
    }
    return true;
}

/* The tasks of a group start in any order and on any node, so the file itself remembers that one has truncated it. A
 * file that cannot is left whole, which loses nothing. */
static bool truncate_once(int fd, const char *group)
{
    if (flock(fd, LOCK_EX) != 0)
        return true;
    char last[NAME_MAX];
    size_t length = strlen(group);
    bool is_done =
        fgetxattr(fd, GROUP_ATTRIBUTE, last, sizeof last) == (ssize_t)length && memcmp(last, group, length) == 0;
    return (is_done || fsetxattr(fd, GROUP_ATTRIBUTE, group, length, 0) != 0 || ftruncate(fd, 0) == 0) &&
           flock(fd, LOCK_UN) == 0;
}

int output_file_open(const char *path, const struct task_spec *spec)
{
    int fd = open_for_appending(path);
    if (fd < 0 && errno == ENOENT && make_folders_of(path))
        fd = open_for_appending(path);
    struct stat file;
    if (fd < 0 || !spec->truncates || fstat(fd, &file) != 0 || !S_ISREG(file.st_mode))
        return fd;
    return (spec->output_group ? truncate_once(fd, spec->output_group) : ftruncate(fd, 0) == 0) ? fd : -1;
}
