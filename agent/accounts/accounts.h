/* Which account runs a user's task.
 *
 * Looking one up may mean asking a directory server, which can hang. So each lookup has a thread of its own, and one
 * that hangs holds up only that user's tasks. The agent's loop calls accounts_prepare() until the answer is there, and
 * sleeps on accounts_fd() in between. Times are by the monotonic clock. */
#pragma once

#include "agent/accounts/unix_account.h"
#include "protocol/task_spec.h"

#include <stdint.h>

/* How long a lookup is waited for before it counts as failed. */
enum { ACCOUNTS_PATIENCE_MS = 30000 };

struct accounts;

/* Every task gets `run_as`, if that is given; else the agent's own account, unless the agent is root and not in
 * development. Root gives each task the account that is named like its user, and never a system account.
 *
 * A task under the agent's own account can read the agent's token and the secrets of other tasks. So an agent that has
 * come to that without `run_as`, and not in development, runs only the tasks of the user of its own name and of
 * `admin`. */
struct accounts *accounts_new(const char *run_as, bool is_development, struct error *error);
void accounts_free(struct accounts *accounts);

/* Readable when a lookup has ended; -1 if there are never any. */
int accounts_fd(const struct accounts *accounts);
/* Takes in the lookups that have ended or run out of time. A failure is remembered only until the next call. */
void accounts_collect(struct accounts *accounts, int64_t now_ms);
/* When a lookup next runs out of time, or INT64_MAX. */
int64_t accounts_due_ms(const struct accounts *accounts);

/* Whether accounts_choose() has an answer for the user. If not, a lookup is now under way. */
bool accounts_prepare(struct accounts *accounts, const char *user, int64_t now_ms);
/* For a user that is prepared. The account lives until the next accounts_collect(). Fails with ERROR_SYSTEM if the node
 * could not find out or does not take the user's tasks, and otherwise because the user has no account that may run
 * tasks. */
const struct unix_account *accounts_choose(const struct accounts *accounts, const char *user, struct error *error);
/* Completes a spec with the account of its user, who is prepared, or else with a refusal. */
void accounts_assign(const struct accounts *accounts, struct task_spec *spec);
/* The users whose tasks it runs, ending with NULL; empty for everyone. */
const char *const *accounts_only_users(const struct accounts *accounts);
/* The one account of every task, or NULL if each user has their own. */
const struct unix_account *accounts_common(const struct accounts *accounts);
