/* Who a request is from, and what they may call. A token is hashed on arrival; only its hash is kept or compared. */
#pragma once

#include "api/handler/route.h"
#include "base/secret.h"
#include "service/model/user/token.h"

#define ADMIN_TOKEN_FILE "admin-token"

/* The server's own tokens, which have no record and act as the user `admin`. */
struct admin_hashes {
    unsigned char lasting[TOKEN_HASH_SIZE];
    unsigned char link[TOKEN_HASH_SIZE]; /* zeros, which are no token's hash, unless there is one */
};

struct credentials {
    unsigned char hash[TOKEN_HASH_SIZE];
    bool is_admin_token; /* one of the server's own */
};

/* Reads an Authorization header, which may be NULL. */
bool auth_read(const char *header, const struct admin_hashes *admin, struct credentials *credentials,
               struct error *error);
/* A browser can put no header on a WebSocket, so it offers "bearer.TOKEN", percent-encoded, among its subprotocols.
 * Returns the Authorization header that this stands for, for the caller to free, or NULL. Accepts NULL. */
char *auth_of_protocols(const char *protocols);
/* The token as the model has it now; NULL if it is unknown, suspended or expired. Without a model only the admin token
 * is known. `error` may be NULL. */
const struct token *auth_find(const struct model *model, const struct credentials *credentials, struct error *error);
/* `subject` is the path's first parameter. */
bool auth_permits(const struct token *token, const struct route *route, const char *subject, struct error *error);

/* The admin token: the one that was given, or else the one kept in the directory, made the first time. Free it. */
char *auth_admin_token(const char *given, const char *data_dir, struct error *error);
/* Whether the directory keeps this admin token. */
bool auth_is_kept_in(const char *data_dir, const char *token);
