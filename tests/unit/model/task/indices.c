#include <string.h>

#include "unit/scenario.h"

SCENARIO_SUITE(indices);

static char *listed(const char *text)
{
    struct error error;
    g_autofree struct indices *indices = indices_parse(text, &error);
    if (!indices)
        return g_strdup(error.message);
    GString *out = g_string_new(NULL);
    for (uint32_t position = 0, previous = 0; position < indices->count; position++) {
        uint32_t index = indices_at(indices, position);
        cr_assert_eq(indices_position(indices, index), position, "%s", text);
        cr_assert_eq(indices_position(indices, previous), position, "%s", text);
        g_string_append_printf(out, position ? " %u" : "%u", index);
        previous = index + 1;
    }
    cr_assert_eq(indices_at(indices, indices->count), NO_INDEX);
    cr_assert_eq(indices_position(indices, NO_INDEX), indices->count);
    return g_string_free(out, FALSE);
}

Test(indices, ranges_may_come_in_any_order_and_overlap)
{
    SCENARIO_EXPECT(listed("1-3,7,10-21:5"), "1 2 3 7 10 15 20");
    SCENARIO_EXPECT(listed("7,2-4,3,1-2,007"), "1 2 3 4 7");
    SCENARIO_EXPECT(listed("0-6:2,1-5:2,3-9:3"), "0 1 2 3 4 5 6 9");
    SCENARIO_EXPECT(listed("0-100:50,49-51"), "0 49 50 51 100");
    SCENARIO_EXPECT(listed("2147483647,0-2147483647:2147483647"), "0 2147483647");
}

Test(indices, a_bad_range_is_named_and_limits_are_stated)
{
    static const char *const refused[][2] = {
        {"1,3-x", "\"3-x\""},
        {"5-3", "\"5-3\""},
        {"1-9:0", "\"1-9:0\""},
        {"1,,2", "\"\""},
        {"1,", "\"\""},
        {"-1", "\"-1\""},
        {"4:2", "\"4:2\""},
        {"1-5%2", "\"1-5%2\""},
        {"2147483648", "from 0"},
        {"0-1000000", "at most"},
        {"0-9998:2,1-9999:2", "apart"},
        {"1 2", "\"1 2\""},
    };
    for (size_t at = 0; at < G_N_ELEMENTS(refused); at++) {
        g_autofree char *message = listed(refused[at][0]);
        cr_expect(strstr(message, refused[at][1]), "%s gave: %s", refused[at][0], message);
    }
}

Test(indices, tasks_start_lowest_first_and_keep_their_indices_over_a_restart_and_a_rerun)
{
    PLAY("node n1 cpu=2", "submit a indices=2000000000,3-9:3", "end a.6", "restart", "end a.3 exit=1");
    EXPECT_TASKS("a", "failed succeeded assigned assigned");
    PLAY("end a.9", "cancel a.2000000000", "obey", "rerun b of=a", "restart");
    EXPECT_TASKS("b", "assigned succeeded succeeded assigned");
    EXPECT_ATTEMPTS("b", 2000000000, "n1:live");
}
