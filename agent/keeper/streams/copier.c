#include "agent/keeper/streams/copier.h"

#include "agent/keeper/data/place.h"
#include "agent/keeper/data/workspace.h"
#include "agent/keeper/image/view.h"
#include "agent/keeper/stages/limits.h"
#include "base/archive/landing.h"
#include "base/archive/pack.h"
#include "base/archive/unpack.h"
#include "base/json/parse.h"
#include "base/json/read.h"

#include <grp.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static bool change_account(const struct task_spec *spec, struct error *error)
{
    return !spec->changes_account ||
           (setgroups(spec->groups->len, (const gid_t *)(void *)spec->groups->data) == 0 && setgid(spec->gid) == 0 &&
            setuid(spec->uid) == 0) ||
           error_system(error, "cannot change to the task's account");
}

/* A directory that has gone is no obstacle to a path that does not start from it. */
static bool enter_directory(const char *directory, const char *path, struct error *error)
{
    if (g_path_is_absolute(path))
        return chdir("/") == 0 || error_system(error, "cannot leave the data directory");
    if (!directory)
        return error_set(error, ERROR_GONE, "the task left no files in its directory, or they have expired");
    return chdir(directory) == 0 || error_system(error, "cannot enter the task's directory %.300s", directory);
}

/* The fresh directory is entered first, as the account may have no way to it. */
static bool enter_node(const struct task_spec *spec, const char *fresh, const char *path, struct error *error)
{
    if (!spec->cwd)
        return enter_directory(fresh, path, error) && change_account(spec, error);
    return change_account(spec, error) && enter_directory(spec->cwd, path, error);
}

/* The view of a task that has ended is built again. Its mounts and its directory do not need the image, which the node
 * may have dropped since. */
static bool enter_image(struct task_spec *spec, const char *fresh, const cJSON *order, struct error *error)
{
    if (!g_file_test(spec->image_root, G_FILE_TEST_IS_DIR))
        spec->image_root = g_strdup(IMAGE_VIEW_NO_IMAGE);
    struct image_layout layout;
    if (!image_layout_init(&layout, spec, fresh, NULL, error))
        return false;
    int view_fd = json_get_bool(order, "has_view") ? COPIER_VIEW_FD : image_view_build(spec, &layout, error);
    if (view_fd < 0 || (!image_view_keep_right() && !error_system(error, "cannot enter the task's image")) ||
        !change_account(spec, error))
        return false;
    if (!image_view_enter(view_fd, spec->changes_account))
        return error_system(error, "cannot enter the task's image");
    close(view_fd);
    return enter_directory(layout.cwd, json_get_text(order, "path", ""), error);
}

static bool take_place(const cJSON *order, struct error *error)
{
    struct task_spec *spec = place_read(json_get_text(order, "place", ""));
    if (!spec)
        return error_set(error, ERROR_SYSTEM, "the node's record of the task is damaged");
    limits_set_umask(spec);
    g_autofree char *own = g_build_filename(WORKSPACE_WORK, json_get_text(order, "attempt", ""), NULL);
    const char *fresh = g_file_test(own, G_FILE_TEST_IS_DIR) ? own : NULL;
    return spec->image_root ? enter_image(spec, fresh, order, error)
                            : enter_node(spec, fresh, json_get_text(order, "path", ""), error);
}

static bool send_files(const char *path, struct error *error)
{
    __attribute__((cleanup(pack_release))) struct pack pack = {path, LANDING_TOP};
    if (!pack_list(&pack, error))
        return false;
    dprintf(STDERR_FILENO, "%" PRId64 "\n", pack.size_bytes);
    return pack_write(&pack, STDOUT_FILENO, error);
}

static bool receive_files(const char *source, const char *path, struct error *error)
{
    __attribute__((cleanup(landing_close))) struct landing landing;
    return landing_open(&landing, source, path, error) &&
           unpack_archive(&(struct unpack){STDIN_FILENO, landing.hidden_fd}, error) && landing_finish(&landing, error);
}

static bool obey(struct error *error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(COPIER_ORDER_FD, FALSE, NULL);
    if (!file || g_mapped_file_get_length(file) == 0)
        return error_set(error, ERROR_SYSTEM, "the copier was given no order");
    g_autofree char *text = g_strndup(g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
    g_autoptr(cJSON) order = json_parse(text, strlen(text), error);
    const char *path = json_get_text(order, "path", ""), *source = json_get_text(order, "source", NULL);
    return order && take_place(order, error) && (source ? receive_files(source, path, error) : send_files(path, error));
}

/* Nothing may run at its exit, which can be within an image. */
void copier_run(void)
{
    struct error error;
    bool is_done = obey(&error);
    dprintf(COPIER_VERDICT_FD, "%s", is_done ? COPIER_DONE : error.message);
    _exit(!is_done);
}
