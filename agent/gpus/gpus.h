/* The node's NVIDIA GPUs: what the server is told of them, and what a task is given.
 *
 *     nvml          asks the driver
 *     driver_files  finds its device files and its libraries
 *     roster        keeps the cards' numbers, and says which are usable
 *     grant         turns a task's device numbers into its variable and its files
 *
 * The driver is asked every few seconds, in a thread, so one that comes up late is found, and so is a card that fails.
 * It is also asked as soon as a task has failed on a GPU, and GPU tasks wait for that answer. Otherwise a dead card
 * would fail one task after another in the meantime. */
#pragma once

#include "agent/channel/gpu_use.h"
#include "protocol/task_spec.h"

#include <cJSON.h>

struct gpus;

struct gpus *gpus_new(const char *data_dir);
void gpus_free(struct gpus *gpus);
/* Gives the driver a few seconds for its first answer. A node that has tasks keeps the last agent's numbers. */
void gpus_start(struct gpus *gpus, bool has_tasks);

/* Returns when it is next to be called, by the monotonic clock, unless gpus_fd() is readable before. */
int64_t gpus_advance(struct gpus *gpus, int64_t now_ms);
int gpus_fd(const struct gpus *gpus);
/* Whether what gpus_describe() says has changed since the last call. */
bool gpus_take_news(struct gpus *gpus);
/* The readings of the driver's last answer, once; else NULL. They last until gpus_advance(). */
const struct gpu_use *gpus_take_use(struct gpus *gpus);
/* Adds to a node's description. The count and the label that the flags have given stay. */
void gpus_describe(const struct gpus *gpus, cJSON *description);

/* Has the driver asked anew. Returns a ticket for gpus_have_answered(), which is always true of 0. */
uint64_t gpus_doubt(struct gpus *gpus);
bool gpus_have_answered(const struct gpus *gpus, uint64_t ticket);
/* See grant.h. */
void gpus_assign(const struct gpus *gpus, struct task_spec *spec, bool can_deny_devices);
