#include "cli/commands/jobs/results.h"

#include "cli/follow/copy.h"
#include "cli/remote.h"
#include "cli/text/terminal.h"
#include "cli/view/job_text.h"

#include <sys/stat.h>

static bool fetch_path(struct invocation *invocation, const char *task, const char *path, const char *into,
                       struct error *error)
{
    g_autofree char *anchor = g_strconcat("/", task, NULL), *prefix = g_strconcat(anchor, "/", NULL);
    g_autofree char *whole = g_canonicalize_filename(path, anchor);
    const char *below = g_str_has_prefix(whole, prefix) ? whole + strlen(prefix) : ".";
    g_autofree char *name = g_path_get_basename(path);
    bool is_contents = g_str_equal(name, ".") || g_str_equal(name, "..");
    g_autofree char *parent = is_contents ? g_strdup(below) : g_path_get_dirname(below);
    g_autofree char *folder = g_build_filename(into, parent, NULL);
    if (g_mkdir_with_parents(folder, ACCESSPERMS) != 0)
        return error_system(error, "cannot make the folder %s", folder);
    return copy_from_task(invocation, task, path, folder, error);
}

bool results_download(struct invocation *invocation, const cJSON *job)
{
    g_auto(GStrv) paths = invocation_texts(invocation, "download");
    if (!paths[0] || g_str_equal(json_get_text(job, "state", ""), "cancelled"))
        return true;
    struct error error;
    g_autofree char *route = remote_path("jobs", json_get_text(job, "id", ""), "/tasks");
    g_autoptr(cJSON) tasks = remote_list(invocation, route, REMOTE_ALL, &error);
    bool is_whole = tasks != NULL;
    if (!tasks)
        terminal_error(&error);
    JSON_EACH(task, json_get(tasks, "items")) {
        const char *id = json_get_text(task, "id", ""), *into = json_get_integer(job, "count", 1) > 1 ? id : ".";
        for (char **path = paths; *path && job_text_last_attempt(task); path++) {
            if (fetch_path(invocation, id, *path, into, &error))
                continue;
            terminal_note("berth: %s; `berth cp %s:%s .` tries again", error.message, id, *path);
            if (g_str_equal(error.code, CLIENT_INTERRUPTED))
                return false;
            is_whole = false;
        }
    }
    return is_whole;
}
