#include "agent/machine/gpus.h"

#include "base/log.h"

#include <dlfcn.h>
#include <stdbool.h>

enum { NVML_SUCCESS = 0, NVML_NAME_SIZE = 96 };

struct nvml {
    int (*init)(void);
    int (*shutdown)(void);
    int (*get_count)(unsigned *count);
    int (*get_device)(unsigned index, void **device);
    int (*get_name)(void *device, char *name, unsigned size);
};

static bool find_functions(void *library, struct nvml *nvml)
{
    return (nvml->init = dlsym(library, "nvmlInit_v2")) && (nvml->shutdown = dlsym(library, "nvmlShutdown")) &&
           (nvml->get_count = dlsym(library, "nvmlDeviceGetCount_v2")) &&
           (nvml->get_device = dlsym(library, "nvmlDeviceGetHandleByIndex_v2")) &&
           (nvml->get_name = dlsym(library, "nvmlDeviceGetName"));
}

/* Devices are known by their numbers, so one that does not answer still counts. */
static char *model_of(const struct nvml *nvml, unsigned index)
{
    void *device;
    char name[NVML_NAME_SIZE + 1] = "";
    if (nvml->get_device(index, &device) == NVML_SUCCESS &&
        nvml->get_name(device, name, NVML_NAME_SIZE) == NVML_SUCCESS)
        return g_utf8_make_valid(name, -1);
    log_warn("GPU %u does not answer: if it is broken, list it in the node's disabled_gpus", index);
    return g_strdup("unknown");
}

static void list_models(const struct nvml *nvml, GPtrArray *models)
{
    int status = nvml->init();
    if (status != NVML_SUCCESS) {
        log_warn("NVIDIA's library is installed but fails with error %d, so no GPU is offered: try nvidia-smi", status);
        return;
    }
    unsigned count = 0;
    if (nvml->get_count(&count) == NVML_SUCCESS)
        for (unsigned index = 0; index < count; index++)
            g_ptr_array_add(models, model_of(nvml, index));
    nvml->shutdown();
}

GPtrArray *gpus_detect(const char *library)
{
    GPtrArray *models = g_ptr_array_new_with_free_func(g_free);
    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return models;
    struct nvml nvml;
    if (find_functions(handle, &nvml))
        list_models(&nvml, models);
    else
        log_warn("%s is too old, so no GPU is offered: %s", library, dlerror());
    dlclose(handle);
    return models;
}
