#include "service/model/lifecycle/gang.h"

#include <assert.h>

#include "service/model/task/counting.h"
#include "service/model/task/failure.h"
#include "service/model/task/task.h"

/* How the last attempts of a gang's members ended. */
struct gang_ending {
    uint32_t successes;
    bool first_succeeded, was_interrupted;
    const struct attempt *culprit; /* the one whose failure counts against the gang, if any */
    int64_t pause_until_ms;        /* the latest of its members' */
};

/* The members that lose a peer exit with an error, often before the cluster has noticed the loss. So where the cluster
 * has broken the gang, no exit counts against it, whichever was reported first. The same holds where a member was
 * requeued. */
static struct gang_ending find_gang_ending(const struct model *model, const struct job *job)
{
    struct gang_ending ending = {0};
    const struct attempt *exited = NULL;
    bool are_exits_excused = false;
    for (uint32_t index = 0; index < job->settings.count; index++) {
        const struct task *task = task_find(job, index);
        if (!task || !task->attempt)
            continue;
        enum fault fault = failure_find_fault(task->attempt);
        ending.successes += fault == FAULT_NONE;
        ending.was_interrupted |= fault == FAULT_INTERRUPTED;
        ending.first_succeeded |= fault == FAULT_NONE && index == 0;
        are_exits_excused |= fault == FAULT_INTERRUPTED || fault == FAULT_NODE || fault == FAULT_REQUEUED;
        ending.pause_until_ms = MAX(ending.pause_until_ms, failure_pause_until_ms(model, task->attempt));
        if (fault == FAULT_OWN)
            *(task->attempt->outcome.reason == REASON_EXITED ? &exited : &ending.culprit) = task->attempt;
    }
    if (!ending.culprit && !are_exits_excused)
        ending.culprit = exited;
    return ending;
}

void gang_decide(struct model *model, struct job *job)
{
    assert(job->settings.gang && job_live(job) == 0);
    const struct job_run *run = job->run;
    if (job->cancelled_at_ms)
        return;
    struct gang_ending ending = find_gang_ending(model, job);
    uint32_t failures = ending.culprit ? failure_count(ending.culprit) : 0;
    bool succeeds = run->cancelled == 0 &&
                    (job->settings.ends_with_first ? ending.first_succeeded : ending.successes == job->settings.count);
    bool ends = succeeds || run->succeeded + run->failed + run->cancelled > 0 ||
                (ending.was_interrupted && !job->settings.requeue) ||
                (failures > job->settings.retries && !job_is_service(job));

    for (uint32_t index = 0; index < job->settings.count && (ends || ending.culprit || ending.pause_until_ms);
         index++) {
        struct task *task = task_ensure(job, index);
        if (task->end != TASK_PENDING)
            continue;
        task_uncount(model, task);
        if (ending.culprit)
            task->failures = failures;
        if (ends)
            task_end(model, task, succeeds ? TASK_SUCCEEDED : TASK_FAILED);
        else
            task->retry_at_ms = MAX(failure_retry_at_ms(model, failures, ending.culprit), ending.pause_until_ms);
        task_count(model, task);
        task_changed(model, task);
    }
}
