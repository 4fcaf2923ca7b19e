#include "agent/keeper/confinement/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define KEEPER_GROUP "keeper"

/* The kernel's default weight, 100, stands for one core. */
enum { MILLICORES_PER_WEIGHT = 10, WEIGHT_MAX = 10000 };

static int open_control(const char *group, const char *name)
{
    g_autofree char *path = g_build_filename(group, name, NULL);
    return open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
}

static bool set(const char *group, const char *name, const char *value, struct error *error)
{
    int fd = open_control(group, name);
    bool is_set = (fd >= 0 && write(fd, value, strlen(value)) >= 0) ||
                  error_system(error, "cannot write \"%s\" to %s/%s", value, group, name);
    if (fd >= 0)
        close(fd);
    return is_set;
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

bool cgroup_take(const char *subtree, struct error *error)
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

static char *group_of(const char *subtree, const char *attempt)
{
    return g_strconcat(subtree, "/task-", attempt, NULL);
}

static bool set_limits(const char *group, const struct task_spec *spec, struct error *error)
{
    if (!set_number(group, "cpu.weight", CLAMP(spec->cpu_millicores / MILLICORES_PER_WEIGHT, 1, WEIGHT_MAX), error))
        return false;
    if (spec->memory_bytes == 0)
        return true;
    set(group, "memory.swap.max", "0", error); /* absent where swap is not counted */
    return set_number(group, "memory.max", spec->memory_bytes, error) && set(group, "memory.oom.group", "1", error);
}

int cgroup_make(const char *subtree, const struct task_spec *spec, struct error *error)
{
    g_autofree char *group = group_of(subtree, spec->attempt);
    if (!make_group(group, error) || !set_limits(group, spec, error))
        return -1;
    int fd = open_control(group, "cgroup.procs");
    if (fd < 0)
        error_system(error, "cannot open %s/cgroup.procs", group);
    return fd;
}

bool cgroup_join(int fd)
{
    return write(fd, "0", 1) == 1;
}

int64_t cgroup_peak_memory_bytes(const char *subtree, const char *attempt)
{
    g_autofree char *group = group_of(subtree, attempt);
    g_auto(GStrv) words = get_words(group, "memory.peak");
    return words[0] ? strtoll(words[0], NULL, 10) : 0;
}

static bool has_event(char **events, const char *name)
{
    for (char **word = events; word[0] && word[1]; word += 2)
        if (strcmp(word[0], name) == 0)
            return strcmp(word[1], "0") != 0;
    return false;
}

/* `oom_kill` counts the group's victims, whatever was short. `oom` counts only the times that its own limit was. */
enum oom_cause cgroup_oom_cause(const char *subtree, const char *attempt)
{
    g_autofree char *group = group_of(subtree, attempt);
    g_auto(GStrv) events = get_words(group, "memory.events");
    if (!has_event(events, "oom_kill"))
        return OOM_NONE;
    return has_event(events, "oom") ? OOM_OWN_LIMIT : OOM_NODE;
}

void cgroup_kill(const char *subtree, const char *attempt)
{
    g_autofree char *group = group_of(subtree, attempt);
    struct error ignored; /* before Linux 5.14, the keeper's own search has to do */
    set(group, "cgroup.kill", "1", &ignored);
}

void cgroup_remove(const char *subtree, const char *attempt)
{
    g_autofree char *group = group_of(subtree, attempt);
    rmdir(group);
}
