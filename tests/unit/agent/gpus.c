#include "agent/gpus/grant.h"

#include <criterion/criterion.h>

TestSuite(agent_roster, .timeout = 120);

static struct roster roster;

/* A letter for each card: its UUID's, which is also its minor number, or ! for a lost one and - for a denied one. */
static void update(const char *cards, const char *visible)
{
    struct nvml_survey survey = {0};
    for (; *cards; cards++) {
        struct card *card = &survey.cards[survey.count++];
        *card = (struct card){*cards == '!' ? CARD_LOST : *cards == '-' ? CARD_DENIED : CARD_FIT, .minor = -1};
        if (card->condition != CARD_FIT)
            continue;
        card->minor = *cards - 'a';
        g_snprintf(card->uuid, sizeof card->uuid, "GPU-%c-5eed", *cards);
    }
    roster_update(&roster, &survey, visible);
}

/* By number: the letter of each usable card, and ! for any other. */
static const char *offered(void)
{
    static char letters[NVML_CARDS_MAX + 1];
    for (unsigned number = 0; number < roster.count; number++)
        letters[number] =
            *(roster_is_usable(&roster, number) ? roster.entries[number].card.uuid + strlen("GPU-") : "!");
    letters[roster.count] = '\0';
    return letters;
}

static const char *offered_under(const char *cards, const char *visible)
{
    roster = (struct roster){0};
    update(cards, visible);
    return offered();
}

Test(agent_roster, the_agents_own_variable_is_read_as_cuda_reads_it)
{
    cr_expect_str_eq(offered_under("abcd", NULL), "abcd");
    cr_expect_str_eq(offered_under("abcd", ""), "");
    cr_expect_str_eq(offered_under("abcd", "3, 1"), "bd");
    cr_expect_str_eq(offered_under("abcd", "0,2,-1,1"), "ac");
    cr_expect_str_eq(offered_under("abcd", "0,9,1"), "a");
    cr_expect_str_eq(offered_under("abcd", "NoDevFiles"), "");
    cr_expect_str_eq(offered_under("abcd", "GPU-c-5eed,GPU-a"), "ac");
    cr_expect_str_eq(offered_under("abcd", "GPU-"), "");
    cr_expect_str_eq(offered_under("-bcd", "0"), "b");
}

Test(agent_roster, a_card_keeps_its_number_when_it_or_another_is_lost_or_leaves_the_list)
{
    cr_assert_str_eq(offered_under("a!c", NULL), "a!c");
    update("abc", NULL);
    cr_assert_str_eq(offered(), "abc");
    update("!bc", NULL);
    cr_assert_str_eq(offered(), "!bc");
    update("bc", NULL);
    cr_assert_str_eq(offered(), "!bc");
    update("dabc", NULL);
    cr_assert_str_eq(offered(), "abcd");
}

Test(agent_roster, a_card_that_moves_up_into_the_variables_numbers_is_not_offered)
{
    cr_assert_str_eq(offered_under("abc", "0,1"), "ab");
    update("bc", "0,1");
    cr_assert_str_eq(offered(), "!b");
}

Test(agent_roster, the_next_agent_keeps_the_numbers_even_under_another_variable)
{
    update("abc", "1,2");
    g_autofree char *text = roster_print(&roster);
    roster = (struct roster){0};
    roster_parse(&roster, text);
    cr_assert_str_eq(offered(), "!!");
    update("abc", "0,2");
    cr_assert_str_eq(offered(), "!ca");
}

/* The task's variable, and then the files that it is denied. */
static void expect_grant(uint64_t gpus, const char *visible, bool can_deny_devices, const char *expected)
{
    const struct driver_files files = {.cards = (char *[]){"/dev/nvidia0", "/dev/nvidia1", "/dev/nvidia2", NULL}};
    struct task_spec *spec = task_spec_new();
    spec->gpus = gpus;
    task_spec_add_variable(spec, GRANT_VARIABLE, "as ordered");
    grant_gpus(spec, &(struct grant_source){&roster, &files, visible, can_deny_devices});
    g_autofree char *denied = g_strjoinv(" ", (char **)spec->denied_devices->pdata);
    g_autofree char *granted =
        g_strconcat(g_environ_getenv((char **)spec->environment->pdata, GRANT_VARIABLE), ";", denied, NULL);
    cr_expect_str_eq(spec->refusal ? spec->refusal : granted, expected);
    task_spec_free(spec);
}

Test(agent_roster, a_task_that_is_denied_the_other_cards_counts_its_own_from_zero)
{
    update("cab", NULL);
    expect_grant(0x6, NULL, true, "0,1;/dev/nvidia2");
    expect_grant(0x1, NULL, true, "0;/dev/nvidia0 /dev/nvidia1");
    expect_grant(0, NULL, true, "as ordered;/dev/nvidia0 /dev/nvidia1 /dev/nvidia2");
    expect_grant(0x6, NULL, false, "1,2;");
}

Test(agent_roster, a_card_behind_one_that_cuda_may_not_count_goes_by_its_uuid)
{
    update("a!c", NULL);
    expect_grant(0x1, NULL, false, "0;");
    expect_grant(0x5, NULL, false, "GPU-a-5eed,GPU-c-5eed;");
    expect_grant(0x2, NULL, false, "GPU 1 is lost: it has fallen off the bus");
}

Test(agent_roster, gpus_that_only_a_flag_offers_keep_to_the_agents_variable)
{
    expect_grant(0x2, "4,6", true, "6;");
    expect_grant(0x2, NULL, false, "1;");
    expect_grant(0x2, NULL, true, "0;/dev/nvidia0 /dev/nvidia2");
}

Test(agent_roster, a_task_in_an_image_gets_its_own_cards_and_the_driver_after_its_own_libraries)
{
    update("ba", NULL);
    const struct driver_files files = {.cards = (char *[]){"/dev/nvidia0", "/dev/nvidia1", NULL},
                                       .controls = (char *[]){"/dev/nvidiactl", NULL},
                                       .libraries = (char *[]){"/lib/libcuda.so.1", NULL}};
    struct task_spec *spec = task_spec_new();
    spec->gpus = 0x2;
    spec->image_root = g_strdup("images/a");
    task_spec_add_variable(spec, "LD_LIBRARY_PATH", "/own");
    grant_gpus(spec, &(struct grant_source){&roster, &files});
    g_autofree char *mounts = g_strjoinv(" ", (char **)spec->node_mounts->pdata);
    g_autofree char *variables = g_strjoinv(" ", (char **)spec->environment->pdata);
    cr_expect_str_eq(mounts, "/dev/nvidia0 /dev/nvidiactl /lib/libcuda.so.1:/usr/local/nvidia/lib64/libcuda.so.1:ro");
    cr_expect_str_eq(variables, "LD_LIBRARY_PATH=/own:/usr/local/nvidia/lib64 CUDA_VISIBLE_DEVICES=0");
    task_spec_free(spec);
}
