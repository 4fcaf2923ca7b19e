#include "agent/keeper/image/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel gives up on a path with ".." whenever anything on the node is renamed or mounted meanwhile. */
enum { OPEN_TRIES_MAX = 1000 };

void view_close(const int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    errno = saved;
}

/* The C library's setgroups() would change every thread of the keeper. */
bool view_take_groups(const struct task_spec *spec)
{
    return !spec->changes_account || syscall(SYS_setgroups, spec->groups->len, spec->groups->data) == 0;
}

/* With another id for files, root loses its rights over them and keeps the others. */
static bool act_as(uid_t uid, gid_t gid)
{
    setfsgid(gid);
    setfsuid(uid);
    if ((uid_t)setfsuid(uid) == uid && (gid_t)setfsgid(gid) == gid)
        return true;
    errno = EPERM;
    return false;
}

bool view_act_as_account(const struct task_spec *spec)
{
    return !spec->changes_account || act_as(spec->uid, spec->gid);
}

void view_act_as_root(const struct task_spec *spec)
{
    if (spec->changes_account)
        act_as(geteuid(), getegid());
}

static int open_resolving(int folder_fd, const char *path, int flags, uint64_t resolve)
{
    struct open_how how = {.flags = (unsigned)(flags | O_CLOEXEC), .resolve = resolve | RESOLVE_NO_MAGICLINKS};
    for (int tries = 1;; tries++) {
        int fd = (int)syscall(SYS_openat2, folder_fd, path, &how, sizeof how);
        if (fd >= 0 || errno != EAGAIN || tries == OPEN_TRIES_MAX)
            return fd;
    }
}

/* Only opening it as a folder mounts what an automounter has there. */
int view_open_on_node(const struct task_spec *spec, const char *path)
{
    if (!view_act_as_account(spec))
        return -1;
    int fd = open_resolving(AT_FDCWD, path, O_PATH | O_DIRECTORY, 0);
    if (fd < 0 && errno == ENOTDIR)
        fd = open_resolving(AT_FDCWD, path, O_PATH, 0);
    view_act_as_root(spec);
    return fd;
}

int view_open(const struct view_root *root, const char *path, int flags)
{
    return open_resolving(root->fd, path, flags, RESOLVE_IN_ROOT);
}

static bool is_own(const struct view_root *root, const struct stat *status)
{
    return status->st_dev == root->own_devices[0] || status->st_dev == root->own_devices[1];
}

static bool create(int parent_fd, const char *name, bool is_folder)
{
    return (is_folder ? mkdirat(parent_fd, name, 0755) : mknodat(parent_fd, name, S_IFREG | 0644, 0)) == 0;
}

/* `path` names `name` in the parent. In the view's own folders root does what is needed: it lets the account pass, and
 * replaces a link that leads nowhere. In any other, all is done as the account. */
static int make_step(const struct view_root *root, int parent_fd, const char *path, const char *name, bool is_folder)
{
    struct stat parent;
    if (fstat(parent_fd, &parent) != 0)
        return -1;
    bool is_private = is_own(root, &parent);
    if (is_private && !(parent.st_mode & S_IXOTH))
        fchmodat(parent_fd, ".", (parent.st_mode & ALLPERMS) | S_IXGRP | S_IXOTH, 0);
    if (!view_act_as_account(root->spec))
        return -1;
    int flags = is_folder ? O_PATH | O_DIRECTORY : O_PATH, fd = view_open(root, path, flags);
    if (fd < 0 && errno == ENOENT) {
        if (is_private) {
            view_act_as_root(root->spec);
            unlinkat(parent_fd, name, 0);
        }
        /* Another task may be making the same. */
        if (create(parent_fd, name, is_folder) || errno == EEXIST)
            fd = view_open(root, path, flags);
    }
    view_act_as_root(root->spec);
    return fd;
}

int view_make(const struct view_root *root, const char *path, bool is_folder)
{
    int fd = fcntl(root->fd, F_DUPFD_CLOEXEC, 0);
    for (const char *slash = path; fd >= 0 && slash[0] && slash[1];) {
        const char *end = strchrnul(slash + 1, '/');
        g_autofree char *start = g_strndup(path, (size_t)(end - path));
        SCOPED_FD parent_fd = fd;
        fd = make_step(root, parent_fd, start, start + (slash + 1 - path), *end || is_folder);
        slash = end;
    }
    return fd;
}
