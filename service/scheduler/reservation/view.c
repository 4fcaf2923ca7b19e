#include "service/scheduler/reservation/view.h"

#include "service/scheduler/reservation/holder.h"

struct reservation_view reservation_view_of(const struct cluster *cluster, const struct job *job,
                                            enum reservation_access access)
{
    const struct reservation_holder *holder = holder_of(cluster, job);
    const struct job_settings *settings = &job->settings;
    return (struct reservation_view){
        .job = job,
        .access = access,
        .preempted_for = reservation_tasks(job, RESERVATION_PREEMPTION),
        .seniority = holder ? holder->number : UINT64_MAX,
        .ends_at_ms = settings->time_limit_ms == NEVER
                          ? NEVER
                          : cluster->model->now_ms + settings->time_limit_ms + settings->kill_grace_ms,
    };
}
