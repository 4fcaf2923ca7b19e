#include "integration/cli/shell.h"
#include "support/expect.h"

TestSuite(log_format, .timeout = 120);

Test(log_format, every_line_of_a_server_is_a_json_object)
{
    struct test_server *server = test_server_start(WORDS("--log-format", "json", "--log-level", "debug"));
    server_submit(server, "{'command': 'true'}");
    test_server_stop(server);

    g_autofree char *log = g_strchomp(g_strdup(process_log(server->process)));
    g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
    cr_assert_gt(g_strv_length(lines), 1);
    for (char **line = lines; *line; line++) {
        g_autoptr(cJSON) entry = cJSON_ParseWithOpts(*line, NULL, true);
        cr_assert(entry, "not JSON: %s", *line);
        cr_expect_gt(json_get_time(entry, "time", 0), 0);
        expect_match(text_at(entry, "level"), "^(debug|info|warn)$");
        cr_expect_str_not_empty(text_at(entry, "message"));
    }
}

Test(log_format, the_error_that_ends_an_agent_is_json_too_whatever_text_it_quotes)
{
    struct shell *agent = shell_run("BERTH_LOG_FORMAT=json berth agent --token-file $'a\"b\\\\c\\n\\e'");
    cr_assert_neq(agent->status, 0);
    g_autoptr(cJSON) entry = cJSON_ParseWithOpts(agent->err, NULL, true);
    cr_assert(entry, "not JSON: %s", agent->err);
    cr_expect_str_eq(text_at(entry, "level"), "error");
    cr_expect(strstr(text_at(entry, "message"), "a\"b\\c\\n\\x1b"), "%s", agent->err);
}
