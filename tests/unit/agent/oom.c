#include "agent/keeper/confinement/oom.h"
#include "support/folder.h"
#include "support/server.h"

#include <criterion/criterion.h>

TestSuite(agent_oom, .timeout = 120);

static const char *count_kills(int count)
{
    return folder_write("vmstat", textf("drop_slab 0\noom_kill %d\nnuma_pte_updates 0\n", count));
}

Test(agent_oom, only_a_kill_of_the_last_few_seconds_is_recent)
{
    struct oom_kills kills = oom_kills_start(count_kills(3));
    cr_assert_not(oom_kills_are_recent(&kills, 1000));
    count_kills(4);
    oom_kills_follow(&kills, 2000);
    cr_assert(oom_kills_are_recent(&kills, 5000));
    cr_assert_not(oom_kills_are_recent(&kills, 60000));
    count_kills(5);
    cr_assert_not(oom_kills_are_recent(&kills, 3600000), "it may have been at any time in an idle hour");
}
