/* The settings of a queue. */
#include "base/units.h"
#include "service/model/core/state.h"
#include "service/model/queue/settings.h"

const char *const QUEUE_POLICY_NAMES[] = {"drf", "fair", "fifo", NULL};
const char *const SHARE_BETWEEN_NAMES[] = {"users", "jobs", NULL};

/* The queue's record has the tags 1, 8 and 10 for its own use. */
#define OWN(tag, member) FIELD_AT(QUEUE_OWN, tag, struct queue_settings, member)
#define USER(tag, member) FIELD_AT(QUEUE_USER_LIMIT, tag, struct user_limit, member)
#define INHERITED(tag, member) FIELD_AT(QUEUE_INHERITABLE, tag, struct inheritable, member)

FIELD_PART(struct queue_settings);
FIELD_PART(struct user_limit);
FIELD_PART(struct inheritable);

static const struct field ROWS[] = {
    {"weight", FIELD_REAL, OWN(2, weight), "Its share beside its siblings'", .most = QUEUE_RATIO_MAX, .initial = 1},
    {"min", FIELD_BOUND, OWN(3, min), "Its guarantee, such as cpu=64,memory=256Gi or gpu=50% or 25%"},
    {"max", FIELD_BOUND, OWN(4, max), "The most that it may use"},
    {"policy", FIELD_CHOICE, OWN(5, policy), "How its children are ordered", .choices = QUEUE_POLICY_NAMES,
     .value = "POLICY"},
    {"share_between", FIELD_CHOICE, OWN(6, share_between), "What a leaf shares between", .choices = SHARE_BETWEEN_NAMES,
     .value = "WHOM"},
    {"max_running_jobs", FIELD_INTEGER, OWN(7, max_running_jobs), "For it and all below it", .most = INT32_MAX,
     .initial = NEVER},
    {"closed", FIELD_BOOL, OWN(9, closed), "Refuse new jobs, in it and below it"},

    {"user_limit", FIELD_GROUP, QUEUE_USER_LIMIT, .schema = "UserLimit"},
    {"user_limit.min_percent", FIELD_REAL, USER(1, min_percent), "The least of the leaf that an active user's turn is",
     .most = 100, .initial = 100, .flag = "user-min-percent"},
    {"user_limit.factor", FIELD_REAL, USER(2, factor), "Caps a user at this multiple of the guarantee",
     .most = QUEUE_RATIO_MAX, .initial = -1, .flag = "user-factor"},
    {"user_limit.weights", FIELD_WEIGHTS, USER(3, weights), "Users' weights", .most = QUEUE_RATIO_MAX,
     .flag = "user-weights"},
    {"user_limit.max", FIELD_BOUND, USER(5, max), "The most that one user may use", .flag = "user-max"},
    {"user_limit.max_running_jobs", FIELD_INTEGER, USER(6, max_running_jobs), "For one user", .most = INT32_MAX,
     .initial = NEVER, .flag = "user-max-running-jobs"},

    {"preemption", FIELD_GROUP, QUEUE_INHERITABLE, .schema = "Preemption"},
    {"defaults", FIELD_GROUP, QUEUE_INHERITABLE, .schema = "JobDefaults"},
    {"preemption.after", FIELD_DURATION, INHERITED(1, preempt_after_ms),
     "How long its jobs wait before they evict, or never", .initial = UNSET, .at_root = NEVER, .traits = FIELD_OR_NEVER,
     .flag = "preempt-after"},
    {"preemption.hold", FIELD_DURATION, INHERITED(2, hold_ms), "How long freed room is kept for the job",
     .initial = UNSET, .at_root = 300000, .flag = "preempt-hold"},
    {"preemption.max_grace", FIELD_DURATION, INHERITED(3, max_grace_ms), "The most grace that its victims get",
     .initial = UNSET, .at_root = 300000, .flag = "max-grace"},
    {"reserve_after", FIELD_DURATION, INHERITED(4, reserve_after_ms),
     "How long a job waits before room is set aside, or never", .initial = UNSET, .at_root = 60000,
     .traits = FIELD_OR_NEVER},
    {"defaults.time_limit", FIELD_DURATION, INHERITED(5, default_time_limit_ms), "For jobs that name none", .least = 1,
     .most = UNITS_DURATION_MAX_MS, .initial = UNSET, .at_root = NEVER, .flag = "default-time-limit"},
    {"max_time_limit", FIELD_DURATION, INHERITED(6, max_time_limit_ms), "Refuse jobs above it", .least = 1,
     .most = UNITS_DURATION_MAX_MS, .initial = UNSET, .at_root = NEVER},
    {"preemption.share_threshold", FIELD_REAL, INHERITED(7, share_threshold),
     "Evict also up to this part of its fair share", .most = 1, .initial = -1, .flag = "share-threshold",
     .value = "FRACTION"},
    {"preemption.protected", FIELD_BOOL, INHERITED(8, is_protected), "Other queues never evict its tasks",
     .initial = UNSET, .flag = "protected"},
    {"defaults.resources", FIELD_RESOURCES, INHERITED(9, defaults), "For jobs that name none",
     .flag = "default-resources"},
    {"max_priority", FIELD_INTEGER, INHERITED(10, max_priority), "Refuse jobs above it", .least = -JOB_PRIORITY_MAX,
     .most = JOB_PRIORITY_MAX, .initial = UNSET, .at_root = NEVER},
    {"submitters", FIELD_USERS, INHERITED(11, submitters),
     "Who may submit: '*' is anyone, and an empty list admins only"},
    {"history", FIELD_DURATION, INHERITED(12, history_ms),
     "The half-life of the past use of its queues or users; 0 orders them by present use alone", .initial = UNSET,
     .at_root = INT64_C(7) * 86400000},

    {"path", .traits = FIELD_READ_ONLY},
    {"effective", .traits = FIELD_READ_ONLY},
    {"used", .traits = FIELD_READ_ONLY},
    {"past_use", .traits = FIELD_READ_ONLY},
    {"fair_share", .traits = FIELD_READ_ONLY},
    {"demand", .traits = FIELD_READ_ONLY},
    {"jobs", .traits = FIELD_READ_ONLY},
    {"tasks", .traits = FIELD_READ_ONLY},
    {NULL},
};

const struct field_table QUEUE_FIELDS = {ROWS, FIELD_INDEXES, .owns_texts = true};
