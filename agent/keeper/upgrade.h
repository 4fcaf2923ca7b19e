/* How a keeper without tasks becomes a newer one. It executes the new program in its own process, and so keeps its
 * place in whatever started it: its unit, its cgroup, its settings and its log. */
#pragma once

#include "base/error.h"

/* What the keeper changes about its process, and the next one must find as this one did. */
struct upgrade_origin {
    char *directory; /* the arguments may hold paths relative to it */
};

struct upgrade_origin upgrade_origin_note(void);
void upgrade_origin_release(struct upgrade_origin *origin);

/* Runs `program` with this process's arguments. Returns only if it cannot, with the process put back to `origin`. */
bool upgrade_execute(const struct upgrade_origin *origin, const char *program, struct error *error);
