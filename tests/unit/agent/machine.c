#include "agent/machine/machine.h"

#include <criterion/criterion.h>
#include <unistd.h>

#include "base/json/read.h"
#include "base/units.h"

TestSuite(agent_machine, .timeout = 120);

static int64_t kept_back_mib(int64_t total_mib)
{
    return total_mib - machine_memory_for_tasks(total_mib * UNITS_MIB) / UNITS_MIB;
}

static int64_t offered_bytes(const char *resources)
{
    struct error error;
    g_autoptr(cJSON) description = machine_describe(&(struct agent_config){.resources = resources}, "/", &error);
    cr_assert(description, "%s", error.message);
    g_autofree char *text = cJSON_PrintUnformatted(json_get(json_get(description, "resources"), "memory"));
    return g_ascii_strtoll(text, NULL, 10);
}

Test(agent_machine, the_memory_that_is_kept_back_suits_a_small_container_and_a_huge_machine)
{
    cr_expect_eq(kept_back_mib(128), 32);
    cr_expect_eq(kept_back_mib(2048), 512);
    cr_expect_eq(kept_back_mib(16384), 840);
    cr_expect_eq(kept_back_mib(2097152), 42456);
}

Test(agent_machine, memory_is_kept_back_from_what_is_detected_but_not_from_what_is_given)
{
    int64_t total_bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    cr_expect_gt(offered_bytes("cpu=1"), 0);
    cr_expect_leq(offered_bytes("cpu=1"), machine_memory_for_tasks(total_bytes));
    cr_expect_eq(offered_bytes("memory=8Gi"), 8192 * UNITS_MIB);
}
