/* What probes and Prometheus ask. These answer at once, from memory, and need no token. */
#include "api/metrics/table.h"
#include "api/request/request.h"
#include "service/replica/replica.h"

static void serve_health(struct api_request *request)
{
    static const char well[] = "{\"status\":\"ok\"}\n";
    api_request_send_json(request, 200, (struct bytes){well, sizeof well - 1});
}

static void serve_readiness(struct api_request *request)
{
    struct error why;
    if (replica_ready(request->api->replica, &why))
        serve_health(request);
    else
        api_request_fail(request, &why);
}

static void serve_metrics(struct api_request *request)
{
    g_autoptr(GString) text = g_string_new(NULL);
    metrics_write(request->api, text);
    api_request_send_answer(request,
                            &(struct exchange_answer){200, "text/plain; version=0.0.4; charset=utf-8", bytes_of(text)});
}

const struct route health_routes[] = {
    {"GET", "/healthz", ROUTE_ANYONE, .serve = serve_health},
    {"GET", "/readyz", ROUTE_ANYONE, .serve = serve_readiness},
    {"GET", "/metrics", ROUTE_ANYONE, .serve = serve_metrics},
    {0},
};
