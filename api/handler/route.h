/* The routes, as data. Before a handler runs, the server has answered 401, 403, 404, 405 and 413, 400 for a body that
 * is not JSON, and 422 for a query parameter that is unknown or repeated. */
#pragma once

#include "api/handler/call.h"

struct api_request;

/* Who may call a route, beside admins. */
enum route_access {
    ROUTE_ADMINS,
    ROUTE_USERS,   /* the handler checks ownership, with call_acts_for() */
    ROUTE_READERS, /* and users */
    ROUTE_NODES,   /* a node token whose user matches the first parameter */
    ROUTE_ANYONE,  /* without a token */
};

/* A table of routes ends with a zeroed one.
 * A GET only reads, and runs on the replica that it reached. So does a request with `dry_run=true`, where a route knows
 * that. Any other writes, and runs on the leader. */
struct route {
    const char *method;
    const char *pattern; /* "/v1/jobs/{id}/tasks" */
    enum route_access access;
    bool (*handle)(struct call *call);
    const char *query; /* the parameters that it knows: "state label* limit after", where * may repeat; or NULL */

    /* For the few routes that do not simply answer with what `handle` leaves: takes the request over
     * (api/request/request.h). */
    void (*serve)(struct api_request *request);
    bool has_raw_body;
    bool
        admits_tasks; /* a task's own token may call it, if the first parameter is its job or one of that job's tasks */
    bool is_costly;   /* a GET whose work grows with the cluster, so that it takes turns (api/request/pacer.h) */
};
