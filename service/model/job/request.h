/* What a task asks of a node: resources and constraints. Equal requests are one shared, immutable object. */
#pragma once

#include <string.h>

#include "service/model/core/state.h"
#include "service/model/node/labels.h"

#define LABEL_DEDICATED "dedicated"

/* These numbers are stored. */
enum constraint_rule { CONSTRAINT_IN, CONSTRAINT_NOT_IN, CONSTRAINT_LIMIT, CONSTRAINT_SAME, CONSTRAINT_NEAR };

/* The most `same` and `near` constraints of one request, together. */
enum { TOPOLOGY_LEVELS_MAX = 4 };

/* A job may ask for a resource that no node offers and no queue names: one whose node has yet to join, or a misspelt
 * one. That has no kind (core/kinds.h), so it is kept as a constraint that no node meets: the `label` is
 * the resource's name, the rule is `in` with no values, and the `limit` is the amount. These follow all the others. */
struct constraint {
    const char *label;
    enum constraint_rule rule;
    const char **values; /* ends with NULL; only `in` and `not_in` have any */
    int64_t limit;
};

static inline bool constraint_is_unoffered(const struct constraint *constraint)
{
    return constraint->rule == CONSTRAINT_IN && !constraint->values[0] && constraint->limit > 0;
}

static inline bool constraint_is_topology(const struct constraint *constraint)
{
    return constraint->rule == CONSTRAINT_SAME || constraint->rule == CONSTRAINT_NEAR;
}

static inline bool constraint_is_capability(const struct constraint *constraint)
{
    return strcmp(constraint->label, LABEL_CAPABILITY) == 0;
}

struct request {
    struct resources resources;
    resource_set asked;
    struct constraint *constraints;
    uint32_t constraint_count, unoffered_count /* among those */;
    bool has_limit, has_same, has_topology /* `same` or `near` */, needs_capability, needs_images;

    struct candidate_cache *candidate_cache; /* the scheduler's */
    uint32_t references;
    int histogram_slot; /* -1 outside the request histogram */
    GString *encoded;
};

/* Whether the place of one task depends on where the job's others are. */
static inline bool request_relates_tasks(const struct request *request)
{
    return request->has_limit || request->has_topology;
}

static inline const struct constraint *request_unoffered(const struct request *request, uint32_t index)
{
    return &request->constraints[request->constraint_count - request->unoffered_count + index];
}

/* Copies what it is given. Each call is matched by one request_release(). */
struct request *request_intern(struct model *model, const struct resources *resources,
                               const struct constraint *constraints, size_t constraint_count);
/* The same from `encoded`; NULL if that is damaged. */
struct request *request_decode(struct model *model, struct bytes encoded);
struct request *request_retain(struct request *request);
void request_release(struct model *model, struct request *request);

/* Whether the labels lack a capability that the request needs. */
bool request_lacks_capability(const struct request *request, const struct labels *labels);

/* Adds what so many tasks ask for to a total. `tasks` may be negative. */
static inline void request_add_to(struct resources *total, const struct request *request, int64_t tasks)
{
    BITS_EACH(kind, request->asked)
        total->amount[kind] += request->resources.amount[kind] * tasks;
}
