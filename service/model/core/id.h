/* The ids of jobs and attempts: the random origin of the leadership that made them, and a counter. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { ID_ORIGIN_BITS = 40, ID_TEXT_SIZE = 32, TASK_ID_TEXT_SIZE = 48 };

struct id {
    uint64_t origin, counter;
};

/* "k3f9x2ab-17" and, for a task, "k3f9x2ab-17.0". Both return `out`. */
const char *id_format(struct id id, char out[ID_TEXT_SIZE]);
const char *id_format_task(struct id job, uint32_t index, char out[TASK_ID_TEXT_SIZE]);
/* These accept only what the two above write. */
bool id_parse(const char *text, struct id *id);
bool id_parse_task(const char *text, struct id *job, uint32_t *index);
/* Digits alone, as in a job's number. */
bool id_parse_number(const char *text, uint64_t *number);

static inline bool id_equal(struct id one, struct id other)
{
    return one.origin == other.origin && one.counter == other.counter;
}
