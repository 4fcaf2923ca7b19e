/* A job that waits for the ends of others.
 *
 * Only the verdict on all of its dependencies is stored, so a job behind ten thousand others is written twice, not ten
 * thousand times. No job is purged before those that await it have been told of its end: to a job that still waits,
 * one that is gone is one that ended as required. */
#pragma once

#include "service/model/model.h"

enum { DEPENDENCIES_MAX = 10000 };

/* These numbers are stored. */
enum dependency_condition { ON_SUCCESS, ON_FAILURE, ON_END };
enum dependency_verdict { DEPENDENCY_OPEN, DEPENDENCY_MET, DEPENDENCY_FAILED };
extern const char *const DEPENDENCY_CONDITION_NAMES[]; /* ends with NULL */

struct dependency {
    struct id job;
    enum dependency_condition on;
};

struct dependency_edge {
    struct dependency dependency;
    struct job *dependant;
    struct awaited *awaited; /* NULL once there is nothing more to hear */
    struct list link;
};

struct dependencies {
    enum dependency_verdict verdict;
    uint32_t count, listening;
    struct dependency_edge edges[];
};

/* Appends, for a job that awaits others, which ones. */
void dependency_explain(struct model *model, const struct job *job, GString *out);
