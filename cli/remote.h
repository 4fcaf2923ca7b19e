/* A command's requests to the server. Answers are the caller's to delete, and NULL on failure. */
#pragma once

#include "base/client/client.h"
#include "base/json/read.h"
#include "cli/flags/invocation.h"

#define REMOTE_DEFAULT_ADDRESS "127.0.0.1:7878"

enum { REMOTE_ALL = G_MAXINT, REMOTE_RETRY_MS = 500 };

extern const struct flag_group remote_flags;

/* The server's data directory: --data-dir, or the default. Free it. */
char *remote_data_dir(const struct invocation *invocation);

/* Whether every server that is named is on loopback. */
bool remote_is_local(const struct invocation *invocation);

struct remote_token {
    char *text;     /* NULL if there is none */
    char *data_dir; /* of the server that keeps it as its admin token, or NULL */
};

void remote_token_clear(struct remote_token *token);
/* From --token or --token-file, or else this user's own server's if only this machine is called. */
bool remote_token(const struct invocation *invocation, struct remote_token *token, struct error *error);
/* The connection flags, and the token. It borrows from both. */
struct client_config remote_client_config(const struct invocation *invocation, const struct remote_token *token);
/* The invocation owns it. */
struct client *remote_client(struct invocation *invocation, struct error *error);

/* "/v1/COLLECTION/NAME" and then `rest`, with the name escaped. Free it. */
char *remote_path(const char *collection, const char *name, const char *rest);
/* Adds a parameter to a path, escaped; nothing for a NULL value. */
void remote_query(GString *path, const char *name, const char *value);
/* Adds one for each of these flags that was given and names a field. */
void remote_query_flags(GString *path, const struct invocation *invocation, const struct flag *flags);
bool remote_is_task_id(const char *id);
/* Makes a task's id of each of the first `count` operands that is the number of a task, and not its job's too. */
void remote_resolve_numbers(struct invocation *invocation, int count);
bool remote_job_has_ended(const cJSON *job);

/* A field that the server refuses is named by the flag that set it. */
cJSON *remote_call(struct invocation *invocation, const struct client_request *request, struct error *error);
cJSON *remote_send(struct invocation *invocation, const char *method, const char *path, const cJSON *body,
                   struct error *error);
cJSON *remote_get(struct invocation *invocation, const char *path, struct error *error);
/* For a command that waits, after a failed call. If the server is only away, this pauses and returns true; it says so
 * unless `is_away` is set, and sets it. */
bool remote_wait_to_retry(const struct error *error, bool *is_away);
/* A POST under a fresh idempotency key, repeated for a while if it may or may not have been taken. */
cJSON *remote_create(struct invocation *invocation, const char *path, const cJSON *body, struct error *error);
/* Up to `most` items of a paged list, as one page. */
cJSON *remote_list(struct invocation *invocation, const char *path, int64_t most, struct error *error);
