/* A service as data: its settings and revisions, and the index of services by name. services/revision.h explains
 * services. */
#pragma once

#include "service/model/job/job.h"

struct service_settings {
    uint32_t batch;           /* how many tasks an update or a drain may have on the move */
    int64_t healthy_after_ms; /* a move is over once the next attempt has run so long */
    int64_t health_interval_ms;
    uint32_t health_failures;
    int64_t health_start_period_ms;
};

/* One version of a service's command, environment and resources. */
struct revision {
    uint32_t number;
    struct request *request;
    struct packed_details details;
};

struct service {
    struct job *job;
    struct service_settings settings;
    uint32_t revision, stable_revision, last_revision;
    GArray *earlier;      /* of revision: the stable one and those that live attempts run, other than the current */
    char *rollback_cause; /* NULL unless the last change was rolled back */

    /* It is in the model's heap while it may have tasks to stop or to watch. */
    int64_t review_at_ms;
    struct heap_link by_review;
};

struct service_settings service_settings_default(void);

/* The user's unfinished service of that name, or NULL. */
struct job *service_find(const struct model *model, const char *user, const char *name);

/* ---- Only for the model */

/* Does nothing to a job of another kind. */
void service_attach(struct job *job, const struct service_settings *settings);
/* Accepts NULL. */
void service_free(struct model *model, struct service *service);
GTree *service_index_create(void);
/* Puts an unfinished service in the index of names, and takes an ended one out. */
void service_index(struct model *model, struct job *job);

/* 0 for a job of another kind. */
static inline uint32_t service_current_revision(const struct job *job)
{
    return job_service(job) ? job_service(job)->revision : 0;
}

/* 0 for a job of another kind. */
static inline guint service_count_earlier(const struct job *job)
{
    return job_service(job) ? job_service(job)->earlier->len : 0;
}

static inline struct revision *service_earlier(const struct job *job, guint index)
{
    return &g_array_index(job_service(job)->earlier, struct revision, index);
}

/* Among the earlier ones. `service` may be NULL. */
const struct revision *revision_find(const struct service *service, uint32_t number);
void revision_release(struct model *model, struct revision *revision);

/* These say when services/rollout.h next looks at the service. The two that take a job ignore one of another kind. */
void service_review_at(struct model *model, struct service *service, int64_t at_ms);
void service_request_review(struct model *model, const struct job *job);
/* Brings a review that is planned forward to now. A service with nothing under way needs none. */
void service_hasten_review(struct model *model, const struct job *job);
void service_cancel_review(struct model *model, struct service *service);

/* One field of the job's record, absent for a job of another kind. */
void service_encode(GString *out, unsigned tag, const struct job *job);
bool service_apply(struct model *model, struct job *job, struct bytes encoded);
