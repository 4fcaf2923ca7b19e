/* Admission: who may submit what to which queue, and whether the store has room for it. Every new job passes through
 * here, whether it is submitted, rerun or fired by a schedule, and so does every change that makes one larger. */
#pragma once

#include "api/handler/call.h"
#include "service/model/job/job.h"
#include "service/model/job/spec.h"

struct admission {
    struct model *model;
    struct caller caller;
    int64_t user_quota_bytes;
    const struct error *no_room; /* NULL unless the store is full */
    bool is_firing;              /* by a schedule, which nobody is there to mend */
};

struct admission admission_of(const struct call *call);

/* Sets the spec's user, if it has none, and its queue. `path` is NULL for the caller's default queue. */
bool admission_choose_queue(const struct admission *admission, struct job_spec *spec, const char *path,
                            struct error *error);
/* Holds a whole spec to the rules of its queue. */
bool admission_check(const struct admission *admission, const struct job_spec *spec, struct error *error);
/* Those of the rules that a change of a job can break. */
bool admission_check_priority(const struct queue *queue, int64_t priority, struct error *error);
bool admission_check_time_limit(const struct queue *queue, int64_t time_limit_ms, struct error *error);
bool admission_check_resources(const struct job_spec *spec, struct error *error);

/* A schedule, or a job's environment, is one value in Redis, which takes none above a limit. No request is that large,
 * but changes that keep a part of what was there could add up to it. */
enum { ADMISSION_RECORD_MIB_MAX = 40 };

/* Whether the store and the caller's quota have room for so many more bytes. An admin has no quota, and only an admin
 * adds to another user's bytes. */
bool admission_check_room(const struct admission *admission, int64_t more_bytes, struct error *error);
/* Once they are added: the caller's oldest ended jobs make way for them. */
void admission_make_room(const struct admission *admission);
