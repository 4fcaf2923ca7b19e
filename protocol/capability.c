#include "protocol/capability.h"

#include "base/text.h"

#include <assert.h>

const char *const CAPABILITY_NAMES[] = {
    [CAPABILITY_GANG_HOSTFILE] = "gang_hostfile",
    [CAPABILITY_LOG_FRAMES] = "log_frames",
    [CAPABILITY_IMAGES] = "images",
    [CAPABILITY_ARGS] = "args",
    [CAPABILITY_HEALTH_START_PERIOD] = "health_start_period",
    [CAPABILITY_UPDATES] = "updates",
    [CAPABILITY_STREAMS] = "streams",
    [CAPABILITY_WARN] = "warn",
    [CAPABILITY_UPLOADS] = "uploads",
    [CAPABILITY_STATS] = "stats",
    [CAPABILITY_MPI] = "mpi",
    [CAPABILITY_STEPS] = "steps",
    [CAPABILITY_CREDENTIAL] = "credential",
    [CAPABILITY_FILES] = "files",
    NULL,
};

static_assert(G_N_ELEMENTS(CAPABILITY_NAMES) == CAPABILITY_COUNT + 1, "every capability has a name");
static_assert(CAPABILITY_COUNT < 8 * sizeof(capability_set), "every capability has a bit");

capability_set capability_find(const char *name)
{
    int capability = text_index(name, CAPABILITY_NAMES);
    return capability < 0 ? 0 : CAPABILITY_BIT(capability);
}

const char **capability_names(capability_set set, const char *names[CAPABILITY_COUNT + 1])
{
    size_t count = 0;
    for (int capability = 0; capability < CAPABILITY_COUNT; capability++)
        if (set & CAPABILITY_BIT(capability))
            names[count++] = CAPABILITY_NAMES[capability];
    names[count] = NULL;
    return names;
}
