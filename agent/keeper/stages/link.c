#include "agent/keeper/stages/link.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* Anyone may take a name in /tmp, and ranks must not start where another account leads them. */
static bool is_own_link(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode) && status.st_uid == geteuid();
}

bool link_make(struct preparation *preparation, struct error *error)
{
    enum { TRIES = 3 };
    const struct task_spec *spec = preparation->spec;
    if (!preparation->directory || !task_spec_is_attempt_id(spec->link))
        return true;
    g_autofree char *path = g_strconcat("/tmp/berth-", spec->link, NULL);
    g_autofree char *target = g_canonicalize_filename(preparation->directory, NULL);
    task_spec_add_variable((struct task_spec *)spec, "PWD", path);
    for (int tries = 0; tries < TRIES; tries++) {
        if (symlink(target, path) == 0) {
            preparation->link = g_steal_pointer(&path);
            return true;
        }
        if (errno == EEXIST && is_own_link(path) && spec->holds_room)
            return true;
        if (errno != EEXIST || (is_own_link(path) && unlink(path) != 0))
            break;
    }
    return error_system(error, "cannot link %s to the task's directory", path);
}

void link_remove(struct preparation *preparation)
{
    if (preparation->link && is_own_link(preparation->link))
        unlink(preparation->link);
    g_free(preparation->link);
}
