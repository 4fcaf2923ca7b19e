/* Access tokens. The model sees only their hashes. */
#pragma once

#include "service/model/core/record_type.h"

enum { TOKEN_HASH_SIZE = 32 };

/* These numbers are stored. */
enum role { ROLE_ADMIN, ROLE_USER, ROLE_NODE, ROLE_READER };
extern const char *const ROLE_NAMES[]; /* ends with NULL */

struct token {
    char *id, *user;
    char *queue; /* or NULL */
    char *job;   /* NULL unless it is a task's. It then has its attempt's id, and this is that of its job. */
    bool reaches_users_jobs; /* of a task's, which otherwise only reads and enters its own job */
    enum role role;
    unsigned char hash[TOKEN_HASH_SIZE];
    int64_t created_at_ms;
    int64_t expires_at_ms; /* 0 if it never does */
    bool is_suspended;
    struct stored stored;
};

/* Copies the token, whose id and hash must be new, and sets its time. */
const struct token *token_add(struct model *model, const struct token *token);
/* Compares hashes in constant time. */
const struct token *token_find_by_hash(const struct model *model, const unsigned char hash[TOKEN_HASH_SIZE]);
bool token_has_expired(const struct token *token, int64_t now_ms);
/* After a restore, which brings back tokens that have been revoked since. Nodes keep theirs, so that tasks carry on. */
void token_suspend_all_but_nodes(struct model *model);
/* Returns the token, or NULL if there is none such. */
const struct token *token_resume(struct model *model, const char *id);
/* False if there is no such token. */
bool token_delete(struct model *model, const char *id);

/* ---- Only for the model */

/* Gives a live attempt the token with that hash, in place of any that it had. Does nothing if the hash is taken. */
void token_give_to_attempt(struct model *model, struct id attempt, struct id job, const char *user,
                           bool reaches_users_jobs, const unsigned char hash[TOKEN_HASH_SIZE]);
/* Does nothing for an attempt that has none. */
void token_take_from_attempt(struct model *model, struct id attempt);

/* For the model's `tokens_by_hash`, which owns the tokens. */
GHashTable *token_table_create(void);

extern const struct record_type TOKEN_RECORD;
