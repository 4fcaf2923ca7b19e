#include "api/http/listener.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* The kernel lowers this to net.core.somaxconn. Every node connects at once after a restart. */
enum { BACKLOG = 65535 };

/* The text before the last colon, less any brackets; all addresses when there is none. */
static char *host_of(const char *address, const char *colon)
{
    if (colon == address)
        return g_strdup("0.0.0.0");
    if (address[0] == '[' && colon[-1] == ']')
        return g_strndup(address + 1, colon - address - 2);
    return g_strndup(address, colon - address);
}

static int listen_on(const struct addrinfo *place)
{
    int listener = socket(place->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener < 0)
        return -1;
    if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, place->ai_addr, place->ai_addrlen) == 0 && listen(listener, BACKLOG) == 0)
        return listener;
    int cause = errno;
    close(listener);
    errno = cause;
    return -1;
}

int listener_open(const char *address, struct error *error)
{
    const char *colon = strrchr(address, ':');
    if (!colon || !g_ascii_string_to_unsigned(colon + 1, 10, 0, 65535, NULL, NULL)) {
        error_invalid(error, NULL, "--listen takes HOST:PORT, such as 127.0.0.1:7878, not '%s'", address);
        return -1;
    }
    g_autofree char *host = host_of(address, colon);
    struct addrinfo *places;
    int failure = getaddrinfo(host, colon + 1, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &places);
    if (failure) {
        error_invalid(error, NULL, "cannot listen on %s: %s; check --listen", address, gai_strerror(failure));
        return -1;
    }
    int listener = -1;
    for (const struct addrinfo *place = places; place && listener < 0; place = place->ai_next)
        listener = listen_on(place);
    if (listener < 0)
        error_set(error, ERROR_SYSTEM, "cannot listen on %s: %s; choose another address with --listen", address,
                  g_strerror(errno));
    freeaddrinfo(places);
    return listener;
}

char *listener_authority(int socket, const char *address)
{
    struct sockaddr_storage place;
    socklen_t length = sizeof place;
    char port[NI_MAXSERV] = "";
    if (getsockname(socket, (struct sockaddr *)&place, &length) == 0)
        getnameinfo((struct sockaddr *)&place, length, NULL, 0, port, sizeof port, NI_NUMERICSERV);

    g_autofree char *host = host_of(address, strrchr(address, ':'));
    if (strcmp(host, "0.0.0.0") == 0)
        return g_strdup_printf("127.0.0.1:%s", port);
    if (strcmp(host, "::") == 0)
        return g_strdup_printf("[::1]:%s", port);
    return g_strdup_printf(strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
}
