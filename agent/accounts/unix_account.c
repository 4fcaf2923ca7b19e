#include "agent/accounts/unix_account.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

enum { TEXTS_FIRST_SIZE = 16 << 10, TEXTS_MAX_SIZE = 16 << 20, GROUPS_FIRST_COUNT = 256 };

static struct unix_account *account_of(const struct passwd *entry)
{
    struct unix_account *account = g_new(struct unix_account, 1);
    *account = (struct unix_account){
        .name = g_strdup(entry->pw_name),
        .home = g_strdup(entry->pw_dir),
        .is_own = entry->pw_uid == geteuid(),
        .uid = entry->pw_uid,
        .gid = entry->pw_gid,
        .groups = g_array_new(FALSE, FALSE, sizeof(gid_t)),
    };
    return account;
}

void unix_account_free(struct unix_account *account)
{
    if (!account)
        return;
    g_free(account->name);
    g_free(account->home);
    g_array_unref(account->groups);
    g_free(account);
}

/* Returns 0 or an errno. glibc says "no such user" with 0 alone: even ENOENT means that a source is unavailable, as it
 * is what the modules of SSSD and nslcd give while their daemon is down. */
static int find_user(const char *name, struct unix_account **account)
{
    int failure = ERANGE;
    for (size_t size = TEXTS_FIRST_SIZE; failure == ERANGE && size <= TEXTS_MAX_SIZE; size *= 4) {
        g_autofree char *texts = g_malloc(size);
        struct passwd entry, *found = NULL;
        failure = getpwnam_r(name, &entry, texts, size, &found);
        *account = found ? account_of(found) : NULL;
    }
    return failure;
}

/* getgrouplist() leaves out the groups of a source that fails, and only errno shows it. A lookup that went well may
 * leave others there, such as the ENOENT of a cache daemon that is not installed. */
static bool shows_missing_groups(int error_number)
{
    return error_number == EIO || error_number == ETIMEDOUT || error_number == ENOMEM || error_number == EMFILE ||
           error_number == ENFILE || error_number == ENETDOWN || error_number == EHOSTDOWN;
}

/* Returns 0 or an errno. */
static int find_groups(struct unix_account *account)
{
    for (int count = GROUPS_FIRST_COUNT; count > (int)account->groups->len;) {
        g_array_set_size(account->groups, (unsigned)count);
        errno = 0;
        if (getgrouplist(account->name, account->gid, (gid_t *)(void *)account->groups->data, &count) >= 0) {
            int failure = shows_missing_groups(errno) ? errno : 0;
            g_array_set_size(account->groups, (unsigned)count);
            return failure;
        }
    }
    return errno ? errno : EIO;
}

struct unix_account *unix_account_look_up(const char *name, struct error *error)
{
    struct unix_account *account = NULL;
    int failure = find_user(name, &account);
    if (account && !account->is_own)
        failure = find_groups(account);
    if (account && !failure)
        return account;
    unix_account_free(account);
    errno = failure;
    if (failure)
        error_system(error, "the node's name service cannot look up the account \"%s\"", name);
    else
        error_set(error, ERROR_NOT_FOUND, "this machine has no account named \"%s\"", name);
    return NULL;
}

struct unix_account *unix_account_look_up_own(void)
{
    struct passwd entry, *found = NULL;
    char texts[TEXTS_FIRST_SIZE];
    getpwuid_r(geteuid(), &entry, texts, sizeof texts, &found);
    g_autofree char *number = g_strdup_printf("%u", geteuid());
    struct passwd nameless = {.pw_name = number, .pw_dir = (char *)g_get_home_dir(), .pw_uid = geteuid()};
    return account_of(found ? found : &nameless);
}
