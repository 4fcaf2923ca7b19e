/* Gives names of resources their places in `struct resources`, without changing the model until a request is known to
 * be good. Only nodes and queues take places, so no job can use them up: see unoffered.c. */
#pragma once

#include "base/error.h"
#include "service/model/model.h"

/* Start with `struct kinds_draft draft = kinds_draft(model)`. It owns no memory. */
struct kinds_draft {
    struct resource_kinds kinds;
    resource_set added;
};

/* The kind of a name, or -1 if it has no place. */
int kinds_find(const struct resource_kinds *kinds, const char *name);

struct kinds_draft kinds_draft(const struct model *model);
/* The kind of a name that the caller has validated; -1, with ERROR_INVALID, when every place is taken. */
int kinds_draft_resolve(struct kinds_draft *draft, const char *name, struct error *error);
/* Call it before amounts read with the draft enter the model. */
void kinds_adopt(struct model *model, const struct kinds_draft *draft);
