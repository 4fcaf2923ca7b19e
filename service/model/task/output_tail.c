#include "service/model/task/output_tail.h"

#include <string.h>

#include "base/text.h"

static void forget(struct attempt *attempt)
{
    g_free((char *)g_steal_pointer(&attempt->outcome.output_tail));
}

void output_tail_trim(struct attempt *newest, bool has_failed)
{
    g_autofree char *reported = (char *)g_steal_pointer(&newest->outcome.output_tail);
    if (!reported || !*reported || !has_failed)
        return;
    newest->outcome.output_tail = text_tail(reported, strlen(reported), OUTPUT_TAIL_BYTES);
    int kept = 0;
    for (struct attempt *attempt = newest; attempt; attempt = attempt->previous)
        if (attempt->outcome.output_tail && ++kept > OUTPUT_TAIL_ATTEMPTS)
            forget(attempt);
    if (newest->task->job->run->tail_bytes + output_tail_bytes(newest->task) > OUTPUT_TAIL_JOB_BYTES_MAX)
        forget(newest);
}

int64_t output_tail_bytes(const struct task *task)
{
    size_t bytes = 0;
    for (const struct attempt *attempt = task->attempt; attempt; attempt = attempt->previous)
        bytes += attempt->outcome.output_tail ? strlen(attempt->outcome.output_tail) : 0;
    return (int64_t)bytes;
}
