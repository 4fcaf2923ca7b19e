/* Services: jobs whose tasks are restarted whenever they end, and which can be scaled and changed while they run.
 *
 * A service's command, environment and resources make a revision. The job itself holds the current one, which every new
 * attempt gets; an attempt keeps its own until it is replaced. A change is rolling out while the current revision is
 * not the stable one, and a failure of the current one in that time makes the stable one current again.
 *
 * A task whose index is no longer below the count is surplus: it is in none of the job's counts, its attempt is
 * stopped, and it reads as cancelled. It waits again if the count rises past it. */
#pragma once

#include "service/model/model.h"

struct job_spec;

struct service_settings {
    uint32_t batch;           /* how many tasks an update or a drain may have on the move */
    int64_t healthy_after_ms; /* a move is over once the next attempt has run so long */
    int64_t health_interval_ms;
    uint32_t health_failures;
};

struct revision {
    uint32_t number;
    struct request *request;
    GBytes *details;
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

/* These are for an unfinished service. model_advance() stops the attempts that they leave surplus or outdated. */
/* To 1 or more tasks. Not for a gang. */
void service_scale(struct model *model, struct job *job, uint32_t count);
/* Takes the spec's resources, constraints and details, and does nothing if all is as it was. Only the resources, the
 * command and the environment may differ from the job's. */
void service_change(struct model *model, struct job *job, const struct job_spec *wanted);

/* How many live attempts run another revision than the current. */
uint32_t service_count_outdated(const struct job *job);
