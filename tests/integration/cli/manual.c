/* The commands in the manual. A block marked `sh` is run, against a real cluster and stand-ins for the user's own
 * programs. One marked `bash` needs other machines, root or a build, so its `berth` lines are only read against the
 * tables of commands and flags. */
#include "cli/commands/table.h"
#include "cli/flags/invocation.h"
#include "integration/cli/shell.h"

TestSuite(manual, .timeout = 120);

static GPtrArray *find_all(const char *text, const char *pattern)
{
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL))
        g_ptr_array_add(found, g_match_info_fetch(match, 1));
    return found;
}

static GPtrArray *blocks_of(const char *page, const char *language)
{
    return find_all(folder_read(page), textf("^```%s\\n((?s:.*?))^```", language));
}

static char **list_pages(void)
{
    return g_strsplit(shell_ok("ls '%s'/*.md '%s'/docs/*.md", BERTH_SOURCE_DIR, BERTH_SOURCE_DIR), "\n", 0);
}

static const char STAND_INS[] =
    "mkdir bin build; ln -s \"$(command -v berth)\" build; cp $EXAMPLES/pipeline.json .;"
    "for name in bin/python bin/torchrun train.sh sweep.sh prepare.sh notify.sh serve.sh serve report.sh; do"
    "  printf '#!/bin/sh\\n' > $name; chmod +x $name; done;"
    "echo '1 0 -1 60 4 -1 -1 4 60 -1 1 1 1 -1 -1 -1 -1 -1' > KTH-SP2.swf;"
    "cp '" BERTH_SOURCE_DIR "'/tests/fixtures/yarn/fair-scheduler.xml .;"
    "for queue in physics rest; do berth queue set $queue; done; berth queue set web --min cpu=64";

/* `berth rerun` needs a job that has ended, which a reader would wait for. */
static const char PRELUDE[] = "PATH=$PWD/bin:$PATH;"
                              "berth() { [ $1 != rerun ] || command berth wait $2; command berth \"$@\"; };";

static void run_page(const char *name)
{
    const struct test_server *server = shell_server();
    struct shell *agent = shell_begin(textf("exec berth agent --name gpu07 --run-as %s --data-dir agent "
                                            "--resources cpu=64,memory=64Gi,gpu=8",
                                            g_get_user_name()));
    WAIT_UNTIL(server_ask(server, .path = "/v1/nodes/gpu07")->status == 200);
    shell_ok("%s", STAND_INS);
    g_autoptr(GPtrArray) blocks = blocks_of(textf("%s/%s", BERTH_SOURCE_DIR, name), "sh");
    cr_expect_gt(blocks->len, 0, "%s has no commands", name);
    for (guint at = 0; at < blocks->len; at++) {
        g_autoptr(GString) block = g_string_new(blocks->pdata[at]);
        g_string_replace(block, "localhost:7878", server->url, 0);
        g_string_replace(block, "--count 1000", "--count 10", 0);
        g_string_replace(block, "--count 5000", "--count 50", 0);
        cr_expect_null(strstr(shell_ok("%s\n%s", PRELUDE, block->str), "\"error\""), "%s", block->str);
    }
    shell_ok("berth cancel --all");
    WAIT_UNTIL(json_get_integer(json_get(server_get(server, "/v1/cluster"), "tasks"), "running", -1) == 0);
    cr_expect_eq(process_stop(agent->process), 0);
    shell_stop();
}

#define PAGES_THAT_RUN(PAGE)               \
    PAGE(readme, "README.md")              \
    PAGE(guide, "docs/guide.md")           \
    PAGE(workflows, "docs/workflows.md")   \
    PAGE(scheduling, "docs/scheduling.md") \
    PAGE(simulation, "docs/simulation.md") \
    PAGE(yarn, "docs/yarn.md")             \
    PAGE(security, "docs/security.md")     \
    PAGE(reference, "docs/api.md")

#define TEST_PAGE(title, path)                       \
    Test(manual, the_commands_of_the_##title##_work) \
    {                                                \
        run_page(path);                              \
    }
PAGES_THAT_RUN(TEST_PAGE)

static void check_line(const char *page, const char *line)
{
    g_auto(GStrv) words = NULL;
    int used = 0;
    cr_assert(g_shell_parse_argv(line, NULL, &words, NULL), "%s: %s", page, line);
    const struct command *command = command_find(words, &used);
    cr_assert_not_null(command, "%s: %s", page, line);
    struct invocation invocation;
    struct error error = {0};
    cr_expect(invocation_parse(&invocation, command, words + used, &error), "%s: %s: %s", page, line, error.message);
    invocation_release(&invocation);
}

Test(manual, the_commands_that_are_not_run_exist_with_their_flags)
{
#define PATH_OF(title, path) BERTH_SOURCE_DIR "/" path,
    const char *const run[] = {PAGES_THAT_RUN(PATH_OF) NULL};
    g_auto(GStrv) pages = list_pages();
    for (char **page = pages; *page; page++) {
        g_autoptr(GPtrArray) unrun = blocks_of(*page, g_strv_contains(run, *page) ? "bash" : "(?:ba)?sh");
        for (guint at = 0; at < unrun->len; at++) {
            g_autoptr(GPtrArray) lines = find_all(unrun->pdata[at], "^(?:sudo )?berth ((?:[^\\\\\\n>|#]|\\\\\\n)*)");
            for (guint line = 0; line < lines->len; line++)
                check_line(*page, lines->pdata[line]);
        }
    }
}

/* As GitHub names a heading. */
static const char *anchor_of(const char *heading)
{
    g_autoptr(GString) anchor = g_string_new(NULL);
    for (const char *at = heading; *at; at++) {
        if (*at == ' ' || *at == '-')
            g_string_append_c(anchor, '-');
        else if (g_ascii_isalnum(*at) || *at == '_')
            g_string_append_c(anchor, g_ascii_tolower(*at));
    }
    return textf("%s", anchor->str);
}

static bool has_anchor(const char *page, const char *anchor)
{
    g_autoptr(GPtrArray) headings = find_all(folder_read(page), "^#+ (.*)");
    for (guint at = 0; at < headings->len; at++)
        if (g_str_equal(anchor_of(headings->pdata[at]), anchor))
            return true;
    return false;
}

static bool leads_somewhere(const char *page, const char *link)
{
    g_autofree char *folder = g_path_get_dirname(page);
    int length = (int)strcspn(link, "#");
    const char *target = length > 0 ? textf("%s/%.*s", folder, length, link) : page;
    return g_file_test(target, G_FILE_TEST_EXISTS) && (!link[length] || has_anchor(target, link + length + 1));
}

Test(manual, every_link_between_its_pages_leads_to_a_file_and_its_heading)
{
    g_auto(GStrv) pages = list_pages();
    for (char **page = pages; *page; page++) {
        g_autoptr(GPtrArray) links = find_all(folder_read(*page), "\\]\\(([^:)]+)\\)");
        for (guint at = 0; at < links->len; at++)
            cr_expect(leads_somewhere(*page, links->pdata[at]), "%s: %s", *page, (char *)links->pdata[at]);
    }
}

Test(manual, the_readme_links_to_every_page)
{
    const char *readme = folder_read(BERTH_SOURCE_DIR "/README.md");
    g_auto(GStrv) pages = g_strsplit(shell_ok("cd '%s' && ls docs/*.md", BERTH_SOURCE_DIR), "\n", 0);
    for (char **page = pages; *page; page++)
        cr_expect_not_null(strstr(readme, textf("](%s)", *page)), "%s", *page);
}
