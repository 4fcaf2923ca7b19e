#include "agent/gpus/nvml.h"

#include <dlfcn.h>
#include <glib.h>

#define LIBRARY "libnvidia-ml.so.1"

enum {
    NVML_SUCCESS = 0,
    NVML_NOT_SUPPORTED = 3,
    NVML_NO_PERMISSION = 4,
    NVML_DRIVER_NOT_LOADED = 9,
    NVML_GPU_IS_LOST = 15,
    NVML_RESET_REQUIRED = 16,
    NVML_BLOCKED_BY_SYSTEM = 17,
    NVML_VERSION_MISMATCH = 18,
};
enum { NVML_MIG_ENABLED = 1, NVML_UNCORRECTED = 1, NVML_SINCE_RESET = 0 };

struct nvml_utilisation {
    unsigned gpu, memory;
};

struct nvml_memory {
    unsigned long long total, free, used;
};

static struct {
    void *library;
    int (*init)(void);
    int (*shutdown)(void);
    int (*get_count)(unsigned *count);
    int (*get_device)(unsigned index, void **device);
    int (*get_name)(void *device, char *name, unsigned size);
    /* These may be missing. */
    int (*get_uuid)(void *device, char *uuid, unsigned size);
    int (*get_minor)(void *device, unsigned *minor);
    int (*get_mig_mode)(void *device, unsigned *current, unsigned *pending);
    int (*get_ecc_errors)(void *device, int type, int counter, unsigned long long *count);
    int (*get_utilisation)(void *device, struct nvml_utilisation *utilisation);
    int (*get_memory)(void *device, struct nvml_memory *memory);
} nvml;

static bool find_functions(void)
{
    nvml.get_uuid = dlsym(nvml.library, "nvmlDeviceGetUUID");
    nvml.get_minor = dlsym(nvml.library, "nvmlDeviceGetMinorNumber");
    nvml.get_mig_mode = dlsym(nvml.library, "nvmlDeviceGetMigMode");
    nvml.get_ecc_errors = dlsym(nvml.library, "nvmlDeviceGetTotalEccErrors");
    nvml.get_utilisation = dlsym(nvml.library, "nvmlDeviceGetUtilizationRates");
    nvml.get_memory = dlsym(nvml.library, "nvmlDeviceGetMemoryInfo");
    return (nvml.init = dlsym(nvml.library, "nvmlInit_v2")) && (nvml.shutdown = dlsym(nvml.library, "nvmlShutdown")) &&
           (nvml.get_count = dlsym(nvml.library, "nvmlDeviceGetCount_v2")) &&
           (nvml.get_device = dlsym(nvml.library, "nvmlDeviceGetHandleByIndex_v2")) &&
           (nvml.get_name = dlsym(nvml.library, "nvmlDeviceGetName"));
}

/* Returns whether the call gave a value. The first failure decides the card's condition. */
static bool take_status(struct card *card, int status)
{
    if (status == NVML_SUCCESS || status == NVML_NOT_SUPPORTED || card->condition != CARD_FIT)
        return status == NVML_SUCCESS;
    if (status == NVML_NO_PERMISSION || status == NVML_BLOCKED_BY_SYSTEM)
        card->condition = CARD_DENIED;
    else if (status == NVML_RESET_REQUIRED)
        card->condition = CARD_DAMAGED;
    else
        card->condition = status == NVML_GPU_IS_LOST ? CARD_LOST : CARD_SILENT;
    return false;
}

/* A card that has given its name is not denied, though a question may be. */
static bool take_answer(struct card *card, int status)
{
    return status != NVML_NO_PERMISSION && take_status(card, status);
}

/* A failure here says nothing of the card's health. Cards that share the machine's memory tell none of their own. */
static void measure(struct card *card, void *device)
{
    struct nvml_utilisation utilisation;
    struct nvml_memory memory;
    if (!nvml.get_utilisation || nvml.get_utilisation(device, &utilisation) != NVML_SUCCESS)
        return;
    card->has_use = true;
    card->busy_percent = utilisation.gpu;
    if (nvml.get_memory && nvml.get_memory(device, &memory) == NVML_SUCCESS) {
        card->memory_bytes = (int64_t)memory.used;
        card->total_memory_bytes = (int64_t)memory.total;
    }
}

static struct card examine(unsigned index)
{
    struct card card = {.minor = -1};
    void *device;
    int status = nvml.get_device(index, &device);
    if (!take_status(&card, status == NVML_NOT_SUPPORTED ? -1 : status))
        return card;
    if (!take_status(&card, nvml.get_name(device, card.model, NVML_TEXT_SIZE - 1)))
        card.model[0] = '\0';
    if (nvml.get_uuid && !take_answer(&card, nvml.get_uuid(device, card.uuid, NVML_TEXT_SIZE - 1)))
        card.uuid[0] = '\0';
    unsigned minor, mode, pending_mode;
    if (nvml.get_minor && take_answer(&card, nvml.get_minor(device, &minor)))
        card.minor = (int)minor;
    if (nvml.get_mig_mode && take_answer(&card, nvml.get_mig_mode(device, &mode, &pending_mode)) &&
        mode == NVML_MIG_ENABLED)
        card.condition = CARD_PARTITIONED;
    unsigned long long errors;
    if (nvml.get_ecc_errors && card.condition == CARD_FIT &&
        take_answer(&card, nvml.get_ecc_errors(device, NVML_UNCORRECTED, NVML_SINCE_RESET, &errors)) && errors > 0)
        card.condition = CARD_DAMAGED;
    measure(&card, device);
    return card;
}

static int list_cards(struct nvml_survey *survey)
{
    int status = nvml.init();
    if (status != NVML_SUCCESS)
        return status;
    unsigned count = 0;
    status = nvml.get_count(&count);
    for (; status == NVML_SUCCESS && survey->count < MIN(count, NVML_CARDS_MAX); survey->count++)
        survey->cards[survey->count] = examine(survey->count);
    nvml.shutdown();
    return status;
}

static void explain(struct nvml_survey *survey, int status)
{
    if (status == NVML_DRIVER_NOT_LOADED)
        g_strlcpy(survey->failure, "NVIDIA's driver is not loaded", NVML_TEXT_SIZE);
    else if (status == NVML_VERSION_MISMATCH)
        g_strlcpy(survey->failure, "NVIDIA's library and the loaded driver are of different versions", NVML_TEXT_SIZE);
    else if (status != NVML_SUCCESS)
        g_snprintf(survey->failure, NVML_TEXT_SIZE, "NVIDIA's library fails with error %d: try nvidia-smi", status);
}

void nvml_survey(struct nvml_survey *survey)
{
    *survey = (struct nvml_survey){0};
    if (!nvml.library && !(nvml.library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL)))
        return;
    int status = find_functions() ? list_cards(survey) : NVML_VERSION_MISMATCH;
    explain(survey, status);
    Dl_info origin;
    if (nvml.init && dladdr((void *)nvml.init, &origin))
        g_strlcpy(survey->library, origin.dli_fname, sizeof survey->library);
    /* The next survey then finds the library that came with a new driver. */
    if (status == NVML_VERSION_MISMATCH)
        dlclose(g_steal_pointer(&nvml.library));
}
