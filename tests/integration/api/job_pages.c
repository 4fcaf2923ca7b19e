/* What the API has for the sake of a job's page: a map of its tasks, its pipeline, and what its state leaves unsaid. */
#include "support/expect.h"
#include "support/wait.h"

TestSuite(job_pages, .timeout = 120);

static const char *printed(const cJSON *value)
{
    char *text = cJSON_PrintUnformatted(value);
    const char *kept = textf("%s", g_strdelimit(text, "\"", '\''));
    cJSON_free(text);
    return kept;
}

static const char *items_at(const struct test_server *server, const char *path)
{
    return printed(json_get(server_get(server, path), "items"));
}

/* The names in a list, with a space after each. */
static const char *names_in(const cJSON *list)
{
    g_autoptr(GString) names = g_string_new(NULL);
    JSON_EACH(item, json_get(list, "items"))
        g_string_append_printf(names, "%s ", json_get_text(item, "name", "-"));
    return textf("%s", names->str);
}

static const cJSON *job_part(const struct test_server *server, const char *job, const char *part)
{
    return server_get(server, textf("/v1/jobs/%s%s", job, part));
}

static const char *start_one(struct test_server *server)
{
    const cJSON *orders = json_get(server_beat(server, "one", "{'resources': {'cpu': 1}, 'wait': '10s'}"), "start");
    while (cJSON_GetArraySize(orders) == 0)
        orders = json_get(server_beat(server, "one", "{'wait': '10s'}"), "start");
    return json_get_text(orders->child, "id", "");
}

Test(job_pages, a_map_counts_tasks_by_block_and_goes_by_their_indices)
{
    struct test_server *server = test_server_start(NULL);
    const char *job = server_submit(server, "{'command': 'true', 'indices': '10-50:10'}");
    server_call(server, "DELETE", textf("/v1/tasks/%s.30", job), NULL);
    cr_expect_str_eq(items_at(server, textf("/v1/jobs/%s/map?size=3", job)),
                     "[{'first':10,'last':30,'tasks':{'pending':2,'cancelled':1}},"
                     "{'first':40,'last':50,'tasks':{'pending':2}}]");
    cr_expect_str_eq(items_at(server, textf("/v1/jobs/%s/map?from=21&limit=1", job)),
                     "[{'first':30,'last':30,'tasks':{'cancelled':1}}]");
    cr_expect_str_eq(items_at(server, textf("/v1/jobs/%s/map?from=51", job)), "[]");
    cr_expect_eq(server_ask(server, .path = textf("/v1/jobs/%s/map?size=0", job))->status, 422);
    cr_expect_eq(server_ask(server, .path = "/v1/jobs/none/map")->status, 404);
    test_server_stop(server);
}

Test(job_pages, the_map_of_a_million_tasks_comes_in_pages_that_count_each_once)
{
    struct test_server *server = test_server_start(NULL);
    const char *job = server_submit(server, "{'command': 'true', 'count': 1000000}");
    int64_t counted = 0, pages = 0;
    for (const char *after = ""; after; pages++) {
        const cJSON *page = job_part(server, job, textf("/map?size=999&limit=10000%s", after));
        JSON_EACH(block, json_get(page, "items")) {
            cr_assert_eq(json_get_integer(block, "first", -1), counted);
            counted += json_get_integer(json_get(block, "tasks"), "pending", 0);
        }
        const char *next = json_get_text(page, "next", NULL);
        after = next ? textf("&after=%s", next) : NULL;
    }
    cr_expect_eq(counted, 1000000);
    cr_expect_gt(pages, 10);
    test_server_stop(server);
}

Test(job_pages, a_job_says_that_it_stops_and_its_rerun_what_it_skips)
{
    struct test_server *server = test_server_start(NULL);
    const char *job = server_submit(server, "{'command': 'true', 'count': 2}");
    server_beat(server, "one", textf("{'finished': [{'id': '%s', 'exit_code': 0}]}", start_one(server)));
    const char *second = start_one(server);
    server_beat(server, "one", textf("{'running': ['%s']}", second));
    cr_expect_null(json_get(job_part(server, job, ""), "stopping"));
    server_call(server, "DELETE", textf("/v1/jobs/%s", job), NULL);
    cr_expect(cJSON_IsTrue(json_get(job_part(server, job, ""), "stopping")));
    server_call(server, "POST", "/v1/nodes/one/cordon", NULL);
    server_beat(server, "one", textf("{'finished': [{'id': '%s', 'signal': 15}]}", second));
    cr_expect_null(json_get(job_part(server, job, ""), "stopping"));

    const cJSON *rerun = server_call(server, "POST", textf("/v1/jobs/%s/rerun", job), NULL);
    const char *id = json_get_text(rerun, "id", "");
    cr_expect_eq(json_get_integer(rerun, "skipped", -1), 1);
    cr_expect_str_eq(items_at(server, textf("/v1/jobs/%s/map?size=2", id)),
                     "[{'first':0,'last':1,'tasks':{'pending':1,'skipped':1}}]");
    const cJSON *run = json_get(job_part(server, id, "/tasks?skipped=false"), "items");
    cr_assert_eq(cJSON_GetArraySize(run), 1);
    cr_expect_eq(json_get_integer(run->child, "index", -1), 1);
    test_server_stop(server);
}

Test(job_pages, the_list_picks_out_held_jobs)
{
    struct test_server *server = test_server_start(NULL);
    server_submit(server, "{'command': 'true', 'name': 'free'}");
    server_submit(server, "{'command': 'true', 'name': 'held', 'held': true}");
    const char *ended = server_submit(server, "{'command': 'true', 'name': 'ended', 'held': true}");
    server_call(server, "DELETE", textf("/v1/jobs/%s", ended), NULL);
    cr_expect_str_eq(names_in(server_get(server, "/v1/jobs?held=true")), "held ");
    cr_expect_str_eq(names_in(server_get(server, "/v1/jobs?held=false")), "ended free ");
    cr_expect_eq(server_ask(server, .path = "/v1/jobs?held=perhaps")->status, 422);
    test_server_stop(server);
}

Test(job_pages, a_search_finds_a_job_by_its_number)
{
    struct test_server *server = test_server_start(NULL);
    server_submit(server, "{'command': 'true', 'name': 'wide', 'count': 123456}");
    server_submit(server, "{'command': 'true', 'name': 'next'}");
    cr_expect_str_eq(names_in(server_get(server, "/v1/jobs?search=123457")), "next ");
    cr_expect_str_eq(names_in(server_get(server, "/v1/jobs?search=123458")), "");
    test_server_stop(server);
}

Test(job_pages, a_pipeline_is_the_same_from_each_of_its_jobs_even_once_they_have_ended)
{
    struct test_server *server = test_server_start(NULL);
    const char *left = server_submit(server, "{'command': 'true', 'name': 'left'}");
    const char *right = server_submit(server, "{'command': 'true', 'name': 'right'}");
    const char *alone = server_submit(server, "{'command': 'true', 'name': 'alone'}");
    const char *join = server_submit(
        server, textf("{'command': 'true', 'name': 'join', 'after': [{'job': '%s'}, {'job': '%s', 'on': 'end'}]}", left,
                      right));
    server_call(server, "DELETE", textf("/v1/jobs/%s", left), NULL);
    WAIT_UNTIL(g_str_equal(json_get_text(job_part(server, join, ""), "state", ""), "cancelled"));
    cr_expect_str_eq(names_in(job_part(server, left, "/pipeline")), "left join right ");
    cr_expect_str_eq(names_in(job_part(server, right, "/pipeline")), "right join left ");
    cr_expect_str_eq(names_in(job_part(server, alone, "/pipeline")), "alone ");
    expect_like(job_part(server, left, "/pipeline"), "{'truncated': false, 'partial': false}");
    expect_like(json_get(json_get(job_part(server, join, "/pipeline"), "items")->child, "after"),
                textf("[{'job':'%s','on':'success'},{'job':'%s','on':'end'}]", left, right));
    test_server_stop(server);
}

Test(job_pages, a_pipeline_has_a_dependant_that_waits_however_far_off_and_says_when_others_may_be_missing)
{
    struct test_server *server = test_server_start(NULL);
    const char *first = server_submit(server, "{'command': 'true', 'name': 'first'}");
    /* So many dependencies between the two that the search among neighbours stops short of them. */
    g_autoptr(GString) between = g_string_new("[{'command': 'true'}");
    for (int job = 1; job < 210; job++) {
        g_string_append(between, ", {'command': 'true', 'after': [{'index': 0}");
        for (int earlier = 1; earlier < job; earlier++)
            g_string_append_printf(between, ", {'index': %d}", earlier);
        g_string_append(between, "]}");
    }
    server_call(server, "POST", "/v1/jobs", g_string_append(between, "]")->str);
    const char *late =
        server_submit(server, textf("{'command': 'true', 'name': 'late', 'after': [{'job': '%s'}]}", first));
    cr_expect_str_eq(names_in(job_part(server, first, "/pipeline")), "first late ");
    expect_like(job_part(server, first, "/pipeline"), "{'truncated': false, 'partial': true}");
    expect_like(job_part(server, late, "/pipeline"), "{'truncated': false, 'partial': true}");
    test_server_stop(server);
}

Test(job_pages, a_long_pipeline_is_cut_around_the_job)
{
    struct test_server *server = test_server_start(NULL);
    g_autoptr(GString) chain = g_string_new("[{'command': 'true'}");
    for (int step = 1; step < 300; step++)
        g_string_append_printf(chain, ", {'command': 'true', 'name': 's%d', 'after': [{'index': %d}]}", step, step - 1);
    const cJSON *jobs = json_get(server_call(server, "POST", "/v1/jobs", g_string_append(chain, "]")->str), "items");
    const cJSON *pipeline = job_part(server, json_get_text(cJSON_GetArrayItem(jobs, 150), "id", ""), "/pipeline");
    cr_expect(cJSON_IsTrue(json_get(pipeline, "truncated")));
    cr_expect_eq(cJSON_GetArraySize(json_get(pipeline, "items")), 100);
    cr_expect(g_str_has_prefix(names_in(pipeline), "s150 s151 s149 s152 "));
    test_server_stop(server);
}

Test(job_pages, why_says_when_a_job_passes_a_limit_all_by_itself)
{
    static const struct {
        const char *queue, *job, *words;
    } cases[] = {
        {"{'max': {'cpu': 1}}", "'resources': {'cpu': 2}", "never start while queue 'q0' may use 1 cpu"},
        {"{'max': {'cpu': 3}}", "'gang': true, 'count': 4, 'held': true", "never start while queue 'q1' may use 3 cpu"},
        {"{'user_limit': {'max': {'cpu': 1}}}", "'resources': {'cpu': 2}",
         "never start while user 'ann' in queue 'q2'"},
        {"{'max_running_jobs': 0}", "'count': 1", "never start while queue 'q3' may run 0 jobs"},
        {"{'max': {'cpu': 1}}", "'count': 2", NULL},
    };
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "one", "{'resources': {'cpu': 8}}");
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        server_call(server, "PUT", textf("/v1/queues/q%zu", index), cases[index].queue);
        const char *job = server_submit(
            server, textf("{'command': 'true', 'user': 'ann', 'queue': 'q%zu', %s}", index, cases[index].job));
        const cJSON *why = job_part(server, job, "/why");
        const char *message = json_get_text(why, "message", "");
        cr_expect_eq(cJSON_IsTrue(json_get(why, "never")), cases[index].words != NULL, "%s", message);
        cr_expect(cases[index].words ? strstr(message, cases[index].words) != NULL : !strstr(message, "never"), "%s",
                  message);
    }
    test_server_stop(server);
}
