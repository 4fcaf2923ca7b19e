#include "api/handler/uri.h"

#include "base/text.h"

#include <string.h>

/* Decodes in place. */
static bool decode(char *text, bool in_query, struct error *error)
{
    char *out = text;
    for (const char *in = text; *in; in++, out++) {
        if (*in != '%') {
            *out = (char)(in_query && *in == '+' ? ' ' : *in);
            continue;
        }
        if (!g_ascii_isxdigit(in[1]) || !g_ascii_isxdigit(in[2]))
            return error_set(error, ERROR_MALFORMED, "the URL has a %% without two hex digits; write a %% as %%25");
        *out = (char)(g_ascii_xdigit_value(in[1]) << 4 | g_ascii_xdigit_value(in[2]));
        in += 2;
    }
    *out = '\0';
    return g_utf8_validate_len(text, out - text, NULL) ||
           error_set(error, ERROR_MALFORMED, "the URL must decode to UTF-8, without %%00");
}

/* One slash at the end is ignored. */
static bool parse_path(struct uri *uri, char *path, struct error *error)
{
    if (*path++ != '/')
        return error_set(error, ERROR_MALFORMED, "the path must start with /");
    while (path && *path) {
        char *segment = strsep(&path, "/");
        if (!decode(segment, false, error))
            return false;
        if (uri->segment_count < URI_SEGMENTS_MAX)
            uri->segments[uri->segment_count] = segment;
        uri->segment_count++;
    }
    return true;
}

static bool parse_query(struct query_item *items, char *query, struct error *error)
{
    while (query) {
        char *value = strsep(&query, "&");
        if (!*value)
            continue;
        char *name = strsep(&value, "=");
        if (!decode(name, true, error) || (value && !decode(value, true, error)))
            return false;
        *items++ = (struct query_item){name, value ? value : ""};
    }
    *items = (struct query_item){0};
    return true;
}

bool uri_parse(struct uri *uri, const char *text, struct error *error)
{
    size_t most_items = 1;
    for (const char *mark = strchr(text, '?'); mark; mark = strchr(mark + 1, '&'))
        most_items++;
    struct query_item *items = g_malloc(most_items * sizeof *items + strlen(text) + 1);
    *uri = (struct uri){.query = items, .memory = items};

    char *query = memcpy(items + most_items, text, strlen(text) + 1);
    char *path = strsep(&query, "?");
    return parse_path(uri, path, error) && parse_query(items, query, error);
}

void uri_release(struct uri *uri)
{
    g_clear_pointer(&uri->memory, g_free);
}

static bool matches(struct uri *uri, const char *pattern)
{
    unsigned parameters = 0;
    if (uri->segment_count > URI_SEGMENTS_MAX)
        return false;
    for (unsigned i = 0; i < uri->segment_count; i++) {
        const char *segment = uri->segments[i];
        if (*pattern++ != '/' || !*segment)
            return false;
        if (*pattern == '{') {
            uri->parameters[parameters++] = segment;
            pattern = strchrnul(pattern, '/');
            continue;
        }
        for (; *segment; segment++, pattern++)
            if (*segment != *pattern || *segment == '/')
                return false;
    }
    return *pattern == '\0' || (uri->segment_count == 0 && strcmp(pattern, "/") == 0);
}

char *uri_methods(struct uri *uri, const struct route *const *tables)
{
    GString *methods = g_string_new(NULL);
    for (; *tables; tables++)
        for (const struct route *route = *tables; route->method; route++)
            if (matches(uri, route->pattern))
                g_string_append_printf(methods, "%s%s", methods->len ? ", " : "", route->method);
    return g_string_free(methods, FALSE);
}

const struct route *uri_route(struct uri *uri, const char *method, const struct route *const *tables,
                              struct error *error)
{
    for (const struct route *const *table = tables; *table; table++)
        for (const struct route *route = *table; route->method; route++)
            if (strcmp(route->method, method) == 0 && matches(uri, route->pattern))
                return route;

    g_autofree char *methods = uri_methods(uri, tables);
    if (*methods)
        error_set(error, ERROR_METHOD, "this path does not take %s; use %s", method, methods);
    else
        error_set(error, ERROR_NOT_FOUND, "there is no such route; the API's paths are like /v1/jobs and /v1/nodes");
    return NULL;
}

static bool refuse_unknown(const char *name, const struct route *route, struct error *error)
{
    if (!route->query)
        return error_invalid(error, name, "%s %s takes no query parameters; leave out '%s'", route->method,
                             route->pattern, name);
    g_auto(GStrv) known = g_strsplit(route->query, " ", -1);
    for (char **each = known; *each; each++)
        *strchrnul(*each, '*') = '\0';
    return error_invalid(error, name, "unknown query parameter '%s'; did you mean '%s'?", name,
                         text_nearest(name, (const char *const *)known));
}

/* Where the name ends in a route's list of query parameters, or NULL. */
static const char *find_known(const char *list, const char *name)
{
    for (; list && *list; list += strspn(list, "* ")) {
        size_t length = strcspn(list, "* ");
        list += length;
        if (strlen(name) == length && strncmp(list - length, name, length) == 0)
            return list;
    }
    return NULL;
}

bool uri_check_query(const struct uri *uri, const struct route *route, struct error *error)
{
    for (const struct query_item *item = uri->query; item->name; item++) {
        const char *known = find_known(route->query, item->name);
        if (!known)
            return refuse_unknown(item->name, route, error);
        for (const struct query_item *earlier = uri->query; *known != '*' && earlier < item; earlier++)
            if (strcmp(earlier->name, item->name) == 0)
                return error_invalid(error, item->name, "'%s' is given twice; give it once", item->name);
    }
    return true;
}
