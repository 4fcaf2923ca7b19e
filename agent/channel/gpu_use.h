/* How busy the node's GPUs are. The agent has it from the driver, and tells the keeper, which outlives agents and so is
 * the one to keep each attempt's mean. */
#pragma once

#include "base/codec.h"

enum { GPU_USE_DEVICES = 64 };

struct gpu_use {
    uint64_t known; /* a bit for each device that has a reading */
    struct gpu_reading {
        int64_t percent; /* of the time in which a kernel ran */
        int64_t memory_bytes, total_memory_bytes;
    } devices[GPU_USE_DEVICES];
};

void gpu_use_encode(const struct gpu_use *use, GString *out);
void gpu_use_decode(struct bytes bytes, struct gpu_use *use);
