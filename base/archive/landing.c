#include "base/archive/landing.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char *choose_target(const char *source, const char *destination)
{
    if (!g_file_test(destination, G_FILE_TEST_IS_DIR)) {
        g_autofree char *real = g_file_test(destination, G_FILE_TEST_IS_SYMLINK) ? realpath(destination, NULL) : NULL;
        return g_strdup(real ? real : destination);
    }
    g_autofree char *name = g_path_get_basename(source);
    return g_build_filename(destination, g_str_equal(name, "..") || g_str_equal(name, "/") ? "." : name, NULL);
}

bool landing_open(struct landing *landing, const char *source, const char *destination, struct error *error)
{
    char *target = choose_target(source, destination);
    *landing = (struct landing){target, .hidden_fd = -1};
    for (size_t length = strlen(target); length > 1 && target[length - 1] == '/'; target[--length] = '\0')
        landing->must_be_folder = true;
    struct stat status;
    if (stat(target, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return error_invalid(error, NULL, "%.300s is neither a plain file nor a folder", target);
    bool is_folder = lstat(target, &status) == 0 && S_ISDIR(status.st_mode);
    g_autofree char *folder = is_folder ? g_strdup(target) : g_path_get_dirname(target);
    g_autofree char *hidden = g_build_filename(folder, ".berth-partial-XXXXXX", NULL);
    if (mkdtemp(hidden)) {
        landing->hidden = g_steal_pointer(&hidden);
        landing->hidden_fd = open(landing->hidden, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    }
    return landing->hidden_fd >= 0 || error_system(error, "cannot write in %.300s", folder);
}

static bool may_replace(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return access(folder, W_OK | X_OK) == 0;
}

/* With `is_trial` it moves nothing, and only looks for what would be in the way. */
static bool merge(const char *from, const char *to, bool is_trial, struct error *error)
{
    struct stat fresh, old;
    if (lstat(from, &fresh) != 0)
        return error_set(error, ERROR_CONFLICT, "the copy came with nothing in it");
    bool is_there = lstat(to, &old) == 0;
    if (is_there && S_ISDIR(fresh.st_mode) != S_ISDIR(old.st_mode))
        return error_set(error, ERROR_CONFLICT, "%.300s is in the way: it is %s folder, and its copy is %s", to,
                         S_ISDIR(old.st_mode) ? "a" : "not a", S_ISDIR(old.st_mode) ? "not" : "one");
    if (!is_there || !S_ISDIR(old.st_mode))
        return (is_trial ? may_replace(to) : rename(from, to) == 0) || error_system(error, "cannot write %.300s", to);
    g_autoptr(GDir) folder = g_dir_open(from, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *inner_from = g_build_filename(from, name, NULL), *inner_to = g_build_filename(to, name, NULL);
        if (!merge(inner_from, inner_to, is_trial, error))
            return false;
    }
    return folder || error_set(error, ERROR_SYSTEM, "cannot read %.300s", from);
}

bool landing_finish(const struct landing *landing, struct error *error)
{
    g_autofree char *copy = g_build_filename(landing->hidden, LANDING_TOP, NULL);
    if (g_file_test(copy, G_FILE_TEST_IS_SYMLINK))
        return error_set(error, ERROR_CONFLICT, "the copy came as a link");
    if (landing->must_be_folder && !g_file_test(copy, G_FILE_TEST_IS_DIR))
        return error_invalid(error, NULL, "there is no folder %.300s", landing->target);
    return merge(copy, landing->target, true, error) && merge(copy, landing->target, false, error);
}

static int remove_one(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int type,
                      G_GNUC_UNUSED struct FTW *position)
{
    remove(path);
    return 0;
}

void landing_remove_tree(const char *path)
{
    enum { OPEN_FOLDERS_MAX = 16 };
    nftw(path, remove_one, OPEN_FOLDERS_MAX, FTW_DEPTH | FTW_PHYS);
}

void landing_close(struct landing *landing)
{
    if (landing->hidden_fd >= 0)
        close(landing->hidden_fd);
    if (landing->hidden)
        landing_remove_tree(landing->hidden);
    g_free(landing->hidden);
    g_free(landing->target);
}
