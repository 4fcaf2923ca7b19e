#include "cli/commands/daemons/daemon.h"
#include "cli/commands/help_text.h"
#include "support/folder.h"
#include "support/server.h"
#include "unit/cli/line.h"

#include <criterion/criterion.h>

TestSuite(invocation, .timeout = 120);

Test(invocation, a_value_may_follow_its_flag_or_be_attached_and_the_last_one_wins)
{
    const char *lines[] = {"run --count 3 x", "run --count=3 x", "run -n 3 x", "run -n3 x", "run -n 9 --count 3 x"};
    for (size_t index = 0; index < G_N_ELEMENTS(lines); index++)
        cr_expect_str_eq(invocation_text(line_parse(lines[index]), "count"), "3", "%s", lines[index]);
    cr_expect_str_eq(invocation_text(line_parse("run --priority -5 x"), "priority"), "-5");
    const struct invocation *joined = line_parse("jobs -aqu ada");
    cr_expect(invocation_switch(joined, "all") && invocation_switch(joined, "quiet"));
    cr_expect_str_eq(invocation_text(joined, "user"), "ada");
}

Test(invocation, the_flags_of_the_users_own_command_are_left_to_it)
{
    const struct invocation *run = line_parse("run --gang python --count 2 -- -h");
    cr_expect_eq(run->operand_count, 5);
    cr_expect(!run->wants_help && !invocation_text(run, "count"));
    cr_expect_eq(line_parse("run echo ''")->operand_count, 2);
    cr_expect_eq(line_parse("update web -- echo ''")->operand_count, 3);
    cr_expect_str_eq(invocation_text(line_parse("submit job.sh --count 2"), "count"), "2");
}

Test(invocation, a_flag_wins_over_its_variable_and_that_over_the_default)
{
    g_unsetenv("BERTH_NODE_TIMEOUT");
    cr_expect_str_eq(invocation_text(line_parse("server"), "node-timeout"), "2m");
    g_setenv("BERTH_NODE_TIMEOUT", "9s", true);
    cr_expect_str_eq(invocation_text(line_parse("server"), "node-timeout"), "9s");
    cr_expect_str_eq(invocation_text(line_parse("server --node-timeout 1s"), "node-timeout"), "1s");
    g_setenv("BERTH_LABEL", "rack=r1,zone=b", true);
    g_auto(GStrv) labels = invocation_texts(line_parse("agent"), "label");
    cr_expect(g_strv_equal((const char *const *)labels, (const char *[]){"rack=r1", "zone=b", NULL}));
}

Test(invocation, only_the_daemons_take_every_flag_from_the_environment)
{
    const char *const client_reads[] = {"server", "token", "token-file", "ca-cert", "queue", NULL};
    g_autoptr(GPtrArray) commands = command_list();
    for (guint index = 0; index < commands->len; index++) {
        const struct command *command = commands->pdata[index];
        if (g_strv_contains((const char *[]){"dev", "keeper", NULL}, command->name))
            continue;
        bool is_daemon = g_strv_contains((const char *[]){"server", "agent", NULL}, command->name);
        g_autoptr(GPtrArray) flags = command_flags(command);
        for (guint number = 0; number < flags->len; number++) {
            const struct flag *flag = flags->pdata[number];
            cr_expect(is_daemon ? flag->from_environment
                                : !flag->from_environment || g_strv_contains(client_reads, flag->name),
                      "%s --%s", command->name, flag->name);
        }
    }
    g_setenv("BERTH_QUEUE", "eng", true);
    g_setenv("BERTH_SERVER", "http://127.0.0.1:1", true);
    cr_expect_null(invocation_text(line_parse("cancel --user ada"), "queue"));
    cr_expect_null(invocation_text(line_parse("dev"), "server"));
}

Test(invocation, a_mistake_is_named_with_its_mend)
{
    const char *cases[][2] = {
        {"run --cpus 2 x", "unknown flag --cpus; did you mean --cpu?"},
        {"run --mem=2G x", "unknown flag --mem; did you mean --memory?"},
        {"run --time 1h x", "unknown flag --time; did you mean --time-limit?"},
        {"run -count 2 x", "unknown flag -count; did you mean --count?"},
        {"jobs --sate failed", "unknown flag --sate; did you mean --state?"},
        {"jobs --frobnicate", "unknown flag --frobnicate"},
        {"run --name -- x", "--name needs a value: --name TEXT"},
        {"run --tier gold x", "--tier: \"gold\" is not one of preemptible, production"},
        {"run --gang=maybe x", "--gang: \"maybe\" is not one of true, false"},
        {"server --data-dir ''", "--data-dir: the DIR is empty; is a shell variable unset?"},
        {"schedule set", "berth schedule set needs SCHEDULE [FILE [-- ARG...] | -- COMMAND...]"},
        {"scale web", "berth scale needs JOB COUNT"},
        {"node ''", "berth node takes NODE, and got an empty word; is a shell variable unset?"},
        {"wait a ''", "berth wait takes JOB..., and got an empty word; is a shell variable unset?"},
        {"why a b", "unexpected \"b\": berth why takes JOB"},
        {"nodes n1", "unexpected \"n1\": berth nodes takes only flags"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++)
        cr_expect_str_eq(line_refusal(cases[index][0]), cases[index][1]);
    g_setenv("BERTH_LOG_LEVEL", "loud", true);
    cr_expect_str_eq(line_refusal("server"), "BERTH_LOG_LEVEL: \"loud\" is not one of debug, info, warn, error");
}

Test(invocation, a_server_setting_out_of_range_is_refused_by_its_flag)
{
    const char *cases[][2] = {{"--node-timeout", "0"}, {"--keep-finished", "1:30"}, {"--workers", "0"}};
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        struct server_config config;
        struct error error;
        const char *line = textf("server %s %s", cases[index][0], cases[index][1]);
        cr_assert_not(daemon_server_config(line_parse(line), &config, &error), "%s", line);
        cr_expect_str_eq(error.field, cases[index][0]);
    }
}

Test(invocation, a_mistyped_command_or_one_of_slurms_gets_a_suggestion)
{
    struct error error;
    help_unknown_command("sumbit", &error);
    cr_expect_str_eq(error.message, "unknown command \"sumbit\"; did you mean \"submit\"?");
    help_unknown_command("squeue", &error);
    cr_expect_str_eq(error.message, "unknown command \"squeue\"; did you mean \"jobs\"?");
    help_unknown_command("frobnicate", &error);
    cr_expect_str_eq(error.message, "unknown command \"frobnicate\"");
}

Test(invocation, a_secret_is_wiped_from_the_command_line)
{
    char attached[] = "--token=hunter2";
    struct invocation invocation;
    struct error error;
    cr_assert(invocation_parse(&invocation, line_parse("jobs")->command, (char *[]){attached, NULL}, &error));
    cr_expect_str_eq(invocation_text(&invocation, "token"), "hunter2");
    cr_expect_str_eq(attached, "--token=*******");
    invocation_release(&invocation);
}

Test(invocation, no_command_has_two_flags_with_one_letter)
{
    g_autoptr(GPtrArray) commands = command_list();
    for (guint index = 0; index < commands->len; index++) {
        g_autoptr(GPtrArray) flags = command_flags(commands->pdata[index]);
        bool taken[128] = {['h'] = true};
        for (guint number = 0; number < flags->len; number++) {
            const struct flag *flag = flags->pdata[number];
            cr_expect(!flag->letter || !taken[(int)flag->letter], "--%s", flag->name);
            taken[(int)flag->letter] = true;
        }
    }
}

/* Parses each line of the text that starts with "berth ", up to whatever only a shell understands. */
static int parse_examples(const char *text)
{
    g_autoptr(GRegex) substitution = g_regex_new("\"?(\\$\\(|<\\()[^()]*\\)\"?", 0, 0, NULL);
    g_autoptr(GRegex) example = g_regex_new("^berth ((?:'[^']*'|\\\\\n|[^'|&>#)\n])*)", G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *plain = g_regex_replace(substitution, text, -1, 0, "X", 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int count = 0;
    for (g_regex_match(example, plain, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *line = g_match_info_fetch(match, 1);
        count += line_parse(line) != NULL;
    }
    return count;
}

Test(invocation, every_command_has_examples_that_it_accepts)
{
    g_autoptr(GPtrArray) commands = command_list();
    for (guint index = 0; index < commands->len; index++) {
        const struct command *command = commands->pdata[index];
        cr_assert_not_null(command->examples, "%s", command->name);
        cr_expect_gt(parse_examples(command->examples), 0, "%s", command->name);
    }
}

Test(invocation, the_command_lines_of_the_guide_are_accepted)
{
    g_autoptr(GString) guide = g_string_new(folder_read(BERTH_SOURCE_DIR "/docs/guide.md"));
    g_string_replace(guide, "=$(berth ", "\nberth ", 0);
    cr_expect_gt(parse_examples(guide->str), 30);
}
