#include "storage/transport/url.h"

#include <stdint.h>
#include <string.h>
#include <sys/un.h>

#include "base/text.h"

struct scheme {
    const char *prefix;
    enum { NAMES_HOST, NAMES_SOCKET, NAMES_SENTINELS } names;
    int port;
    bool uses_tls;
};

static const struct scheme schemes[] = {
    {"redis://", NAMES_HOST, 6379},
    {"rediss://", NAMES_HOST, 6379, .uses_tls = true},
    {"unix://", NAMES_SOCKET},
    {"sentinel://", NAMES_SENTINELS, 26379},
    {"sentinel+tls://", NAMES_SENTINELS, 26379, .uses_tls = true},
};

static bool refuse(struct error *error, const char *fault)
{
    return error_invalid(error, "redis", "the Redis URL %s", fault);
}

static const struct scheme *parse_scheme(char **rest, struct error *error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(schemes); i++) {
        size_t length = strlen(schemes[i].prefix);
        if (g_ascii_strncasecmp(*rest, schemes[i].prefix, length) == 0) {
            *rest += length;
            return &schemes[i];
        }
    }
    refuse(error, "must start with redis://, rediss://, unix://, sentinel:// or sentinel+tls://, as in "
                  "redis://127.0.0.1:6379");
    return NULL;
}

/* The last '@' ends them, so a pasted password may hold '@', ':' and '/' unescaped. A lone word is the password. */
static bool parse_credentials(struct store_url *url, const struct scheme *scheme, char **rest, struct error *error)
{
    char *end = strrchr(*rest, '@');
    if (!end || (scheme->names == NAMES_SOCKET && **rest == '/'))
        return true;
    const char *colon = memchr(*rest, ':', (size_t)(end - *rest));
    bool has_user = colon && colon > *rest;
    url->user = has_user ? g_uri_unescape_segment(*rest, colon, NULL) : NULL;
    url->password = g_uri_unescape_segment(colon ? colon + 1 : *rest, end, NULL);
    *rest = end + 1;
    if (!url->password || (has_user && !url->user))
        return refuse(error, "has a bad escape in its user or password; write % as %25");
    return true;
}

static bool parse_socket_path(struct store_url *url, const char *path, struct error *error)
{
    if (path[0] != '/' || path[1] == '\0')
        return refuse(error, "needs the socket's absolute path, as in unix:///run/redis/redis.sock");
    if (strlen(path) >= sizeof((struct sockaddr_un){0}).sun_path)
        return refuse(error, "has a path of over 107 bytes, which no Unix socket can have");
    g_strlcpy(url->addresses[url->address_count++].host, path, sizeof url->addresses[0].host);
    return true;
}

static bool parse_address(struct store_url *url, const struct scheme *scheme, char *text, struct error *error)
{
    char *close = text[0] == '[' ? strchr(text, ']') : NULL;
    char *colon = strchr(close ? close : text, ':');
    guint64 port = (guint64)scheme->port;
    if (colon) {
        if (!g_ascii_string_to_unsigned(colon + 1, 10, 1, UINT16_MAX, &port, NULL))
            return refuse(error, "needs a port from 1 to 65535 after the host; an IPv6 address goes in [brackets]");
        *colon = '\0';
    }
    bool bracketed = close && close[1] == '\0';
    if (bracketed)
        *close = '\0';
    const char *host = text + bracketed;
    if (!text_is_name(host, bracketed ? ":.%" : "._-"))
        return refuse(error, "needs a host name or an address, as in redis://127.0.0.1:6379");

    struct store_address *address = &url->addresses[url->address_count++];
    g_strlcpy(address->host, host, sizeof address->host);
    address->port = (int)port;
    return true;
}

static bool parse_addresses(struct store_url *url, const struct scheme *scheme, char *text, struct error *error)
{
    for (char *address; (address = strsep(&text, ","));) {
        if (url->address_count == 1 && scheme->names != NAMES_SENTINELS)
            return refuse(error, "names several hosts, which only sentinel:// can");
        if (url->address_count == STORE_ADDRESSES_MAX)
            return refuse(error, "names more than 16 Sentinels");
        if (!parse_address(url, scheme, address, error))
            return false;
    }
    return true;
}

static bool parse_location(struct store_url *url, const struct scheme *scheme, char *rest, struct error *error)
{
    if (strpbrk(rest, "?#"))
        return refuse(error, "takes no query and no fragment; a password goes before the host, as user:password@");
    if (scheme->names == NAMES_SOCKET)
        return parse_socket_path(url, rest, error);
    if (!parse_addresses(url, scheme, strsep(&rest, "/"), error))
        return false;
    if (scheme->names == NAMES_SENTINELS) {
        url->master = g_strdup(strsep(&rest, "/"));
        if (!url->master || !text_is_name(url->master, "._-:"))
            return refuse(error, "needs the master's name, as in sentinel://host1:26379,host2:26379/mymaster");
    }
    guint64 database = 0;
    if (rest && rest[0] && !g_ascii_string_to_unsigned(rest, 10, 0, INT32_MAX, &database, NULL))
        return refuse(error, "may end only with the number of a database, such as /0");
    url->database = (unsigned)database;
    return true;
}

struct store_url *store_url_parse(const char *text, struct error *error)
{
    struct store_url *url = g_new0(struct store_url, 1);
    g_autofree char *copy = g_strstrip(g_strdup(text));
    char *rest = copy;
    const struct scheme *scheme = parse_scheme(&rest, error);
    if (scheme && parse_credentials(url, scheme, &rest, error)) {
        url->uses_tls = scheme->uses_tls;
        url->shown = g_strconcat(scheme->prefix, rest, NULL);
        if (parse_location(url, scheme, rest, error))
            return url;
    }
    store_url_free(url);
    return NULL;
}

void store_url_free(struct store_url *url)
{
    if (!url)
        return;
    g_free(url->user);
    g_free(url->password);
    g_free(url->master);
    g_free(url->shown);
    g_free(url);
}
