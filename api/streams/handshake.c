#include "api/streams/handshake.h"

#include "base/stream/websocket.h"

#include <string.h>

static bool lists(const struct exchange *exchange, const char *header, const char *word)
{
    const char *value = exchange_header(exchange, header);
    g_auto(GStrv) items = g_strsplit(value ? value : "", ",", -1);
    for (char **item = items; *item; item++)
        if (g_ascii_strcasecmp(g_strstrip(*item), word) == 0)
            return true;
    return false;
}

/* A browser lets any page open a WebSocket to any host, and only says which page that was. */
static bool check_origin(const struct exchange *exchange, struct error *error)
{
    const char *origin = exchange_header(exchange, "Origin"), *host = exchange_header(exchange, "Host");
    const char *authority = origin ? strstr(origin, "://") : NULL;
    return !origin || (authority && host && g_ascii_strcasecmp(authority + strlen("://"), host) == 0) ||
           error_set(error, ERROR_FORBIDDEN,
                     "a page of %.200s may not open a stream here; a proxy must pass the Host header on", origin);
}

bool handshake_check(const struct exchange *exchange, struct error *error)
{
    if (!g_str_equal(exchange_method(exchange), "GET") || !lists(exchange, "Upgrade", "websocket") ||
        !lists(exchange, "Connection", "upgrade") || !lists(exchange, "Sec-WebSocket-Version", "13") ||
        !exchange_header(exchange, "Sec-WebSocket-Key"))
        return error_set(error, ERROR_MALFORMED,
                         "this route is a WebSocket of version 13; a proxy on the way must pass the headers Upgrade "
                         "and Connection on, as the manual shows");
    return check_origin(exchange, error);
}

int handshake_answer(struct api_request *request)
{
    g_autofree char *accept = websocket_accept(exchange_header(request->exchange, "Sec-WebSocket-Key"));
    bool names_protocol = lists(request->exchange, "Sec-WebSocket-Protocol", STREAM_PROTOCOL);
    return api_request_upgrade(request, (const struct exchange_header[]){
                                            {"Upgrade", "websocket"},
                                            {"Sec-WebSocket-Accept", accept},
                                            {names_protocol ? "Sec-WebSocket-Protocol" : NULL, STREAM_PROTOCOL},
                                            {0},
                                        });
}
