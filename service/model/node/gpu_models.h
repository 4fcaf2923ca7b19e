/* The models of a node's GPUs, and the names by which a job may ask for them.
 *
 * A driver gives long names, such as "NVIDIA A100-SXM4-80GB", and the label `gpu_model` holds those. A constraint on it
 * may also give any run of a name's words, as they are written or in lower case: "A100", "a100", "SXM4-80GB". A run
 * never starts with a brand, so the full name of one card cannot match a longer one, such as its "Ti". */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define LABEL_GPU_MODEL "gpu_model"

/* Every name that matches one of the models, their own included. Both lists end with NULL. For g_strfreev(). */
char **gpu_model_names(const char *const *models);

/* The devices of a node whose GPUs differ, by model, in the order of each model's first device. */
struct gpu_mix {
    size_t count;
    struct gpu_group {
        uint64_t devices;
        char **names;
    } groups[];
};

/* `models` has one for each device, and may be NULL. Returns NULL if they are all the same. */
struct gpu_mix *gpu_mix_create(const char *const *models);
void gpu_mix_destroy(struct gpu_mix *mix);
/* The devices that have one of the names. */
uint64_t gpu_mix_find(const struct gpu_mix *mix, const char *const *names);
