#include "base/client/guard.h"

#include "base/listening.h"

#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The address that the kernel connects to when it is given this one. */
static const char *plain_address(const char *address)
{
    static const char ipv4_in_ipv6[] = "::ffff:";
    if (g_str_has_prefix(address, ipv4_in_ipv6) && strchr(address, '.'))
        address += strlen(ipv4_in_ipv6);
    return strcmp(address, "0.0.0.0") == 0 ? "127.0.0.1" : strcmp(address, "::") == 0 ? "::1" : address;
}

/* A host's own name often leads to loopback too. At another port than the URL's, that is the user's HTTP proxy. */
static bool admits(struct guard *guard, const char *address, int port)
{
    address = plain_address(address);
    bool is_loopback = servers_is_loopback(address);
    if (!guard->server->is_loopback && !(is_loopback && port == guard->server->port))
        return true;
    bool is_owner = is_loopback && listening_covers(guard->listening, address, port);
    guard->has_refused |= !is_owner;
    return is_owner;
}

static curl_socket_t open_socket(void *guard, curlsocktype purpose G_GNUC_UNUSED, struct curl_sockaddr *place)
{
    char address[NI_MAXHOST], port[NI_MAXSERV];
    if (getnameinfo(&place->addr, place->addrlen, address, sizeof address, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0 ||
        !admits(guard, address, (int)strtol(port, NULL, 10)))
        return CURL_SOCKET_BAD;
    return socket(place->family, place->socktype | SOCK_CLOEXEC, place->protocol);
}

// NOLINTNEXTLINE(readability-non-const-parameter): libcurl declares the type
static int before_request(void *guard, char *address, char *own_address G_GNUC_UNUSED, int port,
                          int own_port G_GNUC_UNUSED)
{
    return admits(guard, address, port) ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
}

void guard_begin(struct guard *guard, CURL *easy, const char *data_dir, const struct server_address *server)
{
    guard_end(guard);
    *guard = (struct guard){server, listening_open(data_dir)};
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, guard);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, before_request);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, guard);
}

void guard_end(struct guard *guard)
{
    if (guard->server && guard->listening >= 0)
        close(guard->listening);
    *guard = (struct guard){0};
}

bool guard_stopped(const struct guard *guard, CURLcode code)
{
    return guard->has_refused && (code == CURLE_COULDNT_CONNECT || code == CURLE_ABORTED_BY_CALLBACK);
}
