/* Gives names of resources their places in `struct resources`, without changing the model until a request is known to
 * be good. A place that no node, queue or stored job uses any more is given to the next new name. */
#pragma once

#include "base/error.h"
#include "service/model/model.h"

/* Start with `struct kinds_draft draft = kinds_draft(model)`. It owns no memory. */
struct kinds_draft {
    const struct model *model;
    struct resource_kinds kinds;
    resource_set named, added;
};

struct kinds_draft kinds_draft(const struct model *model);
/* The kind of a name that the caller has validated; -1, with ERROR_INVALID, when every place is taken. */
int kinds_draft_resolve(struct kinds_draft *draft, const char *name, struct error *error);
/* Call it before amounts read with the draft enter the model. */
void kinds_adopt(struct model *model, const struct kinds_draft *draft);
