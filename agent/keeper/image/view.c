#include "agent/keeper/image/view.h"

#include "agent/keeper/image/etc.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* Each view mounts its own tmpfs here, in its own namespace, so on the node the folder stays empty. */
#define STAGE "images/stage"

/* What the tmpfs has beside the task's memory, for the files of /etc and the mount points. */
enum { STAGE_SPARE_BYTES = 16 << 20 };

/* A copy of some mounts that is not attached anywhere yet. */
struct detached_tree {
    int fd;
    const char *target;
};

struct view_build {
    const struct task_spec *spec;
    const struct image_layout *layout;
    struct view_root root;
    GArray *keepers, *jobs; /* of struct detached_tree */
    int view_fd;
    int pivot_failure; /* an errno */
    struct error *error;
};

/* For after error_system(). Returns false. */
static bool blame_job(struct error *error)
{
    if (errno != ENOMEM && errno != EMFILE && errno != ENFILE)
        error->kind = ERROR_INVALID;
    return false;
}

/* A mount that the node makes later shows in a tree too, and none goes the other way. */
static bool leave_node(struct view_build *build)
{
    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) != 0 ||
        (build->view_fd = open("/proc/thread-self/ns/mnt", O_RDONLY | O_CLOEXEC)) < 0 || !view_take_groups(build->spec))
        return error_system(build->error, "cannot make a mount namespace");
    umask(0);
    return true;
}

/* With all that is mounted below it. A read-only tree takes no later mounts, as those would be writable. */
static int detach(int source_fd, bool is_read_only)
{
    struct mount_attr attributes = {.attr_set = MOUNT_ATTR_NOSUID | (is_read_only ? MOUNT_ATTR_RDONLY : 0),
                                    .propagation = is_read_only ? MS_PRIVATE : 0};
    SCOPED_FD fd =
        source_fd < 0 ? -1 : open_tree(source_fd, "", AT_EMPTY_PATH | AT_RECURSIVE | OPEN_TREE_CLONE | O_CLOEXEC);
    if (fd < 0 || mount_setattr(fd, "", AT_EMPTY_PATH | AT_RECURSIVE, &attributes, sizeof attributes) != 0)
        return -1;
    return g_steal_fd(&fd);
}

/* The tree is taken from the descriptor, so it is what was checked even if the path has changed since. */
static bool detach_all(struct view_build *build, const GArray *mounts, GArray *trees, bool is_jobs)
{
    for (unsigned i = 0; i < mounts->len; i++) {
        const struct image_mount *mount = &g_array_index(mounts, struct image_mount, i);
        SCOPED_FD fd =
            is_jobs ? view_open_on_node(build->spec, mount->source) : open(mount->source, O_PATH | O_CLOEXEC);
        struct detached_tree tree = {detach(fd, mount->is_read_only), mount->target};
        if (tree.fd < 0) {
            error_system(build->error, "cannot mount \"%.200s\" of this node", mount->source);
            return is_jobs && blame_job(build->error);
        }
        g_array_append_val(trees, tree);
    }
    return true;
}

/* Before the stage is mounted, or a tree that holds the data directory would hold that too. */
static bool detach_layout(struct view_build *build)
{
    return detach_all(build, build->layout->keepers, build->keepers, false) &&
           detach_all(build, build->layout->jobs, build->jobs, true);
}

static bool make_devices(void)
{
    static const struct {
        const char *path;
        unsigned major, minor;
    } devices[] = {
        {STAGE "/dev/null", 1, 3},    {STAGE "/dev/zero", 1, 5}, {STAGE "/dev/full", 1, 7}, {STAGE "/dev/random", 1, 8},
        {STAGE "/dev/urandom", 1, 9}, {STAGE "/dev/tty", 5, 0},  {STAGE "/dev/ptmx", 5, 2},
    };
    static const char *const links[][2] = {
        {STAGE "/dev/fd", "/proc/self/fd"},
        {STAGE "/dev/stdin", "/proc/self/fd/0"},
        {STAGE "/dev/stdout", "/proc/self/fd/1"},
        {STAGE "/dev/stderr", "/proc/self/fd/2"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(devices); i++)
        if (mknod(devices[i].path, S_IFCHR | 0666, makedev(devices[i].major, devices[i].minor)) != 0)
            return false;
    for (size_t i = 0; i < G_N_ELEMENTS(links); i++)
        if (symlink(links[i][1], links[i][0]) != 0)
            return false;
    return true;
}

/* Without a cgroup, only its size keeps the tmpfs within the task's memory. */
static bool make_stage(struct view_build *build)
{
    static const struct {
        const char *path;
        mode_t mode;
    } folders[] = {{STAGE "/upper", 0755},
                   {STAGE "/work", 0700},
                   {STAGE "/root", 0755},
                   {STAGE "/dev", 0755},
                   {STAGE "/dev/shm", 01777}};
    int64_t memory_bytes = build->spec->memory_bytes;
    g_autofree char *options =
        memory_bytes > 0 ? g_strdup_printf("size=%" PRId64, memory_bytes + STAGE_SPARE_BYTES) : NULL;
    bool is_made = g_mkdir_with_parents(STAGE, 0700) == 0 && mount("tmpfs", STAGE, "tmpfs", MS_NOSUID, options) == 0;
    for (size_t i = 0; is_made && i < G_N_ELEMENTS(folders); i++)
        is_made = mkdir(folders[i].path, folders[i].mode) == 0;
    return (is_made && make_devices()) || error_system(build->error, "cannot make a tmpfs with devices");
}

static bool mount_root(struct view_build *build)
{
    g_autofree char *options =
        g_strdup_printf("lowerdir=%s,upperdir=" STAGE "/upper,workdir=" STAGE "/work", build->spec->image_root);
    struct stat stage, root;
    if (mount("overlay", STAGE "/root", "overlay", MS_NOSUID | MS_NODEV, options) != 0 ||
        (build->root.fd = open(STAGE "/root", O_PATH | O_CLOEXEC)) < 0 || fstat(build->root.fd, &root) != 0 ||
        stat(STAGE, &stage) != 0)
        return error_system(build->error, "cannot mount the image as an overlay");
    build->root.own_devices[0] = root.st_dev;
    build->root.own_devices[1] = stage.st_dev;
    return true;
}

static bool write_etc(struct view_build *build)
{
    return view_write_etc(&build->root) || error_system(build->error, "cannot write the files of /etc in the image") ||
           blame_job(build->error);
}

static bool attach(struct view_build *build, int tree_fd, const char *target)
{
    struct stat status;
    SCOPED_FD fd = fstat(tree_fd, &status) == 0 ? view_make(&build->root, target, S_ISDIR(status.st_mode)) : -1;
    return (fd >= 0 && move_mount(tree_fd, "", fd, "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) == 0) ||
           error_system(build->error, "cannot mount anything at \"%.200s\" in the image", target) ||
           blame_job(build->error);
}

static bool attach_all(struct view_build *build, const GArray *trees)
{
    for (unsigned i = 0; i < trees->len; i++) {
        const struct detached_tree *tree = &g_array_index(trees, struct detached_tree, i);
        if (!attach(build, tree->fd, tree->target))
            return false;
    }
    return true;
}

static bool attach_keepers_mounts(struct view_build *build)
{
    SCOPED_FD devices_fd = open_tree(AT_FDCWD, STAGE "/dev", OPEN_TREE_CLONE | O_CLOEXEC);
    return attach(build, devices_fd, "/dev") && attach_all(build, build->keepers);
}

/* A folder of the overlay that is mounted on itself stays writable. */
static void open_folder_named_by(struct view_build *build, const char *variable)
{
    const struct task_spec *spec = build->spec;
    const char *named = g_environ_getenv((char **)spec->environment->pdata, variable);
    g_autofree char *path = image_mount_clean_path(named && *named == '/' ? named : "/");
    SCOPED_FD fd = view_make(&build->root, path, true);
    struct stat status, root;
    if (fd < 0 || fstat(fd, &status) != 0 || fstat(build->root.fd, &root) != 0 || status.st_dev != root.st_dev ||
        status.st_ino == root.st_ino)
        return;
    SCOPED_FD tree_fd = fchownat(fd, "", spec->uid, spec->gid, AT_EMPTY_PATH) == 0 ? detach(fd, false) : -1;
    if (tree_fd >= 0)
        move_mount(tree_fd, "", fd, "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH);
}

/* A task can do without them, so this never fails. */
static bool open_own_folders(struct view_build *build)
{
    open_folder_named_by(build, "HOME");
    open_folder_named_by(build, "TMPDIR");
    return true;
}

static bool attach_jobs_mounts(struct view_build *build)
{
    if (!attach_all(build, build->jobs))
        return false;
    /* If it cannot be made, the task says that it cannot enter it. */
    G_GNUC_UNUSED SCOPED_FD fd = build->layout->makes_cwd ? view_make(&build->root, build->layout->cwd, true) : -1;
    return true;
}

static bool seal_root(struct view_build *build)
{
    struct mount_attr attributes = {.attr_set = MOUNT_ATTR_RDONLY};
    return mount_setattr(build->root.fd, "", AT_EMPTY_PATH, &attributes, sizeof attributes) == 0 ||
           error_system(build->error, "cannot make the image read-only");
}

/* From here on, a library that the thread loaded would be the image's. So not even a message is made in it. */
static bool change_root(struct view_build *build)
{
    if (fchdir(build->root.fd) != 0 || syscall(SYS_pivot_root, ".", ".") != 0 || umount2(".", MNT_DETACH) != 0)
        build->pivot_failure = errno;
    return build->pivot_failure == 0;
}

static void *run_steps(void *argument)
{
    static bool (*const steps[])(struct view_build * build) = {
        leave_node,       detach_layout,      make_stage, mount_root,  write_etc, attach_keepers_mounts,
        open_own_folders, attach_jobs_mounts, seal_root,  change_root,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        if (!steps[i](argument))
            return NULL;
    return argument;
}

static void close_tree(void *tree)
{
    close(((struct detached_tree *)tree)->fd);
}

static GArray *trees_new(void)
{
    GArray *trees = g_array_new(FALSE, FALSE, sizeof(struct detached_tree));
    g_array_set_clear_func(trees, close_tree);
    return trees;
}

/* A thread cannot come back from a namespace, so each view has a new one. */
int image_view_build(const struct task_spec *spec, const struct image_layout *layout, struct error *error)
{
    g_autoptr(GArray) keepers = trees_new(), jobs = trees_new();
    struct view_build build = {spec, layout, {spec, .fd = -1}, keepers, jobs, .view_fd = -1, .error = error};
    GThread *thread = g_thread_try_new("view", run_steps, &build, NULL);
    bool is_built =
        thread ? g_thread_join(thread) != NULL : error_set(error, ERROR_SYSTEM, "the node cannot start another thread");
    if (build.pivot_failure)
        error_set(error, ERROR_SYSTEM, "cannot change the root to the image: %s", g_strerror(build.pivot_failure));
    view_close(&build.root.fd);
    if (!is_built)
        view_close(&build.view_fd);
    return is_built ? build.view_fd : -1;
}

bool image_view_probe(struct error *error)
{
    if (geteuid() != 0)
        return error_set(error, ERROR_FORBIDDEN, "it is not root");
    struct task_spec *spec = task_spec_new();
    spec->image_root = g_strdup(IMAGE_VIEW_NO_IMAGE);
    spec->account_name = g_strdup("root");
    struct image_layout layout;
    SCOPED_FD fd = image_layout_init(&layout, spec, NULL, NULL, error) ? image_view_build(spec, &layout, error) : -1;
    image_layout_clear(&layout);
    task_spec_free(spec);
    return fd >= 0;
}

bool image_view_keep_right(void)
{
    return prctl(PR_SET_KEEPCAPS, 1) == 0;
}

static bool set_capabilities(uint32_t capabilities)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{capabilities, capabilities}};
    return syscall(SYS_capset, &header, sets) == 0;
}

bool image_view_enter(int view_fd, bool has_changed_account)
{
    return (!has_changed_account || set_capabilities(CAP_TO_MASK(CAP_SYS_ADMIN) | CAP_TO_MASK(CAP_SYS_CHROOT))) &&
           setns(view_fd, CLONE_NEWNS) == 0 && (!has_changed_account || set_capabilities(0)) &&
           prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
}
