/* The kinds of resource that the cluster knows: the four built in, and custom ones such as `license`.
 *
 * An amount is stored by its kind, which is its index in `struct resources`, and there are only RESOURCE_KINDS_MAX
 * of those. A name gets a kind when a node offers it or a queue names it. A job never makes one, so no user can use
 * them up (lifecycle/unoffered.h). New names go into a draft first, so that a request that turns out to be bad
 * changes nothing. */
#pragma once

#include "base/error.h"
#include "service/model/core/record_type.h"

/* Start with `struct kinds_draft draft = kinds_draft(model)`. It owns no memory. */
struct kinds_draft {
    struct resource_kinds kinds;
    resource_set added;
};

/* The kind of a name, or -1 if it has none. */
int kinds_find(const struct resource_kinds *kinds, const char *name);

struct kinds_draft kinds_draft(const struct model *model);
/* The kind of a name that the caller has validated; -1, with ERROR_INVALID, when every kind is taken. */
int kinds_draft_resolve(struct kinds_draft *draft, const char *name, struct error *error);
/* Call it before amounts read with the draft enter the model. */
void kinds_adopt(struct model *model, const struct kinds_draft *draft);

/* ---- Only for the model */

/* The custom kinds that have a name. */
resource_set kinds_custom(const struct model *model);
/* Call it when a node or a queue may have begun or ceased to name a kind. The leader then checks the jobs' requests. */
void kinds_request_review(struct model *model);

extern const struct record_type KINDS_RECORD;
