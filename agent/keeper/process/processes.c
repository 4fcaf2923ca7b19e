#include "agent/keeper/process/processes.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* A start is timed just after the fork, and never this long after. */
enum { START_SLACK_MS = 60000 };

enum { TREE_WALKS_MAX = 4 };

/* Empty if it cannot be read. */
static char *read_proc(pid_t pid, const char *name, size_t *length)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *contents = NULL;
    return g_file_get_contents(path, &contents, length, NULL) ? contents : g_strdup("");
}

/* For the files that only a process's own account and a debugger may read. Root in a container lacks CAP_SYS_PTRACE, so
 * this thread then takes on that account's file rights for the moment. */
static char *read_private_proc(pid_t pid, const char *name, size_t *length)
{
    g_autofree char *contents = read_proc(pid, name, length), *path = g_strdup_printf("/proc/%d", pid);
    struct stat owner;
    if (contents[0] || geteuid() != 0 || stat(path, &owner) != 0 || owner.st_uid == 0)
        return g_steal_pointer(&contents);
    setfsgid(owner.st_gid);
    setfsuid(owner.st_uid);
    char *as_owner = read_proc(pid, name, length);
    setfsuid(geteuid());
    setfsgid(getegid());
    return as_owner;
}

static void add_children_of_thread(GArray *pids, pid_t parent, pid_t thread)
{
    g_autofree char *name = g_strdup_printf("task/%d/children", thread);
    g_autofree char *children = read_proc(parent, name, NULL);
    char *rest = children;
    for (pid_t child; (child = (pid_t)strtol(rest, &rest, 10)) > 0;)
        g_array_append_val(pids, child);
}

static void add_children(GArray *pids, pid_t parent)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", parent);
    g_autoptr(GDir) threads = g_dir_open(path, 0, NULL);
    for (const char *thread; threads && (thread = g_dir_read_name(threads));)
        add_children_of_thread(pids, parent, (pid_t)strtol(thread, NULL, 10));
}

GArray *processes_own_children(void)
{
    GArray *pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    add_children_of_thread(pids, getpid(), getpid());
    return pids;
}

GArray *processes_tree(pid_t root)
{
    GArray *pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_array_append_val(pids, root);
    for (unsigned i = 0; i < pids->len; i++)
        add_children(pids, g_array_index(pids, pid_t, i));
    return pids;
}

GArray *processes_all(void)
{
    GArray *pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
    for (const char *name; proc && (name = g_dir_read_name(proc));) {
        pid_t pid = (pid_t)strtol(name, NULL, 10);
        if (pid > 0)
            g_array_append_val(pids, pid);
    }
    return pids;
}

bool processes_contain(const GArray *pids, pid_t pid)
{
    for (unsigned i = 0; i < pids->len; i++)
        if (g_array_index(pids, pid_t, i) == pid)
            return true;
    return false;
}

bool processes_add(GArray *pids, pid_t pid)
{
    if (processes_contain(pids, pid))
        return false;
    g_array_append_val(pids, pid);
    return true;
}

/* A child that has yet to make its session is still in this process's group. */
static bool is_foreign_group(pid_t group)
{
    return group > 1 && group != getpgrp();
}

void processes_kill_tree(pid_t root)
{
    g_autoptr(GArray) pids = processes_tree(root);
    /* The root goes last. While it lives, orphans below it may come to it rather than to init. */
    for (unsigned i = pids->len; i-- > 0;)
        kill(g_array_index(pids, pid_t, i), SIGKILL);
}

void processes_kill_group_of(pid_t pid)
{
    pid_t group = getpgid(pid);
    if (is_foreign_group(group))
        kill(-group, SIGKILL);
}

/* Returns whether any group was new. */
static bool add_groups(pid_t root, GArray *groups, GArray *sessions)
{
    g_autoptr(GArray) pids = processes_tree(root);
    unsigned known_count = groups->len;
    for (unsigned i = 0; i < pids->len; i++) {
        pid_t group = getpgid(g_array_index(pids, pid_t, i)), session = getsid(g_array_index(pids, pid_t, i));
        if (is_foreign_group(group) && session > 0 && processes_add(groups, group))
            processes_add(sessions, session);
    }
    return groups->len > known_count;
}

/* The signal goes to each group rather than each process, because the kernel then gives it to a child that is being
 * forked too. A walk misses the children of a process that ends under it, so it is repeated until nothing is new. */
void processes_signal_tree(pid_t leader, int signal_number, GArray *sessions)
{
    g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(pid_t));
    for (int walks = 0; walks < TREE_WALKS_MAX && add_groups(leader, groups, sessions);)
        walks++;
    if (groups->len == 0)
        kill(leader, signal_number);
    for (unsigned i = 0; i < groups->len; i++) {
        kill(-g_array_index(groups, pid_t, i), signal_number);
        kill(-g_array_index(groups, pid_t, i), SIGCONT);
    }
}

bool process_has_exited(pid_t child)
{
    siginfo_t end = {0};
    return waitid(P_PID, (id_t)child, &end, WEXITED | WNOHANG | WNOWAIT) == 0 && end.si_pid == child;
}

/* The number after so many spaces, or 0. */
static int64_t number_at(const char *text, unsigned spaces)
{
    for (; text && spaces > 0; spaces--)
        text = strchr(text + (*text != '\0'), ' ');
    return text ? strtoll(text, NULL, 10) : 0;
}

bool process_is_before_exec(pid_t pid)
{
    enum { FIELDS_FROM_NAME_TO_FLAGS = 7, PF_FORKNOEXEC = 0x40 };
    g_autofree char *stat = read_proc(pid, "stat", NULL);
    return (number_at(strrchr(stat, ')'), FIELDS_FROM_NAME_TO_FLAGS) & PF_FORKNOEXEC) != 0;
}

int64_t process_cpu_ms(pid_t pid)
{
    enum { FIELDS_FROM_NAME_TO_TIMES = 12, TIME_COUNT = 4 };
    g_autofree char *stat = read_proc(pid, "stat", NULL);
    int64_t ticks = 0;
    for (unsigned i = 0; i < TIME_COUNT; i++)
        ticks += number_at(strrchr(stat, ')'), FIELDS_FROM_NAME_TO_TIMES + i);
    return ticks * 1000 / sysconf(_SC_CLK_TCK);
}

int64_t process_resident_bytes(pid_t pid)
{
    g_autofree char *statm = read_proc(pid, "statm", NULL);
    return number_at(statm, 1) * sysconf(_SC_PAGESIZE);
}

static int64_t bytes_after(const char *text, const char *label)
{
    const char *line = strstr(text, label);
    return line ? strtoll(line + strlen(label), NULL, 10) * 1024 : 0;
}

int64_t process_held_bytes(pid_t pid)
{
    g_autofree char *rollup = read_private_proc(pid, "smaps_rollup", NULL);
    if (strstr(rollup, "Pss_Anon:"))
        return bytes_after(rollup, "Pss_Anon:") + bytes_after(rollup, "Pss_Shmem:");
    /* A process can hide its maps from its own account, but not its totals. */
    g_autofree char *status = read_proc(pid, "status", NULL);
    return bytes_after(status, "RssAnon:") + bytes_after(status, "RssShmem:");
}

static char *process_mark_of_environment(char **environment)
{
    const char *job = g_environ_getenv(environment, "BERTH_JOB_ID");
    const char *index = g_environ_getenv(environment, "BERTH_TASK_INDEX");
    const char *attempt = g_environ_getenv(environment, "BERTH_ATTEMPT");
    return job && index && attempt ? g_strjoin(" ", job, index, attempt, NULL) : NULL;
}

char *process_mark(pid_t pid)
{
    size_t length = 0;
    g_autofree char *block = read_private_proc(pid, "environ", &length);
    g_autoptr(GPtrArray) variables = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (size_t at = 0; at < length; at += strlen(block + at) + 1)
        g_ptr_array_add(variables, block + at);
    return process_mark_of_environment((char **)variables->pdata);
}

static const char *current_boot_id(void)
{
    static const char *boot_id;
    g_autofree char *text = NULL;
    if (!boot_id && g_file_get_contents("/proc/sys/kernel/random/boot_id", &text, NULL, NULL))
        boot_id = g_intern_string(g_strstrip(text));
    return boot_id;
}

struct process_trace *process_trace_new(char **environment)
{
    struct process_trace *trace = g_new0(struct process_trace, 1);
    trace->mark = process_mark_of_environment(environment);
    return trace;
}

void process_trace_set_pid(struct process_trace *trace, pid_t pid)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    trace->boot_id = current_boot_id();
    trace->pid = pid;
    trace->started_by_ms = (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

bool process_trace_is_current(const struct process_trace *trace)
{
    if (trace->pid <= 0 || !trace->boot_id || trace->boot_id != current_boot_id())
        return false;
    enum { FIELDS_FROM_NAME_TO_START = 20 };
    g_autofree char *stat = read_proc(trace->pid, "stat", NULL);
    const char *name_end = strrchr(stat, ')');
    int64_t started_ms = number_at(name_end, FIELDS_FROM_NAME_TO_START) * 1000 / sysconf(_SC_CLK_TCK);
    return name_end && started_ms <= trace->started_by_ms && started_ms >= trace->started_by_ms - START_SLACK_MS;
}

void process_trace_free(struct process_trace *trace)
{
    if (!trace)
        return;
    g_free(trace->mark);
    g_free(trace);
}
