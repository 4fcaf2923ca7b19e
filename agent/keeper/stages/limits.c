#include "agent/keeper/stages/limits.h"

#include "base/units.h"

#include <sys/resource.h>
#include <sys/stat.h>

enum { DEFAULT_UMASK = 022 };

static const struct {
    int resource;
    int64_t otherwise;
} LIMITS[TASK_LIMIT_COUNT] = {
    [TASK_LIMIT_OPEN_FILES] = {RLIMIT_NOFILE, 65536},
    [TASK_LIMIT_LOCKED_MEMORY] = {RLIMIT_MEMLOCK, TASK_SPEC_NOT_GIVEN},
    [TASK_LIMIT_STACK] = {RLIMIT_STACK, TASK_SPEC_NOT_GIVEN},
    [TASK_LIMIT_CORE] = {RLIMIT_CORE, TASK_SPEC_NOT_GIVEN},
};

void limits_set_umask(const struct task_spec *spec)
{
    umask(spec->umask < 0 ? DEFAULT_UMASK : (mode_t)spec->umask);
}

static bool set_soft(int resource, int64_t wanted)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return false;
    limit.rlim_cur = wanted == UNITS_UNLIMITED ? limit.rlim_max : MIN((rlim_t)wanted, limit.rlim_max);
    return setrlimit(resource, &limit) == 0;
}

bool limits_set_soft(const struct task_spec *spec)
{
    for (enum task_limit limit = 0; limit < TASK_LIMIT_COUNT; limit++) {
        int64_t given = spec->soft_limits[limit];
        int64_t wanted = given == TASK_SPEC_NOT_GIVEN ? LIMITS[limit].otherwise : given;
        if (wanted != TASK_SPEC_NOT_GIVEN && !set_soft(LIMITS[limit].resource, wanted))
            return false;
    }
    return true;
}
