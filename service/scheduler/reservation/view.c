#include "service/scheduler/reservation/view.h"

#include "service/model/task/prediction.h"
#include "service/scheduler/reservation/holder.h"

struct reservation_view reservation_view_of(const struct cluster *cluster, const struct job *job,
                                            enum reservation_access access)
{
    const struct reservation_holder *holder = holder_of(cluster, job);
    const struct job_settings *settings = &job->settings;
    int64_t now_ms = cluster->model->now_ms;
    int64_t ends_by_ms =
        settings->time_limit_ms == NEVER ? NEVER : now_ms + settings->time_limit_ms + settings->kill_grace_ms;
    int64_t run_ms = access == ACCESS_BACKFILL ? prediction_relied_on_ms(job) : NEVER;
    return (struct reservation_view){
        .job = job,
        .access = access,
        .preempted_for = reservation_tasks(job, RESERVATION_PREEMPTION),
        .seniority = holder ? holder->number : UINT64_MAX,
        .ends_by_ms = ends_by_ms,
        .expected_end_ms = run_ms == NEVER ? ends_by_ms : now_ms + run_ms,
    };
}
