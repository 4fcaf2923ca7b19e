#include "api/route.h"

const struct route *const route_tables[] = {
    NULL,
};
