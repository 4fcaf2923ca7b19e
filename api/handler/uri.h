/* A request's path and query, split and decoded, and the route that they name. */
#pragma once

#include "api/handler/route.h"

enum { TARGET_SEGMENTS_MAX = 6 };

/* Zeroed, it holds nothing. */
struct target {
    const char *segments[TARGET_SEGMENTS_MAX];
    unsigned segment_count; /* may be more than `segments` holds */
    const struct query_item *query;
    const char *parameters[CALL_PARAMETERS_MAX]; /* set by target_route() */
    void *memory;
};

/* Refuses a bad escape, %00, and what is not UTF-8. Release the target either way. */
bool target_parse(struct target *target, const char *text, struct error *error);
void target_release(struct target *target);

/* The route among `tables` for this method and path; else a 404 or a 405. */
const struct route *target_route(struct target *target, const char *method, const struct route *const *tables,
                                 struct error *error);
/* The methods that the path has, as in an Allow header. Free it. */
char *target_methods(struct target *target, const struct route *const *tables);
/* Refuses a query parameter that the route does not know, or does not take twice. */
bool target_check_query(const struct target *target, const struct route *route, struct error *error);
