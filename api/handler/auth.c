#include "api/handler/auth.h"

#include "base/clock.h"
#include "base/log.h"

#include <sodium.h>
#include <string.h>

enum { ADMIN_TOKEN_LEAST = 16 };

G_STATIC_ASSERT(TOKEN_HASH_SIZE == crypto_verify_32_BYTES);
G_STATIC_ASSERT((int)TOKEN_HASH_SIZE == (int)SECRET_HASH_SIZE);

static const struct token ADMIN = {.id = "admin", .user = "admin", .role = ROLE_ADMIN};

bool auth_read(const char *header, const struct admin_hashes *admin, struct credentials *credentials,
               struct error *error)
{
    static const char scheme[] = "Bearer ";
    if (!header || g_ascii_strncasecmp(header, scheme, strlen(scheme)) != 0)
        return error_set(error, ERROR_UNAUTHORIZED, "this route needs a token; send it as Authorization: Bearer TOKEN");
    header += strlen(scheme);
    header += strspn(header, " ");
    struct bytes token = {header, strlen(header)};
    while (token.length > 0 && g_ascii_isspace(header[token.length - 1]))
        token.length--;
    secret_hash(token, credentials->hash);
    credentials->is_admin_token = crypto_verify_32(credentials->hash, admin->lasting) == 0 ||
                                  crypto_verify_32(credentials->hash, admin->link) == 0;
    return true;
}

char *auth_of_protocols(const char *protocols)
{
    static const char prefix[] = "bearer.";
    const char *offer = protocols ? strstr(protocols, prefix) : NULL;
    g_autofree char *token = offer ? g_uri_unescape_segment(offer + strlen(prefix), strchrnul(offer, ','), NULL) : NULL;
    return token ? g_strconcat("Bearer ", token, NULL) : NULL;
}

static bool check_token(const struct token *token, struct error *error)
{
    char time[CLOCK_TEXT_SIZE];
    if (!token)
        return error_set(error, ERROR_UNAUTHORIZED, "the token is wrong, or was revoked; ask an admin for a new one");
    /* The model's own time stands still while the loop sleeps. */
    if (token_has_expired(token, clock_wall_ms()))
        return error_set(error, ERROR_UNAUTHORIZED, "the token expired at %s; ask an admin for a new one",
                         clock_format(token->expires_at_ms, time));
    return !token->is_suspended ||
           error_set(error, ERROR_UNAUTHORIZED,
                     "the token is suspended, as the cluster was restored from a backup; ask an admin to run "
                     "`berth token resume %s`",
                     token->id);
}

const struct token *auth_find(const struct model *model, const struct credentials *credentials, struct error *error)
{
    if (credentials->is_admin_token)
        return &ADMIN;
    struct error ignored;
    const struct token *token = model ? token_find_by_hash(model, credentials->hash) : NULL;
    return check_token(token, error ? error : &ignored) ? token : NULL;
}

static bool names_node(const char *pattern, const char *node)
{
    size_t fixed = strcspn(pattern, "*");
    return pattern[fixed] ? strncmp(pattern, node, fixed) == 0 : strcmp(pattern, node) == 0;
}

static bool names_job_or_its_task(const char *job, const char *subject)
{
    return g_str_has_prefix(subject, job) && (subject[strlen(job)] == '\0' || subject[strlen(job)] == '.');
}

/* Nothing that outlasts the task but jobs: no schedule, for one. */
static bool is_for_users_jobs(const struct route *route)
{
    static const char *const subjects[] = {"/v1/jobs", "/v1/tasks", "/v1/uploads"};
    for (size_t index = 0; route->access == ROUTE_USERS && index < G_N_ELEMENTS(subjects); index++)
        if (g_str_has_prefix(route->pattern, subjects[index]))
            return true;
    return route->access == ROUTE_READERS;
}

bool auth_permits(const struct token *token, const struct route *route, const char *subject, struct error *error)
{
    static const struct {
        unsigned roles;
        const char *in_words;
    } ALLOWED[] = {
        [ROUTE_ADMINS] = {0, "admin"},
        [ROUTE_USERS] = {1 << ROLE_USER, "user or admin"},
        [ROUTE_READERS] = {1 << ROLE_USER | 1 << ROLE_READER, "reader, user or admin"},
        [ROUTE_NODES] = {1 << ROLE_NODE, "node or admin"},
    };
    if (token->role == ROLE_ADMIN || route->access == ROUTE_ANYONE)
        return true;
    if (token->reaches_users_jobs)
        return is_for_users_jobs(route) ||
               error_set(error, ERROR_FORBIDDEN,
                         "this is a task's own token, which only reads, and acts on the jobs of %s; use a user's token",
                         token->user);
    if (token->job)
        return (route->admits_tasks && names_job_or_its_task(token->job, subject)) ||
               error_set(error, ERROR_FORBIDDEN,
                         "this is a task's own token, which only reads and enters the job %s; use a user's token",
                         token->job);
    if (!(ALLOWED[route->access].roles & 1U << token->role))
        return error_set(error, ERROR_FORBIDDEN, "%s %s needs a token with the role %s, and this one has the role %s",
                         route->method, route->pattern, ALLOWED[route->access].in_words, ROLE_NAMES[token->role]);
    return route->access != ROUTE_NODES || names_node(token->user, subject) ||
           error_set(error, ERROR_FORBIDDEN, "this token is for the node %s, not %s; use that node's own", token->user,
                     subject);
}

/* Trims what an editor or a secret store puts around it. */
static char *checked_admin_token(const char *text, const char *source, struct error *error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    g_autofree char *token = g_strdup(text + (g_str_has_prefix(text, byte_order_mark) ? strlen(byte_order_mark) : 0));
    g_strstrip(token);
    if (strlen(token) >= ADMIN_TOKEN_LEAST && !strpbrk(token, "\r\n"))
        return g_steal_pointer(&token);
    error_invalid(error, NULL, "%s must be one line of %d characters or more, such as `openssl rand -hex 24` prints",
                  source, ADMIN_TOKEN_LEAST);
    return NULL;
}

char *auth_admin_token(const char *given, const char *data_dir, struct error *error)
{
    if (given)
        return checked_admin_token(given, "BERTH_ADMIN_TOKEN", error);

    g_autofree char *path = g_build_filename(data_dir, ADMIN_TOKEN_FILE, NULL);
    g_autofree char *line = NULL;
    g_autoptr(GError) failure = NULL;
    if (!g_file_get_contents(path, &line, NULL, &failure) && failure->code == G_FILE_ERROR_NOENT) {
        g_clear_error(&failure);
        g_autofree char *token = secret_make();
        line = g_strconcat(token, "\n", NULL);
        if (g_file_set_contents_full(path, line, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600,
                                     &failure))
            log_info("made an admin token in %s", path);
    }
    if (!failure)
        return checked_admin_token(line, path, error);
    error_set(error, ERROR_SYSTEM, "cannot keep the admin token: %s", failure->message);
    return NULL;
}

bool auth_is_kept_in(const char *data_dir, const char *token)
{
    struct error ignored;
    g_autofree char *path = g_build_filename(data_dir, ADMIN_TOKEN_FILE, NULL), *line = NULL;
    g_autofree char *kept =
        g_file_get_contents(path, &line, NULL, NULL) ? checked_admin_token(line, path, &ignored) : NULL;
    return g_strcmp0(kept, token) == 0;
}
