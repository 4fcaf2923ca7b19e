#include "agent/keeper/confinement/cgroup.h"

#include "agent/keeper/confinement/devices.h"
#include "base/list.h"
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#define KEEPER_GROUP "keeper"
#define TASK_GROUP_PREFIX "/task-"

/* The kernel's default weight, 100, stands for one core. */
enum { MILLICORES_PER_WEIGHT = 10, WEIGHT_MAX = 10000 };

struct cgroup_confiner {
    struct confiner confiner;
    char subtree[];
};

/* Safe between fork and exec. */
static bool write_control(const char *path, const char *value)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (fd < 0)
        return false;
    bool is_written = write(fd, value, strlen(value)) >= 0;
    close(fd);
    return is_written;
}

static bool set(const char *group, const char *name, const char *value, struct error *error)
{
    g_autofree char *path = g_build_filename(group, name, NULL);
    return write_control(path, value) || error_system(error, "cannot write \"%s\" to %s/%s", value, group, name);
}

static bool set_number(const char *group, const char *name, int64_t number, struct error *error)
{
    g_autofree char *value = g_strdup_printf("%" PRId64, number);
    return set(group, name, value, error);
}

/* Empty if it cannot be read. */
static char **get_words(const char *group, const char *name)
{
    g_autofree char *path = g_build_filename(group, name, NULL), *contents = NULL;
    return g_strsplit_set(g_file_get_contents(path, &contents, NULL, NULL) ? g_strstrip(contents) : "", " \n", -1);
}

static bool make_group(const char *group, struct error *error)
{
    return mkdir(group, 0755) == 0 || errno == EEXIST || error_system(error, "cannot make the cgroup %s", group);
}

char *cgroup_find_delegated(void)
{
    g_auto(GStrv) lines = get_words("/proc/self", "cgroup");
    for (char **line = lines; *line; line++) {
        if (!g_str_has_prefix(*line, "0::"))
            continue;
        g_autofree char *subtree = g_build_filename("/sys/fs/cgroup", *line + strlen("0::"), NULL);
        if (g_str_has_suffix(subtree, "/" KEEPER_GROUP))
            *strrchr(subtree, '/') = '\0';
        char flag = '0';
        if (getxattr(subtree, "user.delegate", &flag, 1) == 1 && flag == '1')
            return g_steal_pointer(&subtree);
    }
    return NULL;
}

static bool take_subtree(const char *subtree, struct error *error)
{
    g_auto(GStrv) controllers = get_words(subtree, "cgroup.controllers");
    if (!g_strv_contains((const char *const *)controllers, "memory") ||
        !g_strv_contains((const char *const *)controllers, "cpu"))
        return error_set(error, ERROR_INVALID, "%s is not a cgroup v2 with the memory and cpu controllers", subtree);

    g_autofree char *own = g_build_filename(subtree, KEEPER_GROUP, NULL);
    if (!make_group(own, error))
        return false;
    /* One may have ended meanwhile. If one could not be moved, the kernel refuses the last step. */
    g_auto(GStrv) pids = get_words(subtree, "cgroup.procs");
    for (char **pid = pids; *pid; pid++)
        set(own, "cgroup.procs", *pid, error);
    return set(subtree, "cgroup.subtree_control", "+memory +cpu", error);
}

/* A subtree may be delegated to a user or a container, and neither may load a filter. */
static bool can_deny_devices(const char *subtree)
{
    struct statfs file_system;
    if (statfs(subtree, &file_system) != 0 || file_system.f_type != CGROUP2_SUPER_MAGIC)
        return false;
    g_autofree char *group = g_build_filename(subtree, "trial", NULL);
    struct error error;
    bool can = make_group(group, &error) && devices_deny(group, (const char *[]){NULL}, &error);
    rmdir(group);
    if (!can)
        log_info("tasks are not kept from the GPUs of others: %s", error.message);
    return can;
}

static const char *subtree_of(const struct confinement *confinement)
{
    return CONTAINER_OF(confinement->confiner, struct cgroup_confiner, confiner)->subtree;
}

static char *group_of(const struct confinement *confinement)
{
    return g_strconcat(subtree_of(confinement), TASK_GROUP_PREFIX, confinement->attempt, NULL);
}

static bool create(const struct confinement *confinement, struct error *error)
{
    const struct task_spec *spec = confinement->spec;
    g_autofree char *group = group_of(confinement);
    if (!make_group(group, error) ||
        !set_number(group, "cpu.weight", CLAMP(spec->cpu_millicores / MILLICORES_PER_WEIGHT, 1, WEIGHT_MAX), error))
        return false;
    if (spec->denied_devices->len > 0 && !devices_deny(group, (const char *const *)spec->denied_devices->pdata, error))
        return false;
    if (spec->memory_bytes == 0)
        return true;
    set(group, "memory.swap.max", "0", error); /* absent where swap is not counted */
    return set_number(group, "memory.max", spec->memory_bytes, error) && set(group, "memory.oom.group", "1", error);
}

static bool enter(const struct confinement *confinement)
{
    const char *const parts[] = {subtree_of(confinement), TASK_GROUP_PREFIX, confinement->attempt, "/cgroup.procs"};
    char path[PATH_MAX] = "";
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        g_strlcat(path, parts[i], sizeof path);
    return write_control(path, "0");
}

/* The kernel enforces the limit. The samples give the peak where it does not: before Linux 5.19. */
static bool check(struct confinement *confinement, pid_t leader, G_GNUC_UNUSED int64_t now_ms)
{
    return memory_sampler_sample(&confinement->memory, leader, 0);
}

static bool has_event(char **events, const char *name)
{
    for (char **word = events; word[0] && word[1]; word += 2)
        if (strcmp(word[0], name) == 0)
            return strcmp(word[1], "0") != 0;
    return false;
}

/* `oom_kill` counts the group's victims, whatever was short. `oom` counts only the times that its own limit was. */
static enum oom_cause oom_cause(const struct confinement *confinement, G_GNUC_UNUSED bool had_sigkill,
                                G_GNUC_UNUSED int64_t now_ms)
{
    g_autofree char *group = group_of(confinement);
    g_auto(GStrv) events = get_words(group, "memory.events");
    if (!has_event(events, "oom_kill"))
        return OOM_NONE;
    return has_event(events, "oom") ? OOM_OWN_LIMIT : OOM_NODE;
}

static void kill_group(const struct confinement *confinement)
{
    g_autofree char *group = group_of(confinement);
    struct error ignored; /* before Linux 5.14, the keeper's own search has to do */
    set(group, "cgroup.kill", "1", &ignored);
}

static int64_t peak_memory_bytes(const struct confinement *confinement)
{
    g_autofree char *group = group_of(confinement);
    g_auto(GStrv) words = get_words(group, "memory.peak");
    int64_t peak_bytes = words[0] ? strtoll(words[0], NULL, 10) : 0;
    return peak_bytes ? peak_bytes : confinement->memory.peak_bytes;
}

static int64_t cpu_ms(const struct confinement *confinement)
{
    g_autofree char *group = group_of(confinement);
    g_auto(GStrv) words = get_words(group, "cpu.stat");
    bool is_counted = words[0] && words[1] && strcmp(words[0], "usage_usec") == 0;
    return is_counted ? strtoll(words[1], NULL, 10) / 1000 : confinement->memory.cpu_ms;
}

static void destroy(const struct confinement *confinement)
{
    g_autofree char *group = group_of(confinement);
    rmdir(group);
}

struct confiner *cgroup_confiner_new(const char *subtree, struct error *error)
{
    if (!take_subtree(subtree, error))
        return NULL;
    size_t size = strlen(subtree) + 1;
    struct cgroup_confiner *cgroup = g_malloc(sizeof *cgroup + size);
    cgroup->confiner = (struct confiner){
        .can_deny_devices = can_deny_devices(subtree),
        .create = create,
        .enter = enter,
        .check = check,
        .oom_cause = oom_cause,
        .kill = kill_group,
        .peak_memory_bytes = peak_memory_bytes,
        .cpu_ms = cpu_ms,
        .destroy = destroy,
    };
    memcpy(cgroup->subtree, subtree, size);
    return &cgroup->confiner;
}
