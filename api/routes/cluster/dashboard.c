/* The dashboard's files. They hold no data, so they need no token; the page reads the API like any other client. */
#include <string.h>

#include "api/embedded.h"
#include "api/request/request.h"

/* Only our own files may run or style the page, it may call only this server, and no string may become markup. */
static const char POLICY[] = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
                             "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
                             "require-trusted-types-for 'script'; trusted-types 'none'";

static const struct exchange_header HEADERS[] = {
    {"Content-Security-Policy", POLICY},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-cache"},
    {0},
};

static const char *content_type_of(const char *path)
{
    static const struct {
        const char *suffix, *type;
    } types[] = {
        {".js", "text/javascript; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".html", "text/html; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(types); index++)
        if (g_str_has_suffix(path, types[index].suffix))
            return types[index].type;
    return "application/octet-stream";
}

static void send_file(struct api_request *request, const char *path)
{
    for (const struct embedded_file *file = dashboard_files; file->path; file++) {
        if (strcmp(file->path, path) == 0) {
            api_request_send_answer(
                request, &(struct exchange_answer){200, content_type_of(path), file->content, .more_headers = HEADERS});
            return;
        }
    }
    struct error error;
    error_set(&error, ERROR_NOT_FOUND, "the dashboard has no such file; it starts at /");
    api_request_fail(request, &error);
}

static void serve_page(struct api_request *request)
{
    send_file(request, "index.html");
}

static void serve_file(struct api_request *request)
{
    const char *const *parts = request->uri.parameters;
    g_autofree char *path = g_strjoin("/", parts[0], parts[1], NULL);
    send_file(request, path);
}

const struct route dashboard_routes[] = {
    {"GET", "/", ROUTE_ANYONE, .serve = serve_page},
    {"GET", "/dashboard/{file}", ROUTE_ANYONE, .serve = serve_file},
    {"GET", "/dashboard/{folder}/{file}", ROUTE_ANYONE, .serve = serve_file},
    {0},
};
