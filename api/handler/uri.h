/* A request's URI: its path and query, split and decoded, and the route that they name. */
#pragma once

#include "api/handler/route.h"

enum { URI_SEGMENTS_MAX = 6 };

/* Zeroed, it holds nothing. */
struct uri {
    const char *segments[URI_SEGMENTS_MAX];
    unsigned segment_count; /* may be more than `segments` holds */
    const struct query_item *query;
    const char *parameters[CALL_PARAMETERS_MAX]; /* set by uri_route() */
    void *memory;
};

/* Refuses a bad escape, %00, and what is not UTF-8. Release the URI either way. */
bool uri_parse(struct uri *uri, const char *text, struct error *error);
void uri_release(struct uri *uri);

/* The route among `tables` for this method and path; else a 404 or a 405. */
const struct route *uri_route(struct uri *uri, const char *method, const struct route *const *tables,
                              struct error *error);
/* The methods that the path has, as in an Allow header. Free it. */
char *uri_methods(struct uri *uri, const struct route *const *tables);
/* Refuses a query parameter that the route does not know, or does not take twice. */
bool uri_check_query(const struct uri *uri, const struct route *route, struct error *error);
