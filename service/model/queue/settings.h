/* A queue's settings, as an admin gave them. fields.c has their table, with their bounds, defaults and help. */
#pragma once

#include "base/error.h"
#include "service/model/core/field.h"

/* Of a weight or a factor. Within it, no sum or quotient of them can overflow. */
#define QUEUE_RATIO_MAX INT64_C(1000000000000)

enum queue_policy { POLICY_DRF, POLICY_FAIR, POLICY_FIFO };
enum share_between { SHARE_BETWEEN_USERS, SHARE_BETWEEN_JOBS };
extern const char *const QUEUE_POLICY_NAMES[], *const SHARE_BETWEEN_NAMES[];

/* The parts of the settings in their table. */
enum { QUEUE_OWN, QUEUE_USER_LIMIT, QUEUE_INHERITABLE };
extern const struct field_table QUEUE_FIELDS;

struct user_limit {
    bool present;
    double min_percent; /* 100 */
    double factor;      /* -1: none */
    struct weights weights;
    struct bound_setting max;
    int64_t max_running_jobs; /* NEVER: none */
};

/* Each is inherited alone. In `struct queue`'s `inherited` none is unset, and "none" is NEVER. */
struct inheritable {
    int64_t preempt_after_ms, hold_ms, max_grace_ms;
    double share_threshold;
    int64_t is_protected; /* 0, 1 or UNSET */
    int64_t reserve_after_ms;
    int64_t history_ms; /* the half-life of its children's past use; 0 for none */
    struct bound defaults;
    int64_t default_time_limit_ms, max_time_limit_ms, max_priority;
    char **submitters; /* ends with NULL; is NULL when unset */
};

struct queue_settings {
    double weight;
    struct bound_setting min, max;
    enum queue_policy policy;
    enum share_between share_between;
    int64_t max_running_jobs; /* NEVER: none */
    struct user_limit user_limit;
    struct inheritable inheritable;
    bool closed;
};

/* Settings own their `weights`, each `user` there, and `submitters`, all from GLib's allocator. */
struct queue_settings queue_settings_default(void);
struct queue_settings queue_settings_copy(const struct queue_settings *settings);
void queue_settings_release(struct queue_settings *settings);

/* ---- Only for the model */

/* The name of a setting in use that only a leaf may have, or NULL. */
const char *queue_settings_leaf_only(const struct queue_settings *settings);
/* Checks the settings against each other. */
bool queue_settings_check(const struct queue_settings *settings, const struct resource_kinds *kinds, bool is_leaf,
                          struct error *error);
double queue_settings_user_weight(const struct queue_settings *settings, const char *user);
