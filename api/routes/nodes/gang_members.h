/* Where a gang's members are, for the orders of one node. It takes a walk of the gang, so an answer does it once. */
#pragma once

#include <cJSON.h>

#include "service/model/task/task.h"

struct gang_members {
    const struct attempt *master;
    cJSON *addresses; /* an array, by index */
    char *variable;   /* the value of BERTH_GANG_HOSTS, or NULL where each order repeating it would be too much */
};

/* For a live attempt of a gang, and the others on its node. */
struct gang_members *gang_members_find(const struct attempt *attempt);
/* Fits GDestroyNotify. */
void gang_members_free(void *pointer);

/* Where the other members reach it. */
const char *gang_member_address(const struct attempt *attempt);
