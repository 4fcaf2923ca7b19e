/* The file has a line for each address: "BOOT NAMESPACE ADDRESS PORT". */
#include "base/listening.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

enum { FILE_BYTES_MAX = 512 };

static const char ANY_IPV4[] = "0.0.0.0", ANY_IPV6[] = "::";

static char *path_in(const char *data_dir)
{
    return g_build_filename(data_dir, "listening", NULL);
}

/* Names this process's network among those of all machines. */
static char *network_name(void)
{
    g_autofree char *boot = NULL, *namespace = g_file_read_link("/proc/self/ns/net", NULL);
    g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot, NULL, NULL);
    return g_strdup_printf("%s %s", boot ? g_strchomp(boot) : g_get_host_name(), namespace ? namespace : "-");
}

static bool takes_ipv4_too(int listener)
{
    int only_ipv6 = 1;
    getsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &only_ipv6, &(socklen_t){sizeof only_ipv6});
    return !only_ipv6;
}

static char *describe(int listener)
{
    struct sockaddr_storage place;
    socklen_t length = sizeof place;
    char address[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    if (getsockname(listener, (struct sockaddr *)&place, &length) == 0)
        getnameinfo((struct sockaddr *)&place, length, address, sizeof address, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    g_autofree char *network = network_name();
    GString *lines = g_string_new(NULL);
    g_string_printf(lines, "%s %s %s\n", network, address, port);
    if (strcmp(address, ANY_IPV6) == 0 && takes_ipv4_too(listener))
        g_string_append_printf(lines, "%s %s %s\n", network, ANY_IPV4, port);
    return g_string_free(lines, FALSE);
}

int listening_publish(const char *data_dir, int listener, struct error *error)
{
    g_autofree char *path = path_in(data_dir), *draft = g_strconcat(path, ".XXXXXX", NULL), *lines = describe(listener);
    int file = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0600);
    if (file >= 0 && flock(file, LOCK_EX) == 0 && dprintf(file, "%s", lines) > 0 && rename(draft, path) == 0)
        return file;
    error_system(error, "cannot write %s", path);
    if (file >= 0) {
        unlink(draft);
        close(file);
    }
    return -1;
}

bool listening_was_published(const char *data_dir)
{
    g_autofree char *path = path_in(data_dir);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

int listening_open(const char *data_dir)
{
    g_autofree char *path = path_in(data_dir);
    return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

/* Clients try a shared lock, so that none is taken for the server by another. */
static bool is_locked(int file)
{
    return flock(file, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

bool listening_covers(int file, const char *address, int port)
{
    char text[FILE_BYTES_MAX] = "";
    if (file < 0 || pread(file, text, sizeof text - 1, 0) <= 0 || !is_locked(file))
        return false;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autofree char *network = network_name();
    g_autofree char *exact = g_strdup_printf("%s %s %d", network, address, port);
    g_autofree char *any = g_strdup_printf("%s %s %d", network, strchr(address, ':') ? ANY_IPV6 : ANY_IPV4, port);
    return g_strv_contains((const char *const *)lines, exact) || g_strv_contains((const char *const *)lines, any);
}
