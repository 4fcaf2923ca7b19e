#include "agent/accounts/accounts.h"

#include "base/text.h"

#include <assert.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define DEFAULT_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

enum {
    FIRST_USER_UID = 1000,
    NOBODY_UID = 65534,
    /* A lookup may go to a directory server, so it is not repeated for each task of a sweep. */
    CACHE_MS = 10000,
    THREADS_MAX = 1024,
};

/* How the threads wake the agent's loop. It is counted by reference, as a thread that hangs may outlive the rest. */
struct lookup_notifier {
    int fd; /* an eventfd */
    atomic_int thread_count;
};

/* Counted by reference too. Until `is_done`, `account` and `error` are the thread's. */
struct account_lookup {
    struct lookup_notifier *notifier;
    char *user;
    struct unix_account *account;
    struct error error;
    atomic_bool is_done;
};

struct cached_lookup {
    struct account_lookup *lookup;
    enum { CACHED_PENDING, CACHED_ANSWERED, CACHED_TIMED_OUT } state;
    int64_t until_ms; /* the end of the wait while it is pending, and then of its life */
};

struct accounts {
    struct unix_account *common;
    const char *only_users[3];
    struct lookup_notifier *notifier; /* NULL with a common account */
    GHashTable *by_user;              /* of cached */
};

static void clear_notifier(void *pointer)
{
    const struct lookup_notifier *notifier = pointer;
    close(notifier->fd);
}

static struct lookup_notifier *notifier_new(struct error *error)
{
    int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (fd < 0) {
        error_system(error, "cannot prepare to look up accounts");
        return NULL;
    }
    struct lookup_notifier *notifier = g_atomic_rc_box_new0(struct lookup_notifier);
    notifier->fd = fd;
    return notifier;
}

static void clear_lookup(void *pointer)
{
    struct account_lookup *lookup = pointer;
    g_atomic_rc_box_release_full(lookup->notifier, clear_notifier);
    g_free(lookup->user);
    unix_account_free(lookup->account);
}

static void end_lookup(struct account_lookup *lookup)
{
    lookup->is_done = true;
    lookup->notifier->thread_count--;
    eventfd_write(lookup->notifier->fd, 1);
    g_atomic_rc_box_release_full(lookup, clear_lookup);
}

static void *look_up(void *pointer)
{
    struct account_lookup *lookup = pointer;
    lookup->account = unix_account_look_up(lookup->user, &lookup->error);
    end_lookup(lookup);
    return NULL;
}

static struct account_lookup *start_lookup(struct lookup_notifier *notifier, const char *user)
{
    struct account_lookup *lookup = g_atomic_rc_box_new0(struct account_lookup);
    lookup->notifier = g_atomic_rc_box_acquire(notifier);
    lookup->user = g_strdup(user);
    struct account_lookup *of_thread = g_atomic_rc_box_acquire(lookup);
    GThread *thread =
        ++notifier->thread_count <= THREADS_MAX ? g_thread_try_new("berth-lookup", look_up, of_thread, NULL) : NULL;
    if (thread) {
        g_thread_unref(thread);
    } else {
        error_set(&lookup->error, ERROR_SYSTEM, "the node has no thread left to look up the account \"%s\"", user);
        end_lookup(of_thread);
    }
    return lookup;
}

static void free_cached(void *pointer)
{
    struct cached_lookup *cached = pointer;
    g_atomic_rc_box_release_full(cached->lookup, clear_lookup);
    g_free(cached);
}

static struct unix_account *find_run_as(const char *name, struct error *error)
{
    struct error cause;
    struct unix_account *account = unix_account_look_up(name, &cause);
    if (account && (account->is_own || geteuid() == 0))
        return account;
    if (account)
        error_invalid(error, "run-as", "only root can run tasks as \"%s\": leave --run-as out, or start as root", name);
    else if (cause.kind == ERROR_NOT_FOUND)
        error_invalid(error, "run-as", "%s", cause.message);
    else
        *error = cause;
    unix_account_free(account);
    return NULL;
}

struct accounts *accounts_new(const char *run_as, bool is_development, struct error *error)
{
    struct accounts accounts = {0};
    if (run_as)
        accounts.common = find_run_as(run_as, error);
    else if (is_development || geteuid() != 0)
        accounts.common = unix_account_look_up_own();
    else
        accounts.notifier = notifier_new(error);
    if (!accounts.common && !accounts.notifier)
        return NULL;
    if (accounts.common && !run_as && !is_development) {
        accounts.only_users[0] = accounts.common->name;
        accounts.only_users[1] = g_str_equal(accounts.common->name, "admin") ? NULL : "admin";
    }
    accounts.by_user = g_hash_table_new_full(text_hash, g_str_equal, NULL, free_cached);
    return g_memdup2(&accounts, sizeof accounts);
}

void accounts_free(struct accounts *accounts)
{
    if (!accounts)
        return;
    unix_account_free(accounts->common);
    g_hash_table_unref(accounts->by_user);
    if (accounts->notifier)
        g_atomic_rc_box_release_full(accounts->notifier, clear_notifier);
    g_free(accounts);
}

int accounts_fd(const struct accounts *accounts)
{
    return accounts->notifier ? accounts->notifier->fd : -1;
}

/* Returns whether it is still of use. A lookup that has timed out is left to its thread, and the next task tries anew.
 */
static bool update(struct cached_lookup *cached, int64_t now_ms)
{
    if (cached->state != CACHED_PENDING)
        return now_ms < cached->until_ms;
    if (cached->lookup->is_done) {
        cached->state = CACHED_ANSWERED;
        cached->until_ms = cached->lookup->account ? now_ms + CACHE_MS : 0;
    } else if (cached->until_ms <= now_ms) {
        cached->state = CACHED_TIMED_OUT;
    }
    return true;
}

void accounts_collect(struct accounts *accounts, int64_t now_ms)
{
    eventfd_t ended_count;
    if (accounts->notifier)
        eventfd_read(accounts->notifier->fd, &ended_count);
    GHashTableIter each;
    g_hash_table_iter_init(&each, accounts->by_user);
    for (void *cached; g_hash_table_iter_next(&each, NULL, &cached);)
        if (!update(cached, now_ms))
            g_hash_table_iter_remove(&each);
}

int64_t accounts_due_ms(const struct accounts *accounts)
{
    int64_t due_ms = INT64_MAX;
    GHashTableIter each;
    g_hash_table_iter_init(&each, accounts->by_user);
    for (void *pointer; g_hash_table_iter_next(&each, NULL, &pointer);) {
        const struct cached_lookup *cached = pointer;
        if (cached->state == CACHED_PENDING)
            due_ms = MIN(due_ms, cached->until_ms);
    }
    return due_ms;
}

bool accounts_prepare(struct accounts *accounts, const char *user, int64_t now_ms)
{
    if (accounts->common)
        return true;
    struct cached_lookup *cached = g_hash_table_lookup(accounts->by_user, user);
    if (!cached) {
        cached = g_new(struct cached_lookup, 1);
        *cached = (struct cached_lookup){start_lookup(accounts->notifier, user), CACHED_PENDING,
                                         now_ms + ACCOUNTS_PATIENCE_MS};
        g_hash_table_insert(accounts->by_user, cached->lookup->user, cached);
    }
    return cached->state != CACHED_PENDING;
}

const struct unix_account *accounts_choose(const struct accounts *accounts, const char *user, struct error *error)
{
    /* The task may have been placed here before the server knew. */
    if (accounts->only_users[0] && !g_strv_contains(accounts->only_users, user)) {
        error_set(error, ERROR_SYSTEM, "the node's agent is not root, and without --run-as runs no tasks of \"%s\"",
                  user);
        return NULL;
    }
    if (accounts->common)
        return accounts->common;
    const struct cached_lookup *cached = g_hash_table_lookup(accounts->by_user, user);
    assert(cached && cached->state != CACHED_PENDING);
    const struct account_lookup *lookup = cached->lookup;
    if (cached->state == CACHED_TIMED_OUT)
        error_set(error, ERROR_SYSTEM, "the node's name service took more than %d s to look up the account \"%s\"",
                  ACCOUNTS_PATIENCE_MS / 1000, user);
    else if (!lookup->account && lookup->error.kind != ERROR_NOT_FOUND)
        *error = lookup->error;
    else if (!lookup->account)
        error_set(error, ERROR_INVALID,
                  "the node has no account named \"%s\": make one, or start its agent with --run-as ACCOUNT", user);
    else if (lookup->account->uid < FIRST_USER_UID || lookup->account->uid == NOBODY_UID)
        error_set(error, ERROR_FORBIDDEN,
                  "\"%s\" is a system account on the node: submit as a user, or start its agent with --run-as ACCOUNT",
                  user);
    else
        return lookup->account;
    return NULL;
}

void accounts_assign(const struct accounts *accounts, struct task_spec *spec)
{
    if (spec->refusal)
        return;
    struct error error;
    const struct unix_account *account = accounts_choose(accounts, spec->user, &error);
    if (!account) {
        spec->refusal = g_strdup(error.message);
        spec->meets_outage = error.kind == ERROR_SYSTEM;
        spec->is_jobs_fault = !spec->meets_outage;
        return;
    }
    spec->changes_account = !account->is_own;
    spec->uid = account->uid;
    spec->gid = account->gid;
    g_array_append_vals(spec->groups, account->groups->data, account->groups->len);
    spec->account_name = spec->image ? g_strdup(account->name) : NULL;
    task_spec_add_variable(spec, "HOME", account->home);
    task_spec_add_variable(spec, "USER", account->name);
    task_spec_add_variable(spec, "PATH", DEFAULT_PATH);
}

const char *const *accounts_only_users(const struct accounts *accounts)
{
    return accounts->only_users;
}

const struct unix_account *accounts_common(const struct accounts *accounts)
{
    return accounts->common;
}
