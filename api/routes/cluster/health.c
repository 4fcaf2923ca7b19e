/* What probes and Prometheus ask. These answer at once, from memory, and need no token. */
#include "api/metrics/metrics.h"
#include "api/request/request.h"
#include "api/routes/tables.h"
#include "service/replica/replica.h"

static void serve_health(struct flight *flight)
{
    static const char well[] = "{\"status\":\"ok\"}\n";
    flight_send_json(flight, 200, (struct bytes){well, sizeof well - 1});
}

static void serve_readiness(struct flight *flight)
{
    struct error why;
    if (replica_ready(flight->api->replica, &why))
        serve_health(flight);
    else
        flight_fail(flight, &why);
}

static void serve_metrics(struct flight *flight)
{
    g_autoptr(GString) text = g_string_new(NULL);
    metrics_write(flight->api, text);
    flight_send_answer(flight,
                       &(struct exchange_answer){200, "text/plain; version=0.0.4; charset=utf-8", bytes_of(text)});
}

const struct route health_routes[] = {
    {"GET", "/healthz", ROUTE_ANYONE, .serve = serve_health},
    {"GET", "/readyz", ROUTE_ANYONE, .serve = serve_readiness},
    {"GET", "/metrics", ROUTE_ANYONE, .serve = serve_metrics},
    {0},
};
