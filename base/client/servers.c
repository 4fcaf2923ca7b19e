#include "base/client/servers.h"

#include <string.h>

static void clear_address(void *address)
{
    g_free(((struct server_address *)address)->url);
}

bool servers_is_loopback(const char *host)
{
    return g_ascii_strcasecmp(host, "localhost") == 0 || strcmp(host, "::1") == 0 ||
           (g_hostname_is_ip_address(host) && g_str_has_prefix(host, "127."));
}

static int port_of(GUri *uri)
{
    enum { HTTP_PORT = 80, HTTPS_PORT = 443 };
    if (g_uri_get_port(uri) >= 0)
        return g_uri_get_port(uri);
    return strcmp(g_uri_get_scheme(uri), "https") == 0 ? HTTPS_PORT : HTTP_PORT;
}

static bool parse_one(const char *text, struct server_address *address, struct error *error)
{
    g_autofree char *url = g_strconcat(strstr(text, "://") ? "" : "http://", text, NULL);
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_NONE, NULL);
    if (uri && g_uri_get_userinfo(uri))
        return error_invalid(error, "server", "a server's URL takes no user or password: give a token instead");
    const char *host = uri ? g_uri_get_host(uri) : NULL;
    if (!host || !*host || strchr(url, ' ') || g_uri_get_query(uri) || g_uri_get_fragment(uri) ||
        (strcmp(g_uri_get_scheme(uri), "http") != 0 && strcmp(g_uri_get_scheme(uri), "https") != 0))
        return error_invalid(error, "server", "\"%s\" is not a server's URL, such as http://HOST:7878", text);

    for (size_t length = strlen(url); url[length - 1] == '/'; length--)
        url[length - 1] = '\0';
    *address = (struct server_address){
        .url = g_steal_pointer(&url), .is_loopback = servers_is_loopback(host), .port = port_of(uri)};
    return true;
}

GArray *servers_parse(const char *list, struct error *error)
{
    g_autoptr(GArray) servers = g_array_new(FALSE, FALSE, sizeof(struct server_address));
    g_array_set_clear_func(servers, clear_address);
    g_auto(GStrv) texts = g_strsplit(list ? list : "", ",", -1);
    for (char **text = texts; *text; text++) {
        struct server_address address;
        if (*g_strstrip(*text) == '\0')
            continue;
        if (!parse_one(*text, &address, error))
            return NULL;
        g_array_append_val(servers, address);
    }
    if (servers->len == 0) {
        error_invalid(error, "server", "no server is named: give --server URL or set BERTH_SERVER");
        return NULL;
    }
    return g_steal_pointer(&servers);
}
