#include "agent/machine/machine.h"

#include "base/json/read.h"
#include "base/json/write.h"
#include "base/text.h"
#include "base/units.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* What is kept back from tasks. The daemons need a fixed amount, and the kernel's page tables and buffers grow with the
 * machine. The largest part leaves a small container something to offer. */
enum { RESERVE_BASE_MIB = 512, RESERVE_PERCENT = 2, RESERVE_MAX_PERCENT = 25 };

/* The two numbers of a limit on the container that this runs in, each 0 if there is none. */
static void read_container_limit(const char *name, int64_t numbers[2])
{
    g_autofree char *path = g_build_filename("/sys/fs/cgroup", name, NULL), *text = NULL;
    char *rest = g_file_get_contents(path, &text, NULL, NULL) ? text : "";
    numbers[0] = strtoll(rest, &rest, 10);
    numbers[1] = strtoll(rest, &rest, 10);
}

static int64_t detect_millicores(void)
{
    int64_t millicores = (int64_t)sysconf(_SC_NPROCESSORS_ONLN) * 1000, quota[2];
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        millicores = (int64_t)CPU_COUNT(&allowed) * 1000;
    read_container_limit("cpu.max", quota);
    return quota[0] > 0 && quota[1] > 0 ? MIN(millicores, quota[0] * 1000 / quota[1]) : millicores;
}

static int64_t detect_memory_bytes(void)
{
    int64_t bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), limit[2];
    read_container_limit("memory.max", limit);
    if (limit[0] == 0)
        read_container_limit("memory/memory.limit_in_bytes", limit); /* cgroup v1 */
    return limit[0] > 0 ? MIN(bytes, limit[0]) : bytes;
}

int64_t machine_memory_for_tasks(int64_t total_bytes)
{
    int64_t reserve_bytes = RESERVE_BASE_MIB * UNITS_MIB + total_bytes * RESERVE_PERCENT / 100;
    return total_bytes - MIN(reserve_bytes, total_bytes * RESERVE_MAX_PERCENT / 100);
}

/* The size, not what is free: that would count the running tasks' files twice. */
static int64_t detect_disk_bytes(const char *path)
{
    struct statvfs disk;
    if (statvfs(path, &disk) != 0)
        return 0;
    int64_t bytes = (int64_t)((disk.f_blocks - (disk.f_bfree - disk.f_bavail)) * disk.f_frsize);
    return MIN(bytes, UNITS_BYTES_MAX);
}

/* Whole MiB: a count of bytes below one would be refused as a forgotten unit. */
static cJSON *json_capacity(int64_t bytes)
{
    return json_integer(bytes / UNITS_MIB * UNITS_MIB);
}

/* Splits "KEY=VALUE" in place, and returns the value, or NULL. */
static char *split_pair(char *pair)
{
    char *equals = strchr(pair, '=');
    if (!equals)
        return NULL;
    *equals = '\0';
    g_strstrip(pair);
    return g_strstrip(equals + 1);
}

static cJSON *read_amount(const char *name, const char *text, struct error *error)
{
    int64_t amount;
    if (g_str_equal(name, "memory") || g_str_equal(name, "disk"))
        return units_parse_mib(text, UNITS_ROUND_DOWN, &amount, error) ? json_integer(amount * UNITS_MIB) : NULL;
    return units_parse_thousandths(text, &amount, error) ? json_thousandths(amount) : NULL;
}

/* The server has the last word on names and ranges. */
static bool override_resources(cJSON *resources, const char *list, struct error *error)
{
    g_auto(GStrv) pairs = g_strsplit(list ? list : "", ",", -1);
    for (char **pair = pairs; *pair; pair++) {
        if (*g_strstrip(*pair) == '\0')
            continue;
        const char *name = *pair, *text = split_pair(*pair);
        if (!text || !*name)
            return error_invalid(error, "resources", "\"%s\" is not NAME=AMOUNT, as in cpu=64,memory=8Gi", list);
        cJSON *amount = read_amount(name, text, error);
        if (!amount)
            return error_within(error, "resources.%s", name);
        cJSON_DeleteItemFromObjectCaseSensitive(resources, name);
        json_put_copy(resources, name, amount);
    }
    return true;
}

/* A label with one value is a text, and one with more a list. */
static void add_label(cJSON *labels, const char *key, const char *value)
{
    cJSON *values = cJSON_GetObjectItemCaseSensitive(labels, key);
    if (!values) {
        json_put_copy(labels, key, json_text(value));
        return;
    }
    if (cJSON_IsString(values)) {
        if (g_str_equal(values->valuestring, value))
            return;
        cJSON *list = json_array();
        json_append(list, json_text(values->valuestring));
        cJSON_Delete(cJSON_DetachItemViaPointer(labels, values));
        values = json_put_copy(labels, key, list);
    }
    JSON_EACH(known, values)
        if (g_str_equal(known->valuestring, value))
            return;
    json_append(values, json_text(value));
}

static bool add_labels(cJSON *labels, const char *const *pairs, struct error *error)
{
    for (; pairs && *pairs; pairs++) {
        g_autofree char *key = g_strdup(*pairs);
        const char *value = split_pair(key);
        if (!value || !text_is_name(key, "_.@-/"))
            return error_invalid(error, "label",
                                 "\"%s\" is not KEY=VALUE, with a key of letters, digits and _ . @ - /, as in rack=r1",
                                 *pairs);
        add_label(labels, key, value);
    }
    return true;
}

cJSON *machine_describe(const struct agent_config *config, const char *data_dir, struct error *error)
{
    g_autoptr(cJSON) description = json_object();
    cJSON *resources = json_put(description, "resources", json_object());
    json_put(resources, "cpu", json_thousandths(detect_millicores()));
    json_put(resources, "memory", json_capacity(machine_memory_for_tasks(detect_memory_bytes())));
    json_put(resources, "disk", json_capacity(detect_disk_bytes(data_dir)));

    cJSON *labels = json_put(description, "labels", json_object());
    if (!override_resources(resources, config->resources, error) || !add_labels(labels, config->labels, error))
        return NULL;

    json_put(description, "address", json_text(config->address ? config->address : g_get_host_name()));
    json_put(description, "version", json_text(BERTH_VERSION));
    return g_steal_pointer(&description);
}
