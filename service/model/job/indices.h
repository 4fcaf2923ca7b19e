/* The indices of a job that names its own, as in "1-125,200,300-400:10".
 *
 * A task is known everywhere by its index. Its position is how many of the job's indices are lower, and serves to walk
 * a job's tasks and to keep a bit for each. The set is held as ranges, so it costs what its text does, however many
 * indices it names. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

enum { TASK_INDEX_MAX = INT32_MAX, INDICES_TEXT_BYTES_MAX = 65536 };
/* Higher than any index. */
#define NO_INDEX UINT32_MAX

struct indices {
    uint32_t count, range_count;
    struct index_range {
        uint32_t first, step;
        uint32_t position; /* of `first` */
    } ranges[];            /* each ends below the next */
};

/* The ranges may come in any order, and an index that several name counts once. Free the result. */
struct indices *indices_parse(const char *text, struct error *error);
/* What it takes in memory. Accepts NULL. */
size_t indices_bytes(const struct indices *indices);

/* How many of them are lower than `index`, which need not be among them. */
uint32_t indices_position(const struct indices *indices, uint32_t index);
/* NO_INDEX past the last. */
uint32_t indices_at(const struct indices *indices, uint32_t position);
