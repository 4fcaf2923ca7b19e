#include "agent/accounts.h"

#include "base/clock.h"
#include "base/text.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

enum {
    FIRST_USER_UID = 1000,
    NOBODY_UID = 65534,
    /* A lookup may go to a directory server, so it is not repeated for each task of a sweep. */
    CACHE_MS = 10000,
    PASSWD_TEXT_SIZE = 16384,
};

struct accounts {
    struct account *common;
    GHashTable *by_name;
};

static void free_account(void *pointer)
{
    struct account *account = pointer;
    if (!account)
        return;
    g_free(account->name);
    g_free(account->home);
    g_array_unref(account->groups);
    g_free(account);
}

static struct account *account_of(const struct passwd *entry)
{
    struct account *account = g_new(struct account, 1);
    *account = (struct account){
        .name = g_strdup(entry->pw_name),
        .home = g_strdup(entry->pw_dir),
        .is_own = entry->pw_uid == geteuid(),
        .uid = entry->pw_uid,
        .gid = entry->pw_gid,
        .groups = g_array_new(FALSE, FALSE, sizeof(gid_t)),
        .found_at_ms = clock_monotonic_ms(),
    };
    for (int count = 1; !account->is_own;) {
        g_array_set_size(account->groups, (unsigned)count);
        if (getgrouplist(account->name, account->gid, (gid_t *)(void *)account->groups->data, &count) >= 0) {
            g_array_set_size(account->groups, (unsigned)count);
            break;
        }
    }
    return account;
}

static struct account *find_by_name(const char *name)
{
    struct passwd entry, *found = NULL;
    char texts[PASSWD_TEXT_SIZE];
    getpwnam_r(name, &entry, texts, sizeof texts, &found);
    return found ? account_of(found) : NULL;
}

/* In a container, the agent's uid may have no entry. */
static struct account *find_own(void)
{
    struct passwd entry, *found = NULL;
    char texts[PASSWD_TEXT_SIZE];
    getpwuid_r(geteuid(), &entry, texts, sizeof texts, &found);
    g_autofree char *number = g_strdup_printf("%u", geteuid());
    struct passwd nameless = {.pw_name = number, .pw_dir = (char *)g_get_home_dir(), .pw_uid = geteuid()};
    return account_of(found ? found : &nameless);
}

static struct account *find_run_as(const char *name, struct error *error)
{
    struct account *account = find_by_name(name);
    if (account && (account->is_own || geteuid() == 0))
        return account;
    if (account)
        error_invalid(error, "run-as", "only root can run tasks as \"%s\": leave --run-as out, or start as root", name);
    else
        error_invalid(error, "run-as", "this machine has no account named \"%s\"", name);
    free_account(account);
    return NULL;
}

struct accounts *accounts_new(const char *run_as, bool is_development, struct error *error)
{
    struct account *common = NULL;
    if (run_as && !(common = find_run_as(run_as, error)))
        return NULL;
    if (!run_as && (is_development || geteuid() != 0))
        common = find_own();
    struct accounts *accounts = g_new(struct accounts, 1);
    *accounts = (struct accounts){common, g_hash_table_new_full(text_hash, g_str_equal, g_free, free_account)};
    return accounts;
}

void accounts_free(struct accounts *accounts)
{
    if (!accounts)
        return;
    free_account(accounts->common);
    g_hash_table_unref(accounts->by_name);
    g_free(accounts);
}

const struct account *accounts_choose(struct accounts *accounts, const char *user, struct error *error)
{
    if (accounts->common)
        return accounts->common;
    struct account *account = g_hash_table_lookup(accounts->by_name, user);
    if (!account || clock_monotonic_ms() - account->found_at_ms > CACHE_MS) {
        account = find_by_name(user);
        g_hash_table_insert(accounts->by_name, g_strdup(user), account);
    }
    if (!account)
        error_set(error, ERROR_INVALID,
                  "the node has no account named \"%s\": make one, or start its agent with --run-as ACCOUNT", user);
    else if (account->uid < FIRST_USER_UID || account->uid == NOBODY_UID)
        error_set(error, ERROR_FORBIDDEN,
                  "\"%s\" is a system account on the node: submit as a user, or start its agent with --run-as ACCOUNT",
                  user);
    else
        return account;
    return NULL;
}

const struct account *accounts_common(const struct accounts *accounts)
{
    return accounts->common;
}
