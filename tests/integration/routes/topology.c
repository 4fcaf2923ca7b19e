/* `same` and `near` through the API. */
#include <criterion/criterion.h>

#include "support/expect.h"
#include "support/wait.h"

TestSuite(topology_routes, .timeout = 120);

static struct test_server *start_with_two_racks(void)
{
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "small", "{'resources': {'cpu': 2}, 'labels': {'rack': 'a', 'zone': 'east'}}");
    server_beat(server, "large", "{'resources': {'cpu': 3}, 'labels': {'rack': 'b', 'zone': 'east'}}");
    return server;
}

Test(topology_routes, a_gang_is_rehearsed_placed_and_shown_with_its_constraints_after_a_restart)
{
    struct test_server *server = start_with_two_racks();
    const char *constraints = "[{'label': 'zone', 'same': true}, {'label': 'rack', 'near': true}]";
    const char *gang = textf("{'command': 'a', 'gang': true, 'count': 3, 'constraints': %s}", constraints);
    expect_like(server_call(server, "POST", "/v1/jobs?dry_run=true", gang),
                "{'placements': [{'node': 'large'}, {'node': 'large'}, {'node': 'large'}]}");
    const char *id = server_submit(server, gang);
    server_await_starts(server, "large", 3);
    test_server_stop(server);
    test_server_restart(server);
    expect_equal(json_get(server_get(server, textf("/v1/jobs/%s", id)), "constraints"), constraints);
    test_server_stop(server);
}

Test(topology_routes, why_counts_the_nodes_that_same_rules_out)
{
    struct test_server *server = start_with_two_racks();
    const char *id =
        server_submit(server, "{'command': 'a', 'count': 9, 'constraints': [{'label': 'rack', 'same': true}]}");
    server_await_starts(server, "large", 3);
    expect_like(server_get(server, textf("/v1/jobs/%s/why", id)),
                "{'reason': 'resources', 'nodes': {'total': 2, 'same': 1, 'insufficient_cpu': 1}}");
    test_server_stop(server);
}

Test(topology_routes, a_constraint_that_is_false_or_two_at_once_or_one_too_many_is_refused)
{
    struct test_server *server = test_server_start(NULL);
    const char *level = "{'label': 'a', 'near': true}";
    const char *cases[][2] = {
        {"{'label': 'a', 'same': false}", "constraints[0].same"},
        {"{'label': 'a', 'near': 'yes'}", "constraints[0].near"},
        {"{'label': 'a', 'same': true, 'limit': 1}", "constraints[0]"},
        {textf("%s, %s, %s, %s, %s", level, level, level, level, level), "constraints"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        struct reply *reply = server_ask(server, .method = "POST", .path = "/v1/jobs",
                                         .body = jsonf("{'command': 'a', 'constraints': [%s]}", cases[index][0]));
        cr_expect_eq(reply->status, 422);
        cr_expect_str_eq(reply_error(reply, "field"), cases[index][1]);
    }
    test_server_stop(server);
}
