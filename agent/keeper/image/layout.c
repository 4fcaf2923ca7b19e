#include "agent/keeper/image/layout.h"

#include "protocol/gang_hosts.h"

#include <string.h>

#define TMP_PATH "/tmp"
#define OTHER_TMP_PATH "/var/tmp"

static void clear_mount(void *mount)
{
    image_mount_clear(mount);
}

static GArray *mounts_new(void)
{
    GArray *mounts = g_array_new(FALSE, FALSE, sizeof(struct image_mount));
    g_array_set_clear_func(mounts, clear_mount);
    return mounts;
}

static void add(GArray *mounts, const char *source, const char *target, bool is_read_only)
{
    struct image_mount mount = {g_strdup(source), g_strdup(target), is_read_only};
    g_array_append_val(mounts, mount);
}

void image_layout_add(struct image_layout *layout, const char *source, const char *target, bool is_read_only)
{
    add(layout->keepers, source, target, is_read_only);
}

static bool add_parsed(GArray *mounts, const GPtrArray *texts, struct error *error)
{
    for (unsigned i = 0; i < texts->len; i++) {
        struct image_mount mount;
        if (!image_mount_parse(texts->pdata[i], &mount, error))
            return false;
        g_array_append_val(mounts, mount);
    }
    return true;
}

static int compare_parents_first(const void *one, const void *other)
{
    const struct image_mount *first = one, *second = other;
    return (int)strlen(first->target) - (int)strlen(second->target);
}

/* The innermost mount that holds the path, or NULL. */
static const struct image_mount *find_holder(const GArray *mounts, const char *path)
{
    for (unsigned i = mounts->len; i-- > 0;) {
        const struct image_mount *mount = &g_array_index(mounts, struct image_mount, i);
        size_t length = strlen(mount->target);
        if (strncmp(path, mount->target, length) == 0 && (path[length] == '\0' || path[length] == '/'))
            return mount;
    }
    return NULL;
}

/* The `cwd` is mounted at its own path, unless it names a place that the job's mounts have made. */
static void place_cwd(struct image_layout *layout, const char *cwd)
{
    layout->cwd = image_mount_clean_path(cwd);
    const struct image_mount *holder = find_holder(layout->jobs, layout->cwd);
    const char *rest = holder ? layout->cwd + strlen(holder->target) : NULL;
    g_autofree char *source = holder ? image_mount_clean_path(holder->source) : NULL;
    if (holder && (!*rest || !g_str_equal(source, holder->target))) {
        layout->node_cwd = g_strconcat(holder->source, rest, NULL);
        return;
    }
    layout->node_cwd = g_strdup(cwd);
    if (!g_str_equal(layout->cwd, "/"))
        add(layout->jobs, cwd, layout->cwd, false);
    g_array_sort(layout->jobs, compare_parents_first);
}

static void place_fresh_directory(struct image_layout *layout, const char *directory, const char *workdir)
{
    image_layout_add(layout, directory, IMAGE_WORK_PATH, false);
    g_autofree char *own = image_mount_clean_path(workdir ? workdir : "/");
    layout->makes_cwd = !g_str_equal(own, "/");
    layout->cwd = g_strdup(layout->makes_cwd ? own : IMAGE_WORK_PATH);
}

const char *image_layout_tmpdir(const struct task_spec *spec)
{
    g_autofree char *cwd = spec->cwd ? image_mount_clean_path(spec->cwd) : NULL;
    return g_strcmp0(cwd, TMP_PATH) == 0 ? OTHER_TMP_PATH : TMP_PATH;
}

bool image_layout_init(struct image_layout *layout, const struct task_spec *spec, const char *directory,
                       const char *tmpdir, struct error *error)
{
    *layout = (struct image_layout){mounts_new(), mounts_new()};
    /* The node's own, as a new /proc would not hide what an admin has hidden there. */
    image_layout_add(layout, "/proc", "/proc", false);
    image_layout_add(layout, "/sys", "/sys", true);
    image_layout_add(layout, "/dev/pts", "/dev/pts", false);
    if (tmpdir) {
        image_layout_add(layout, tmpdir, TMP_PATH, false);
        image_layout_add(layout, tmpdir, OTHER_TMP_PATH, false);
    }
    if (spec->hostfile)
        image_layout_add(layout, spec->hostfile, GANG_HOSTFILE_IN_IMAGE, true);
    if (!add_parsed(layout->keepers, spec->node_mounts, error) || !add_parsed(layout->jobs, spec->mounts, error))
        return false;
    g_array_sort(layout->jobs, compare_parents_first);
    if (spec->cwd)
        place_cwd(layout, spec->cwd);
    else if (directory)
        place_fresh_directory(layout, directory, spec->upload_path ? NULL : spec->image_workdir);
    return true;
}

void image_layout_clear(struct image_layout *layout)
{
    g_clear_pointer(&layout->keepers, g_array_unref);
    g_clear_pointer(&layout->jobs, g_array_unref);
    g_clear_pointer(&layout->cwd, g_free);
    g_clear_pointer(&layout->node_cwd, g_free);
}
