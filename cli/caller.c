#include "cli/caller.h"

#include "base/units.h"
#include "cli/slurm/variables.h"
#include "cli/text/terminal.h"
#include "protocol/variables.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

cJSON *caller_environment(void)
{
    cJSON *variables = cJSON_CreateObject();
    const char *given = g_getenv(VARIABLE_GIVEN);
    for (char **entry = environ; *entry; entry++) {
        size_t length = strcspn(*entry, "=");
        g_autofree char *name = g_strndup(*entry, length);
        if (length == 0 || !(*entry)[length] || g_str_has_prefix(name, "BERTH_") || variable_is_local(name) ||
            variable_was_given(given, *entry) || variables_describe_job(name) || json_get(variables, name))
            continue;
        if (g_utf8_validate(*entry, -1, NULL))
            cJSON_AddStringToObject(variables, name, *entry + length + 1);
        else
            terminal_note("berth: the variable %s is left out, as it is not UTF-8", name);
    }
    return variables;
}

static rlim_t soft_limit(int resource)
{
    struct rlimit limit;
    getrlimit(resource, &limit);
    return limit.rlim_cur;
}

static cJSON *byte_limit(int resource)
{
    rlim_t bytes = soft_limit(resource);
    return bytes > (rlim_t)UNITS_BYTES_MAX ? cJSON_CreateString("unlimited") : cJSON_CreateNumber((double)bytes);
}

void caller_add_limits(cJSON *job)
{
    mode_t mask = umask(0777);
    umask(mask);
    g_autofree char *digits = g_strdup_printf("%03o", mask);
    cJSON_AddStringToObject(job, "umask", digits);
    cJSON *limits = cJSON_AddObjectToObject(job, "ulimits");
    cJSON_AddNumberToObject(limits, "open_files", (double)MIN(soft_limit(RLIMIT_NOFILE), INT32_MAX));
    cJSON_AddItemToObject(limits, "locked_memory", byte_limit(RLIMIT_MEMLOCK));
    cJSON_AddItemToObject(limits, "stack", byte_limit(RLIMIT_STACK));
    cJSON_AddItemToObject(limits, "core", byte_limit(RLIMIT_CORE));
}
