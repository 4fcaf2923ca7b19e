/* Who a request is from, and what they may call. A token is hashed on arrival; only its hash is kept or compared. */
#pragma once

#include "api/route.h"
#include "service/model/token.h"

struct credentials {
    unsigned char hash[TOKEN_HASH_SIZE];
    bool is_admin_token; /* the server's own, which has no record */
};

/* A new token. Free it. */
char *auth_make_token(void);
void auth_hash(struct bytes token, unsigned char hash[TOKEN_HASH_SIZE]);

/* Reads an Authorization header, which may be NULL. */
bool auth_read(const char *header, const unsigned char admin_hash[TOKEN_HASH_SIZE], struct credentials *credentials,
               struct error *error);
/* The token as the model has it now; NULL if it is unknown, suspended or expired. Without a model only the admin token
 * is known. `error` may be NULL. */
const struct token *auth_find(const struct model *model, const struct credentials *credentials, struct error *error);
/* `subject` is the path's first parameter. */
bool auth_permits(const struct token *token, const struct route *route, const char *subject, struct error *error);

/* The admin token: the one that was given, or else the one kept in the directory, made the first time. Free it. */
char *auth_admin_token(const char *given, const char *data_dir, struct error *error);
