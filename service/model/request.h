/* What a task asks of a node: resources and constraints. Equal requests are one shared, immutable object. */
#pragma once

#include "service/model/model.h"

#define LABEL_DEDICATED "dedicated"

enum constraint_rule { CONSTRAINT_IN, CONSTRAINT_NOT_IN, CONSTRAINT_LIMIT };

struct constraint {
    const char *label;
    enum constraint_rule rule;
    const char **values; /* ends with NULL; unused by a limit */
    int64_t limit;
};

struct request {
    struct resources resources;
    resource_set asked;
    struct constraint *constraints;
    uint32_t constraint_count;
    bool has_limit;

    struct shape *shape; /* the scheduler's */
    uint32_t references;
    int mix_slot; /* -1 outside the mix */
    GString *encoded;
};

/* Copies what it is given. Each call is matched by one request_release(). */
struct request *request_intern(struct model *model, const struct resources *resources,
                               const struct constraint *constraints, size_t constraint_count);
/* The same from `encoded`; NULL if that is damaged. */
struct request *request_decode(struct model *model, struct bytes encoded);
struct request *request_retain(struct request *request);
void request_release(struct model *model, struct request *request);
