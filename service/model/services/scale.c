#include "service/model/services/scale.h"

#include <assert.h>

#include "service/model/core/changes.h"
#include "service/model/job/histogram.h"
#include "service/model/job/refresh.h"
#include "service/model/task/counting.h"
#include "service/model/task/task.h"

void service_set_count(struct model *model, struct job *job, uint32_t count)
{
    g_autoptr(GPtrArray) crossing = g_ptr_array_new();
    for (uint32_t index = MIN(count, job->settings.count); job->run && index < MAX(count, job->settings.count);
         index++) {
        struct task *task = task_find(job, index);
        if (task) {
            task_uncount(model, task);
            g_ptr_array_add(crossing, task);
        }
    }
    if (job->run)
        job->run->surplus += count < job->settings.count ? crossing->len : -crossing->len;
    job->settings.count = count;
    for (guint index = 0; index < crossing->len; index++)
        task_count(model, crossing->pdata[index]);
}

void service_scale(struct model *model, struct job *job, uint32_t count)
{
    assert(job_is_service(job) && count > 0);
    if (count == job->settings.count)
        return;
    if (count > job->settings.count)
        request_histogram_count(model, job->request, count - job->settings.count);
    service_set_count(model, job, count);
    service_request_review(model, job);
    changes_note(model, RECORD_JOB, job, &job->stored);
    job_refresh(model, job);
}
