/* The description of this interface. It is edited with the routes, and tests/integration/api/openapi.c holds it
 * against them. */
#include "api/embedded.h"
#include "api/flight.h"
#include "api/routes/tables.h"

static void serve_description(struct flight *flight)
{
    flight_send_json(flight, 200, openapi_files[0].content);
}

const struct route openapi_routes[] = {
    {"GET", "/openapi.json", ROUTE_ANYONE, .serve = serve_description},
    {0},
};
