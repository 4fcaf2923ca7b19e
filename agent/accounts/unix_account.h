/* Asks the system's name service for an account. The answer may have to come from a directory server, so a lookup can
 * take any time, and its failure says nothing of whether the account exists. Safe in any thread. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct unix_account {
    char *name, *home;
    bool is_own; /* the agent's, so there is nothing to change */
    uid_t uid;
    gid_t gid;
    GArray *groups; /* of gid_t */
};

/* Fails with ERROR_NOT_FOUND if there is no such account, and with ERROR_SYSTEM if the name service cannot tell. */
struct unix_account *unix_account_look_up(const char *name, struct error *error);
/* In a container the agent's uid may have no entry, and is then its name. */
struct unix_account *unix_account_look_up_own(void);
void unix_account_free(struct unix_account *account);
