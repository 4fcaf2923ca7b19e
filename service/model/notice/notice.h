/* Notices that wait to be sent, and when each is tried.
 *
 * A notice is a record of its own. It is made in the commit that holds its event, and deleted once a receiver has
 * taken it, so it is sent at least once whatever becomes of a leader. It refers to nothing but its hook, so it outlives
 * its job.
 *
 * There are two backoffs. When a receiver is in trouble its hook pauses, and then tries one notice at a time, so an
 * outage costs the same whatever the backlog. When the trouble may lie with a notice, that notice steps back, so it
 * holds up no other.
 *
 * Users take turns at a hook, so one's flood holds up no other's notice, and does not crowd it out of the backlog. */
#pragma once

#include "service/model/notice/hook.h"

enum {
    NOTICE_BACKLOG_MAX = 200000, /* of a hook; further notices are dropped, */
    NOTICE_USERS_ROOM = 100,     /* unless their user has fewer than these waiting */
    NOTICE_LIFETIME_MS = 24 * 3600 * 1000,
    NOTICE_TAKEN_MAX = 4, /* of a hook at a time */
    NOTICE_REFUSALS_MAX = 10,
};

struct notice {
    struct hook *hook;
    int64_t at_ms;      /* of its event */
    struct bytes facts; /* what it tells, as job/notify.h encodes that */

    /* Only for the model. */
    struct notice_line *line;
    int64_t turn;
    int64_t due_at_ms; /* 0 until it has stepped back */
    uint32_t failures;
    struct heap_link by_age, by_due;
    struct stored stored;

    char id[]; /* the facts follow it */
};

enum delivery_outcome {
    DELIVERY_DONE,
    DELIVERY_UNTRIED,
    DELIVERY_AWAY,     /* the receiver takes nothing for now: the hook pauses */
    DELIVERY_FAILED,   /* either may be at fault: the hook pauses, and the notice steps back */
    DELIVERY_DEFERRED, /* not this notice, for now: it steps back */
    DELIVERY_REFUSED,  /* not this notice: likewise, but only NOTICE_REFUSALS_MAX times */
    DELIVERY_BARRED,   /* it must not be sent, and is dropped */
};

struct delivery_result {
    enum delivery_outcome outcome;
    int64_t retry_after_ms; /* what the receiver asked for, or 0 */
    char failure[160];
};

/* Does nothing if a notice with that id waits. */
void notice_add(struct model *model, struct hook *hook, const char *id, const char *user, struct bytes facts);
/* When the hook's oldest notice was made, or 0. */
int64_t notice_oldest_ms(const struct hook *hook);

bool notice_is_due(const struct model *model, const struct hook *hook);
/* The hook's next notice to send, or NULL if none is due. It is not given again until it has been settled. */
const struct notice *notice_take(struct model *model, struct hook *hook);
/* Takes any id, as the notice may have gone since it was taken, or have been taken under an earlier leadership. */
void notice_settle(struct model *model, const char *id, const struct delivery_result *result);

/* ---- Only for the model */

/* Drops the notices that are too old, and those of deleted hooks. */
void notice_expire(struct model *model, size_t most_changes);
int64_t notice_next_expiry_ms(const struct model *model);

extern const struct record_type NOTICE_RECORD;
