/* Tokens. The replica that a request reaches makes the secret, and only its hash goes on to the leader and the store.
 */
#include "api/handler/query.h"
#include "api/request/request.h"
#include "api/routes/bodies.h"
#include "base/clock.h"
#include "base/json/read.h"
#include "base/json/write.h"
#include "base/text.h"
#include "base/units.h"
#include "service/model/queue/queue.h"

#include <sodium.h>
#include <string.h>

enum { ID_RANDOM_BYTES = 8 };

struct secret {
    char *token;
    unsigned char hash[TOKEN_HASH_SIZE];
};

struct token_request {
    struct token token;
    int64_t expires_in_ms; /* 0 for never */
};

const struct json_field token_fields[] = {
    {"user", json_read_text, JSON_AT(struct token_request, token.user), .required = true},
    {"role", json_read_choice, JSON_AT(struct token_request, token.role), .detail = ROLE_NAMES},
    {"queue", json_read_text, JSON_AT(struct token_request, token.queue)},
    {"expires_in", json_read_duration, JSON_AT(struct token_request, expires_in_ms), .least = 1,
     .most = UNITS_DURATION_MAX_MS},
    {0},
};

static cJSON *view(const struct token *token)
{
    cJSON *json = json_object();
    json_put(json, "id", json_text(token->id));
    json_put(json, "user", json_text(token->user));
    json_put(json, "role", json_text(ROLE_NAMES[token->role]));
    json_put(json, "queue", json_text(token->queue));
    json_put(json, "created_at", json_time(token->created_at_ms));
    json_put(json, "expires_at", json_time(token->expires_at_ms));
    json_put(json, "expired", json_bool(token_has_expired(token, clock_wall_ms())));
    json_put(json, "suspended", json_bool(token->is_suspended));
    return json;
}

static bool check_user(const struct token *token, struct error *error)
{
    bool is_pattern = token->role == ROLE_NODE && g_str_has_suffix(token->user, "*");
    g_autofree char *name = g_strndup(token->user, strlen(token->user) - is_pattern);
    return text_is_name(name, TEXT_NAME_MARKS) || (is_pattern && !*name) ||
           error_invalid(error, "user", "a user's name is 1 to %d letters, digits and _ . @ -; a node's may end in *",
                         TEXT_NAME_MAX);
}

/* Also puts the path in its plain form. */
static bool check_queue(const struct model *model, struct token *token, struct error *error)
{
    if (!token->queue)
        return true;
    if (token->role != ROLE_USER && token->role != ROLE_ADMIN)
        return error_invalid(error, "queue", "a %s token submits no jobs; leave out its queue",
                             ROLE_NAMES[token->role]);
    const struct queue *queue = queue_find(model, token->queue);
    if (!queue)
        return error_invalid(error, "queue", "there is no queue '%s'; create it first", token->queue);
    if (!queue_is_leaf(queue))
        return error_invalid(error, "queue", "'%s' has children, so it takes no jobs; name one of them", queue->path);
    token->queue = queue->path;
    return true;
}

static bool create_token(struct call *call)
{
    unsigned char random[ID_RANDOM_BYTES];
    char id[2 * sizeof random + 1];
    randombytes_buf(random, sizeof random);
    struct token_request request = {{.id = sodium_bin2hex(id, sizeof id, random, sizeof random), .role = ROLE_USER}};
    struct token *token = &request.token;
    if (!json_read_fields(call->body, token_fields, &request, call->error) || !check_user(token, call->error) ||
        !check_queue(call->model, token, call->error))
        return false;
    if (call->supplement.length != TOKEN_HASH_SIZE)
        return error_set(call->error, ERROR_SYSTEM, "the new token's hash did not reach the leader");
    memcpy(token->hash, call->supplement.data, TOKEN_HASH_SIZE);
    token->expires_at_ms = request.expires_in_ms ? call->now_ms + request.expires_in_ms : 0;
    call->status = 201;
    call->answer = view(token_add(call->model, token));
    return true;
}

/* The answer is an object, and the secret is plain letters and digits. */
static void send_with_secret(struct api_request *request)
{
    const struct secret *secret = request->state;
    g_autofree char *field = g_strdup_printf("\"token\":\"%s\",", secret->token);
    g_string_insert(request->answer, 1, field);
    api_request_send(request);
}

static void free_secret(void *secret)
{
    g_free(((struct secret *)secret)->token);
    g_free(secret);
}

static void serve_creation(struct api_request *request)
{
    struct secret *secret = request->state = g_new(struct secret, 1);
    request->free_state = free_secret;
    secret->token = secret_make();
    secret_hash((struct bytes){secret->token, strlen(secret->token)}, secret->hash);
    request->call.supplement = (struct bytes){(const char *)secret->hash, sizeof secret->hash};
    api_request_write(request, send_with_secret);
}

static bool list_tokens(struct call *call)
{
    struct page page;
    if (!page_read(call, &page))
        return false;
    for (GTreeNode *entry = page_first_name(&page, call->model->tokens); entry && !page_is_full(&page);
         entry = g_tree_node_next(entry)) {
        const struct token *token = g_tree_node_value(entry);
        if (!token->job)
            page_add(&page, view(token), token->id);
    }
    return page_finish(&page);
}

static bool refuse_id(struct call *call)
{
    return error_set(call->error, ERROR_NOT_FOUND, "no token has that id; GET /v1/tokens lists them");
}

static bool resume_token(struct call *call)
{
    if (!query_refuse_body(call))
        return false;
    const struct token *token = token_resume(call->model, call->parameters[0]);
    if (!token)
        return refuse_id(call);
    call->answer = view(token);
    return true;
}

static bool delete_token(struct call *call)
{
    const struct token *token = g_tree_lookup(call->model->tokens, call->parameters[0]);
    if (!token)
        return refuse_id(call);
    call->answer = view(token);
    return token_delete(call->model, call->parameters[0]);
}

const struct route token_routes[] = {
    {"POST", "/v1/tokens", ROUTE_ADMINS, create_token, .serve = serve_creation},
    {"GET", "/v1/tokens", ROUTE_ADMINS, list_tokens, "limit after"},
    {"DELETE", "/v1/tokens/{id}", ROUTE_ADMINS, delete_token},
    {"POST", "/v1/tokens/{id}/resume", ROUTE_ADMINS, resume_token},
    {0},
};
