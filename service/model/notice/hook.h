/* Hooks: the places, named by an admin, to which notices are sent. A hook is a URL to post to, or a mail server.
 *
 * notice/ has hooks, and the notices that wait for each (notice.h). job/notify.h says when a job makes one. The API
 * sends them, as that takes a network. */
#pragma once

#include "service/model/core/record_type.h"

enum { HOOKS_MAX = 100 };

/* All but `url` may be NULL. */
struct hook_settings {
    const char *url;
    const char *secret; /* signs a post, or is the password for a mail server */
    const char *ca_file;

    /* Only for mail. */
    const char *from;
    const char **domains;       /* to which it may go */
    const char *default_domain; /* in which a user's name is their address */
};

struct hook_history {
    int64_t delivered, dropped;
    int64_t delivered_at_ms, failed_at_ms; /* the last of each */
    char *failure;
};

/* Owns all its texts. */
struct hook {
    char *name;
    struct hook_settings settings; /* zeroed in one that is deleted, and lasts only until its notices are gone */
    struct hook_history history;
    struct heap by_age; /* its backlog */

    /* Only for the model. These are not stored, so a new leader tries everything at once. */
    struct heap by_due; /* the backlog, without those that are taken */
    GHashTable *lines;  /* by user, of those with a backlog */
    int64_t turn;       /* the latest of a notice that has left */
    uint32_t failures;  /* in a row */
    int64_t paused_until_ms;
    struct stored stored;
};

static inline bool hook_is_deleted(const struct hook *hook)
{
    return !hook->settings.url;
}

/* NULL for one that is deleted. */
struct hook *hook_find(const struct model *model, const char *name);
/* Creates it, or replaces its settings with a copy of these and ends its pause. It keeps its backlog. */
struct hook *hook_put(struct model *model, const char *name, const struct hook_settings *settings);
/* model_advance() then deletes its notices. */
void hook_delete(struct model *model, struct hook *hook);

/* A copy that owns its texts, and its end. */
struct hook_settings hook_settings_copy(const struct hook_settings *settings);
void hook_settings_release(struct hook_settings *settings);

/* ---- Only for the model */

/* For the model's `hooks`, which owns them. */
GTree *hook_tree_create(void);
/* Makes one that is deleted, if there is none. */
struct hook *hook_intern(struct model *model, const char *name);
/* Frees it if it is deleted and has no notice left. */
void hook_collect(struct model *model, struct hook *hook);
/* Call it after changing the history of one that is not deleted. */
void hook_changed(struct model *model, struct hook *hook);

extern const struct record_type HOOK_RECORD;
