/* A TCP proxy on loopback that cuts connections on demand. It runs on a thread of its own until the test ends. */
#pragma once

#include <stdbool.h>

struct proxy;

enum proxy_cut {
    PROXY_CUT_REQUEST, /* in the middle of the request, so the server never acts on it */
    PROXY_CUT_REPLY,   /* when the reply comes, so the server has acted and the client does not know */
};

struct proxy *proxy_start(int target_port);
int proxy_port(const struct proxy *proxy);

/* Cuts the connection that next sends `text`. With `then_block`, goes on as after proxy_block(). */
void proxy_cut_at(struct proxy *proxy, const char *text, enum proxy_cut cut, bool then_block);
/* Whether that has happened. */
bool proxy_has_cut(struct proxy *proxy);
/* Cuts every connection, and every new one, until proxy_mend(). */
void proxy_block(struct proxy *proxy);
/* Also calls off a cut that has not happened. */
void proxy_mend(struct proxy *proxy);
