#include "support/proxy.h"

#include <arpa/inet.h>
#include <criterion/criterion.h>
#include <glib.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "support/port.h"

/* How soon an idle connection notices that the proxy is blocked. */
enum { LOOK_MS = 20 };

struct proxy {
    int listener, port, target_port;
    GMutex lock;
    bool blocked;
    char *text; /* NULL unless a cut is to come */
    enum proxy_cut cut;
    bool then_block, has_cut;
};

struct link {
    struct proxy *proxy;
    int client, server;
    bool cuts_reply;
};

static bool is_blocked(struct proxy *proxy)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&proxy->lock);
    return proxy->blocked;
}

/* Returns false, as the link is to end. */
static bool note_cut(struct proxy *proxy)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&proxy->lock);
    proxy->has_cut = true;
    proxy->blocked |= proxy->then_block;
    return false;
}

static bool take_cut(struct proxy *proxy, const char *data, size_t length, enum proxy_cut *cut)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&proxy->lock);
    if (!proxy->text || !memmem(data, length, proxy->text, strlen(proxy->text)))
        return false;
    g_clear_pointer(&proxy->text, g_free);
    *cut = proxy->cut;
    return true;
}

static bool pass_request(struct link *link)
{
    char data[65536];
    ssize_t length = read(link->client, data, sizeof data);
    enum proxy_cut cut;
    if (length > 0 && take_cut(link->proxy, data, (size_t)length, &cut)) {
        if (cut == PROXY_CUT_REQUEST) {
            send(link->server, data, (size_t)length / 2, MSG_NOSIGNAL);
            return note_cut(link->proxy);
        }
        link->cuts_reply = true;
    }
    return length > 0 && send(link->server, data, (size_t)length, MSG_NOSIGNAL) == length;
}

static bool pass_reply(struct link *link)
{
    char data[65536];
    ssize_t length = read(link->server, data, sizeof data);
    /* After that refusal the client sends the request again, with its script. */
    bool is_acted_on = length <= 0 || !memmem(data, (size_t)length, "-NOSCRIPT", strlen("-NOSCRIPT"));
    if (link->cuts_reply && is_acted_on)
        return note_cut(link->proxy);
    return length > 0 && send(link->client, data, (size_t)length, MSG_NOSIGNAL) == length;
}

static void *serve_link(void *context)
{
    g_autofree struct link *link = context;
    struct pollfd ends[] = {{link->client, POLLIN}, {link->server, POLLIN}};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        setsockopt(ends[i].fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    bool is_open = link->server >= 0;
    while (is_open && poll(ends, 2, LOOK_MS) >= 0 && !is_blocked(link->proxy))
        is_open = (!ends[0].revents || pass_request(link)) && (!ends[1].revents || pass_reply(link));
    close(link->client);
    close(link->server);
    return NULL;
}

static void *accept_links(void *context)
{
    struct proxy *proxy = context;
    for (int client; (client = accept4(proxy->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        struct link *link = g_new(struct link, 1);
        *link = (struct link){proxy, client, is_blocked(proxy) ? -1 : port_connect(proxy->target_port)};
        g_thread_unref(g_thread_new("proxy-link", serve_link, link));
    }
    return NULL;
}

struct proxy *proxy_start(int target_port)
{
    struct proxy *proxy = g_new0(struct proxy, 1);
    g_mutex_init(&proxy->lock);
    proxy->target_port = target_port;
    proxy->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    cr_assert(bind(proxy->listener, (struct sockaddr *)&address, size) == 0 && listen(proxy->listener, 64) == 0 &&
              getsockname(proxy->listener, (struct sockaddr *)&address, &size) == 0);
    proxy->port = ntohs(address.sin_port);
    g_thread_unref(g_thread_new("proxy", accept_links, proxy));
    return proxy;
}

int proxy_port(const struct proxy *proxy)
{
    return proxy->port;
}

void proxy_cut_at(struct proxy *proxy, const char *text, enum proxy_cut cut, bool then_block)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&proxy->lock);
    g_free(proxy->text);
    proxy->text = g_strdup(text);
    proxy->cut = cut;
    proxy->then_block = then_block;
    proxy->has_cut = false;
}

bool proxy_has_cut(struct proxy *proxy)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&proxy->lock);
    return proxy->has_cut;
}

void proxy_block(struct proxy *proxy)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&proxy->lock);
    proxy->blocked = true;
}

void proxy_mend(struct proxy *proxy)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&proxy->lock);
    g_clear_pointer(&proxy->text, g_free);
    proxy->blocked = proxy->then_block = false;
}
