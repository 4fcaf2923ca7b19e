/* Every route of the API.
 *
 * To add a route, write its handler (api/handler/call.h), add its row to the table at the end of that file, and
 * describe it in api/openapi.json. The table of a new file is also named once in tables.c. */
#pragma once

#include "api/handler/route.h"

/* Every file's table, then NULL. */
extern const struct route *const route_tables[];
