/* The routes of hooks. Only admins see more of one than its name, and nobody sees its secret. */
#include <string.h>

#include "api/fields/address.h"
#include "api/fields/hook_url.h"
#include "api/handler/query.h"
#include "api/handler/route.h"
#include "api/routes/bodies.h"
#include "base/json/write.h"
#include "base/text.h"
#include "service/model/job/notify.h"

enum { TEXT_BYTES_MAX = 4096, DOMAINS_MAX = 256 };

struct hook_form {
    struct hook_settings settings;
    bool has_secret;
};

/* Unlike json_read_text(), it never quotes the value. */
static bool read_secret(const struct json_field *field G_GNUC_UNUSED, const cJSON *value, void *place,
                        struct error *error)
{
    const char *text = *(const char **)place = cJSON_GetStringValue(value);
    return (text && *text && strlen(text) <= TEXT_BYTES_MAX) ||
           error_invalid(error, NULL, "expected a string of 1 to %d bytes", TEXT_BYTES_MAX);
}

#define SETTING(member) JSON_AT(struct hook_form, settings.member)

const struct json_field hook_fields[] = {
    {"url", read_secret, SETTING(url), .required = true},
    {"secret", read_secret, SETTING(secret)},
    {"has_secret", json_read_bool, JSON_AT(struct hook_form, has_secret)},
    {"ca_file", json_read_text, SETTING(ca_file), .least = 1, .most = TEXT_BYTES_MAX},
    {"from", json_read_text, SETTING(from)},
    {"domains", json_read_texts, SETTING(domains), .most = DOMAINS_MAX},
    {"default_domain", json_read_text, SETTING(default_domain)},
    {"name"},
    {"backlog"},
    {"oldest_at"},
    {"delivered"},
    {"dropped"},
    {"last_delivery_at"},
    {"last_failure"},
    {NULL},
};

static cJSON *last_failure_json(const struct hook_history *history)
{
    if (!history->failure)
        return json_null();
    cJSON *object = json_object();
    json_put(object, "at", json_time(history->failed_at_ms));
    json_put(object, "message", json_text(history->failure));
    return object;
}

static cJSON *hook_json(const struct call *call, const struct hook *hook)
{
    cJSON *object = json_object();
    json_put(object, "name", json_text(hook->name));
    if (!call->caller.is_admin)
        return object;
    json_put(object, "url", json_text(hook->settings.url));
    json_put(object, "has_secret", json_bool(hook->settings.secret != NULL));
    json_put(object, "ca_file", json_text(hook->settings.ca_file));
    json_put(object, "from", json_text(hook->settings.from));
    json_put(object, "domains", json_texts(hook->settings.domains));
    json_put(object, "default_domain", json_text(hook->settings.default_domain));
    json_put(object, "backlog", json_integer(hook->by_age.count));
    json_put(object, "oldest_at", json_time(notice_oldest_ms(hook)));
    json_put(object, "delivered", json_integer(hook->history.delivered));
    json_put(object, "dropped", json_integer(hook->history.dropped));
    json_put(object, "last_delivery_at", json_time(hook->history.delivered_at_ms));
    json_put(object, "last_failure", last_failure_json(&hook->history));
    return object;
}

static struct hook *lookup_hook(struct call *call)
{
    struct hook *hook = hook_find(call->model, call->parameters[0]);
    if (!hook)
        error_set(call->error, ERROR_NOT_FOUND, "there is no hook \"%.300s\"; `berth hooks` lists them",
                  call->parameters[0]);
    return hook;
}

static bool list_hooks(struct call *call)
{
    struct page page;
    if (!page_read(call, &page))
        return false;
    for (GTreeNode *entry = page_first_name(&page, call->model->hooks); entry; entry = g_tree_node_next(entry)) {
        const struct hook *hook = g_tree_node_value(entry);
        if (hook_is_deleted(hook))
            continue;
        if (page_is_full(&page))
            break;
        page_add(&page, hook_json(call, hook), hook->name);
    }
    return page_finish(&page);
}

static bool get_hook(struct call *call)
{
    const struct hook *hook = lookup_hook(call);
    call->answer = hook ? hook_json(call, hook) : NULL;
    return hook != NULL;
}

static bool check_post(const struct hook_settings *settings, const struct hook_url *url, struct error *error)
{
    bool has_domains = settings->domains && settings->domains[0];
    if (settings->from || has_domains || settings->default_domain)
        return error_invalid(error,
                             settings->from ? "from"
                             : has_domains  ? "domains"
                                            : "default_domain",
                             "this is only for a hook that sends mail; leave it out");
    if (url->has_user && !url->has_tls)
        return error_invalid(error, "url", "its password would be sent in the clear; use https://");
    return !settings->ca_file || url->has_tls || error_invalid(error, "ca_file", "http:// has no TLS; use https://");
}

static bool check_mail(const struct hook_settings *settings, const struct hook_url *url, struct error *error)
{
    if (settings->secret && (!url->has_user || url->has_password))
        return error_invalid(error, "secret",
                             "for mail this is a password, so the URL must name a user and no other password, as in "
                             "smtps://USER@HOST");
    if (settings->from && !address_is_plain(settings->from))
        return error_invalid(error, "from", "give one plain address, such as berth@example.org");
    for (size_t index = 0; settings->domains && settings->domains[index]; index++) {
        if (!address_is_domain(settings->domains[index])) {
            error_invalid(error, NULL, "give a domain, such as example.org; there are no patterns");
            return error_within(error, "domains[%zu]", index);
        }
    }
    return !settings->default_domain || address_allows_domain(settings, settings->default_domain) ||
           error_invalid(error, "default_domain", "it must be among the \"domains\"");
}

static bool check_settings(const struct hook_settings *settings, struct error *error)
{
    struct hook_url url;
    if (!hook_url_parse(settings->url, &url, error))
        return error_within(error, "url");
    if (settings->ca_file && settings->ca_file[0] != '/')
        return error_invalid(error, "ca_file", "give a path on the servers that starts with \"/\"");
    return url.is_mail ? check_mail(settings, &url, error) : check_post(settings, &url, error);
}

/* What GET gave can be PUT, and then keeps the secret that it did not show. */
static bool keep_secret(struct hook_form *form, const struct hook *old, struct error *error)
{
    if (!form->has_secret || form->settings.secret)
        return true;
    form->settings.secret = old ? old->settings.secret : NULL;
    return form->settings.secret || error_invalid(error, "has_secret", "there is no secret to keep; give \"secret\"");
}

static bool put_hook(struct call *call)
{
    const char *name = call->parameters[0];
    if (!text_is_name(name, TEXT_NAME_MARKS))
        return error_invalid(call->error, "name", "a hook's name is 1 to %d letters, digits and _ . @ -",
                             TEXT_NAME_MAX);
    const struct hook *old = hook_find(call->model, name);
    if (!old && g_tree_nnodes(call->model->hooks) >= HOOKS_MAX)
        return error_set(call->error, ERROR_CONFLICT, "a cluster has at most %d hooks; delete one first", HOOKS_MAX);
    struct hook_form form = {0};
    bool is_read = json_read_fields(call->body, hook_fields, &form, call->error);
    G_GNUC_UNUSED g_autofree const char **domains = form.settings.domains;
    if (!is_read || !keep_secret(&form, old, call->error) || !check_settings(&form.settings, call->error))
        return false;
    call->status = old ? 200 : 201;
    call->answer = hook_json(call, hook_put(call->model, name, &form.settings));
    return true;
}

static bool delete_hook(struct call *call)
{
    struct hook *hook = lookup_hook(call);
    if (!hook || !query_refuse_body(call))
        return false;
    call->answer = hook_json(call, hook);
    hook_delete(call->model, hook);
    return true;
}

static bool test_hook(struct call *call)
{
    static const struct json_field fields[] = {{"to", json_read_text, .least = 1, .most = TEXT_NAME_MAX}, {NULL}};
    const char *to = NULL;
    struct hook *hook = lookup_hook(call);
    if (!hook || !json_read_fields(call->body, fields, &to, call->error) ||
        !address_check_for_hook(hook, call->caller.user, to, call->error))
        return false;
    notify_test(call->model, hook, call->caller.user, to);
    call->status = 202;
    call->answer = hook_json(call, hook);
    return true;
}

const struct route hook_routes[] = {
    {"GET", "/v1/hooks", ROUTE_READERS, list_hooks, "limit after"},
    {"GET", "/v1/hooks/{name}", ROUTE_READERS, get_hook},
    {"PUT", "/v1/hooks/{name}", ROUTE_ADMINS, put_hook},
    {"DELETE", "/v1/hooks/{name}", ROUTE_ADMINS, delete_hook},
    {"POST", "/v1/hooks/{name}/test", ROUTE_ADMINS, test_hook},
    {NULL},
};
