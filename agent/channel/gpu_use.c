#include "agent/channel/gpu_use.h"

/* A device's number comes first, and its figures follow. */
enum { TAG_DEVICE = 1, TAG_PERCENT, TAG_MEMORY, TAG_TOTAL_MEMORY };

void gpu_use_encode(const struct gpu_use *use, GString *out)
{
    for (unsigned device = 0; device < GPU_USE_DEVICES; device++) {
        if (!(use->known >> device & 1))
            continue;
        codec_put_number(out, TAG_DEVICE, device);
        codec_put_number(out, TAG_PERCENT, use->devices[device].percent);
        codec_put_number(out, TAG_MEMORY, use->devices[device].memory_bytes);
        codec_put_number(out, TAG_TOTAL_MEMORY, use->devices[device].total_memory_bytes);
    }
}

void gpu_use_decode(struct bytes bytes, struct gpu_use *use)
{
    *use = (struct gpu_use){0};
    uint64_t device = 0;
    for (struct codec_reader field = codec_read(bytes); codec_next(&field);) {
        if (field.tag == TAG_DEVICE) {
            device = (uint64_t)field.number % GPU_USE_DEVICES;
            use->known |= UINT64_C(1) << device;
        } else if (field.tag == TAG_PERCENT) {
            use->devices[device].percent = CLAMP(field.number, 0, 100);
        } else if (field.tag == TAG_MEMORY) {
            use->devices[device].memory_bytes = field.number;
        } else if (field.tag == TAG_TOTAL_MEMORY) {
            use->devices[device].total_memory_bytes = field.number;
        }
    }
}
