/* Redis URLs:
 *
 *     redis://[user:password@]host[:port][/db]
 *     rediss://[user:password@]host[:port][/db]
 *     unix://[user:password@]/path
 *     sentinel://[user:password@]host[:port],host[:port]/master-name[/db]
 *     sentinel+tls://[user:password@]host[:port],host[:port]/master-name[/db] */
#pragma once

#include "base/error.h"

enum { STORE_ADDRESSES_MAX = 16 };

struct store_address {
    char host[256]; /* or the path of a Unix socket */
    int port;       /* 0 for a Unix socket */
};

struct store_url {
    bool uses_tls;         /* to the primary and to any Sentinels */
    char *user, *password; /* each may be NULL */
    struct store_address addresses[STORE_ADDRESSES_MAX];
    unsigned address_count; /* 1, unless they are Sentinels */
    char *master;           /* NULL without Sentinels */
    unsigned database;
    char *shown; /* for messages: the URL without its user and password */
};

/* The error quotes nothing of the text, since any part of a mistyped URL may be the password. */
struct store_url *store_url_parse(const char *text, struct error *error);
void store_url_free(struct store_url *url);
