#include "agent/keeper/image/etc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { IMAGE_FILE_BYTES_MAX = 1 << 20 };

/* The image may have a link in its place. */
static bool replace_file(int folder_fd, const char *name, const char *text)
{
    unlinkat(folder_fd, name, 0);
    SCOPED_FD fd = openat(folder_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    return fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text);
}

/* Empty if there is none. Free it. */
static char *read_from_node(const char *name)
{
    g_autofree char *path = g_build_filename("/etc", name, NULL);
    char *text;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

/* Likewise. It may be anything, such as a FIFO or a file without end. */
static char *read_from_image(const struct view_root *root, const char *name)
{
    g_autofree char *path = g_build_filename("/etc", name, NULL);
    SCOPED_FD fd = view_open(root, path, O_RDONLY | O_NONBLOCK);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > IMAGE_FILE_BYTES_MAX)
        return g_strdup("");
    char *text = g_malloc0((size_t)status.st_size + 1);
    G_GNUC_UNUSED ssize_t length = read(fd, text, (size_t)status.st_size);
    return text;
}

static bool copy_from_node(int folder_fd, const char *name)
{
    g_autofree char *text = read_from_node(name);
    return replace_file(folder_fd, name, text);
}

/* Of two entries with one name or one id the first counts, so the account's go before the image's. */
static bool prepend(const struct view_root *root, int folder_fd, const char *name, const char *entries)
{
    g_autofree char *own = read_from_image(root, name), *text = g_strconcat(entries, own, NULL);
    return replace_file(folder_fd, name, text);
}

static char *user_entry(const struct task_spec *spec)
{
    const char *home = g_environ_getenv((char **)spec->environment->pdata, "HOME");
    return g_strdup_printf("%s:x:%u:%u::%s:/bin/sh\n", spec->account_name, spec->uid, spec->gid,
                           home && !strpbrk(home, ":\n") ? home : "/");
}

static bool is_member(const struct task_spec *spec, gid_t group)
{
    for (unsigned i = 0; i < spec->groups->len; i++)
        if (g_array_index(spec->groups, gid_t, i) == group)
            return true;
    return group == spec->gid;
}

/* The keeper asks no directory server. So only the groups in the node's own file have their names, and a first group
 * that is not there is named after the account. */
static char *group_entries(const struct task_spec *spec)
{
    g_autofree char *text = read_from_node("group");
    GString *entries = g_string_new(NULL);
    bool has_first = false;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const char *name = strsep(&line, ":"), *password = strsep(&line, ":");
        if (!password || !line || !g_ascii_isdigit(*line))
            continue;
        gid_t group = (gid_t)strtoul(line, NULL, 10);
        if (is_member(spec, group))
            g_string_append_printf(entries, "%s:x:%u:%s\n", name, group, spec->account_name);
        has_first |= group == spec->gid;
    }
    if (!has_first)
        g_string_append_printf(entries, "%s:x:%u:\n", spec->account_name, spec->gid);
    return g_string_free(entries, FALSE);
}

bool view_write_etc(const struct view_root *root)
{
    g_autofree char *user = user_entry(root->spec), *groups = group_entries(root->spec);
    SCOPED_FD fd = view_make(root, "/etc", true);
    return fd >= 0 && copy_from_node(fd, "resolv.conf") && copy_from_node(fd, "hosts") &&
           prepend(root, fd, "passwd", user) && prepend(root, fd, "group", groups);
}
