#include "agent/keeper/data/workspace.h"

#include "agent/logs/files.h"
#include "base/log.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define TRASHES WORKSPACE_TMP_TRASH " trash"

enum { FULL_BELOW_BYTES = 64 * 1024 };

static char *path_in(const char *folder, const char *attempt)
{
    return g_strconcat(folder, "/", attempt, NULL);
}

bool workspace_prepare(struct error *error)
{
    static const struct {
        const char *name;
        mode_t mode;
    } folders[] = {
        {WORKSPACE_WORK, 0711}, {WORKSPACE_SPARE, 0700}, {"scripts", 0711}, {LOG_FOLDER_NAME, 0700}, {"trash", 0700}};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        if ((mkdir(folders[i].name, 0700) != 0 && errno != EEXIST) || chmod(folders[i].name, folders[i].mode) != 0)
            return error_system(error, "cannot make the folder %s in the data directory", folders[i].name);
    return true;
}

bool workspace_check_space(struct error *error)
{
    struct statvfs disk;
    if (statvfs(".", &disk) != 0 || disk.f_blocks == 0 || disk.f_bavail * disk.f_frsize >= FULL_BELOW_BYTES)
        return true;
    errno = ENOSPC;
    return error_system(error, "the disk of the node's data directory is full");
}

bool workspace_hand_over(const char *path, const struct task_spec *spec)
{
    return !spec->changes_account || lchown(path, spec->uid, spec->gid) == 0;
}

char *workspace_write_script(const struct task_spec *spec, struct error *error)
{
    g_autofree char *relative = path_in("scripts", spec->attempt);
    g_autofree char *path = g_canonicalize_filename(relative, NULL);
    g_autoptr(GError) failure = NULL;
    if (!g_file_set_contents_full(relative, spec->script, -1, G_FILE_SET_CONTENTS_NONE, 0700, &failure))
        error_set(error, ERROR_SYSTEM, "cannot save the task's script on the node's disk: %s", failure->message);
    else if (!workspace_hand_over(relative, spec))
        error_system(error, "cannot give the task its script");
    else
        return g_steal_pointer(&path);
    unlink(relative);
    return NULL;
}

void workspace_discard(const char *attempt)
{
    g_autofree char *directory = path_in(WORKSPACE_WORK, attempt), *trash = path_in("trash", attempt);
    g_autofree char *script = path_in("scripts", attempt);
    log_files_remove(LOG_FOLDER_NAME, attempt);
    unlink(script);
    /* To be moved a directory must be writable, and its task may have left it otherwise. */
    if (chmod(directory, 0700) == 0 && rename(directory, trash) != 0)
        log_warn("cannot discard %s: %s", directory, g_strerror(errno));
}

static bool is_empty(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    return !folder || !g_dir_read_name(folder);
}

bool workspace_is_trash_empty(void)
{
    return is_empty("trash") && is_empty(WORKSPACE_TMP_TRASH);
}

pid_t workspace_empty_trash(void)
{
    if (workspace_is_trash_empty())
        return 0;
    /* rm follows no link that a task has left. Only an ordinary account is stopped by a read-only directory. */
    g_autofree char *command = g_strconcat(geteuid() == 0 ? "" : "chmod -R u+rwX " TRASHES "; ",
                                           "exec find " TRASHES " -mindepth 1 -maxdepth 1 "
                                           "-exec rm -rf --one-file-system {} +",
                                           NULL);
    char *arguments[] = {"sh", "-c", command, NULL}, *environment[] = {"PATH=/usr/bin:/bin", NULL};
    pid_t pid;
    return posix_spawn(&pid, "/bin/sh", NULL, NULL, arguments, environment) == 0 ? pid : 0;
}
