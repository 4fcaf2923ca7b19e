#include "cli/commands/jobs/ignored.h"

#include "base/archive/landing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

/* An empty `folder` is the root. */
static bool holds(const char *folder, const char *name)
{
    g_autofree char *path = g_strconcat(folder, "/", name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool is_in_repository(const char *path)
{
    g_autofree char *folder = realpath(path, NULL);
    for (char *slash; folder && !holds(folder, ".git"); *slash = '\0')
        if (!(slash = strrchr(folder, '/')))
            return false;
    return folder != NULL;
}

/* Each name that git prints is from the folder `name`, and is left out. A hook's variables would lead git elsewhere. */
static bool run_git(struct pack *pack, const char *name, const char *const *words, struct error *error)
{
    g_autofree char *folder = g_build_filename(pack->root, name, NULL);
    g_auto(GStrv) environment = g_get_environ();
    for (const char *const *variable = (const char *const[]){"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", NULL};
         *variable; variable++)
        environment = g_environ_unsetenv(environment, *variable);
    g_autoptr(GError) failure = NULL;
    GPid pid;
    int fd, status = -1;
    if (!g_spawn_async_with_pipes(folder, (char **)words, environment, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                                  NULL, NULL, &pid, NULL, &fd, NULL, &failure))
        return error_set(error, ERROR_SYSTEM, "git is needed to tell what it ignores in %s: %s", folder,
                         failure->message);
    FILE *output = fdopen(fd, "r");
    g_autofree char *line = NULL;
    size_t room = 0;
    for (ssize_t length; (length = getdelim(&line, &room, '\0', output)) > 1;) {
        if (line[length - 2] == '/')
            line[length - 2] = '\0';
        g_hash_table_add(pack->left_out, g_build_filename(name, line, NULL));
    }
    fclose(output);
    waitpid(pid, &status, 0);
    return status == 0 || error_set(error, ERROR_SYSTEM, "git cannot tell what it ignores in %s", folder);
}

/* A repository's settings can name a program as its monitor, and the folder may have come from a task. */
#define GIT(...) ((const char *const[]){"git", "-c", "core.fsmonitor=", __VA_ARGS__, NULL})
#define LIST_IGNORED "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"

static bool ask_without_repository(struct pack *pack, const char *name, struct error *error)
{
    g_autofree char *empty = g_dir_make_tmp("berth-XXXXXX", NULL);
    if (!empty)
        return error_system(error, "cannot make a temporary folder");
    bool has_answered = run_git(pack, name, GIT("init", "--quiet", "--bare", empty), error) &&
                        run_git(pack, name, GIT("--git-dir", empty, "--work-tree", ".", LIST_IGNORED), error);
    landing_remove_tree(empty);
    return has_answered;
}

bool ignored_leave_out(struct pack *pack, const char *name, struct error *error)
{
    g_autofree char *folder = g_build_filename(pack->root, name, NULL);
    bool is_repository = holds(folder, ".git");
    if (is_repository)
        g_hash_table_add(pack->left_out, g_build_filename(name, ".git", NULL));
    if (is_repository || (!*name && is_in_repository(folder)))
        return run_git(pack, name, GIT(LIST_IGNORED), error);
    return !holds(folder, ".gitignore") || is_in_repository(folder) || ask_without_repository(pack, name, error);
}
