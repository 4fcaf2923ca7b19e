#include "service/scheduler/explain/answers.h"

const char *const WHY_REASON_NAMES[] = {"",
                                        "held",
                                        "dependency",
                                        "start_at",
                                        "backoff",
                                        "max_parallel",
                                        "max_running_jobs",
                                        "queue_max",
                                        "production_quota",
                                        "user_limit",
                                        "preempting",
                                        "no_nodes",
                                        "no_fit",
                                        "resources",
                                        "scheduling",
                                        NULL};

void dry_run_release(struct dry_run *run)
{
    g_clear_pointer(&run->placements, g_array_unref);
    g_clear_pointer(&run->evictions, g_array_unref);
}
