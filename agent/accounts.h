/* Which account runs a user's task. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

struct account {
    char *name, *home;
    bool is_own; /* the agent's, so there is nothing to change */
    uid_t uid;
    gid_t gid;
    GArray *groups; /* of gid_t */
    int64_t found_at_ms;
};

struct accounts;

/* Every task gets `run_as`, if that is given; else the agent's own account, unless the agent is root and not in
 * development. Root gives each task the account that is named like its user, and never a system account. */
struct accounts *accounts_new(const char *run_as, bool is_development, struct error *error);
void accounts_free(struct accounts *accounts);

/* It lives until the next call. */
const struct account *accounts_choose(struct accounts *accounts, const char *user, struct error *error);
/* The one account of every task, or NULL if each user has their own. */
const struct account *accounts_common(const struct accounts *accounts);
