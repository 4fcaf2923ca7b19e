#include <criterion/criterion.h>

#include "support/expect.h"

TestSuite(queues, .timeout = 120);

static const char *const every_setting =
    "{'weight': 0.1, 'min': {'cpu': 1.5, 'memory': '12.5%', 'tpu': 0}, 'max': '99.999%', 'policy': 'fifo',"
    "'share_between': 'jobs', 'max_running_jobs': 0, 'closed': true, 'reserve_after': 'never',"
    "'user_limit': {'min_percent': 25, 'factor': 2, 'weights': {'ann': 1.5}, 'max': {'gpu': 2.5}, 'max_running_jobs': "
    "3},"
    "'preemption': {'after': 0.25, 'share_threshold': 0.5, 'hold': 60, 'max_grace': 0, 'protected': false},"
    "'defaults': {'resources': {'disk': 1048576}, 'time_limit': 60}, 'max_time_limit': 3600, 'max_priority': -1,"
    "'submitters': []}";

Test(queues, what_get_gives_can_be_put_back_and_changes_nothing)
{
    struct test_server *server = test_server_start(NULL);
    expect_like(server_call(server, "PUT", "/v1/queues/lab", every_setting), every_setting);
    const char *const paths[] = {"/v1/queues/lab", "/v1/queues/default", "/v1/queues/root"};
    for (size_t index = 0; index < G_N_ELEMENTS(paths); index++) {
        const char *shown = server_ask(server, .path = paths[index])->body->str;
        struct reply *again = server_ask(server, .method = "PUT", .path = paths[index], .body = shown);
        cr_assert_eq(again->status, 200);
        cr_assert_str_eq(again->body->str, shown);
    }
    test_server_stop(server);
    test_server_restart(server);
    expect_like(server_call(server, "PATCH", "/v1/queues/lab", NULL), every_setting);
    test_server_stop(server);
}

Test(queues, a_patch_merges_at_every_level_and_null_clears)
{
    struct test_server *server = test_server_start(NULL);
    server_call(server, "PUT", "/v1/queues/lab", every_setting);
    const cJSON *queue =
        server_call(server, "PATCH", "/v1/queues/lab",
                    "{'weight': null, 'min': {'memory': null, 'gpu': 1}, 'max': {'cpu': 8}, 'defaults': null, "
                    "'submitters': ['bob'],"
                    "'user_limit': {'weights': {'ann': null, 'bob': 2}}, 'preemption': {'after': null, 'hold': '2m'}}");
    expect_like(
        queue, "{'weight': 1, 'policy': 'fifo', 'defaults': null, 'submitters': ['bob'], 'user_limit': {'factor': 2}}");
    expect_equal(json_get(queue, "min"), "{'cpu': 1.5, 'gpu': 1, 'tpu': 0}");
    expect_equal(json_get(queue, "max"), "{'cpu': 8}");
    expect_equal(json_at(queue, "user_limit.weights"), "{'bob': 2}");
    expect_equal(json_get(queue, "preemption"),
                 "{'share_threshold': 0.5, 'hold': 120, 'max_grace': 0, 'protected': false}");
    expect_error(server_ask(server, .method = "PATCH", .path = "/v1/queues/missing"), 404, "");
    test_server_stop(server);
}

static const struct bad_body bad_settings[] = {
    {"'weight': -1", "weight"},
    {"'weight': 1e999", "weight"},
    {"'weight': 1e-300", "weight"},
    {"'wieght': null", "wieght"},
    {"'min': '101%'", "min"},
    {"'min': 4", "min"},
    {"'min': {'npu': 2}, 'max': {'npu': 1}", "min.npu"},
    {"'max': {'cpu': '-1%'}", "max.cpu"},
    {"'max': {'cpus': null}", "max.cpus"},
    {"'policy': 'lifo'", "policy"},
    {"'max_running_jobs': 1.5", "max_running_jobs"},
    {"'user_limit': {'min_percent': 101}", "user_limit.min_percent"},
    {"'user_limit': {'weights': {'ann': 1, 'a b': 1}}", "user_limit.weights.a b"},
    {"'user_limit': {'max': {'memory': 4}}", "user_limit.max.memory"},
    {"'preemption': true", "preemption"},
    {"'preemption': {'share_threshold': 1.1}", "preemption.share_threshold"},
    {"'preemption': {'hold': 'never'}", "preemption.hold"},
    {"'defaults': {'resources': {'cpu': 0}}", "defaults.resources.cpu"},
    {"'submitters': ['ann', 'a*']", "submitters[1]"},
    {NULL},
};

Test(queues, a_bad_setting_is_named_and_leaves_the_queue_as_it_was)
{
    struct test_server *server = test_server_start(NULL);
    server_call(server, "PUT", "/v1/queues/lab", every_setting);
    expect_invalid(server, "PUT", "/v1/queues/lab", "{'closed': false, %s}", bad_settings);
    expect_invalid(server, "PATCH", "/v1/queues/lab", "{'closed': false, %s}", bad_settings);
    expect_invalid(server, "PATCH", "/v1/queues/lab", "%s", (const struct bad_body[]){{"[1]", ""}, {NULL}});
    expect_like(server_get(server, "/v1/queues/lab"), every_setting);
    test_server_stop(server);
}

Test(queues, a_queue_shows_what_is_in_effect_beside_its_own_settings)
{
    struct test_server *server = test_server_start(NULL);
    server_call(server, "PUT", "/v1/queues/lab", "{'preemption': {'after': 5}, 'max_priority': 7}");
    server_call(server, "PUT", "/v1/queues/lab.ml", "{'max': {'cpu': '50%'}, 'preemption': {'hold': 1}}");
    server_beat(server, "n1", "{'resources': {'cpu': 4}}");
    server_submit(server, "{'command': 'a', 'count': 5, 'queue': 'lab.ml'}");
    server_await_starts(server, "n1", 2);
    expect_like(
        server_get(server, "/v1/queues/root.lab.ml"),
        "{'path': 'lab.ml', 'max_priority': null, 'used': {'cpu': 2}, 'fair_share': {'cpu': 2}, 'demand': {'cpu': 5},"
        "'tasks': {'pending': 3, 'running': 2}, 'jobs': {'unfinished': 1, 'running': 1},"
        "'effective': {'max': {'cpu': 2}, 'min': null, 'max_priority': 7, 'submitters': ['*'],"
        "'preemption': {'after': 5, 'hold': 1, 'max_grace': 300}}}");
    test_server_stop(server);
}

Test(queues, the_tree_is_listed_by_path_and_keeps_its_shape)
{
    struct test_server *server = test_server_start(NULL);
    cr_assert_eq(server_ask(server, .method = "PUT", .path = "/v1/queues/root.a")->status, 201);
    cr_assert_eq(server_ask(server, .method = "PUT", .path = "/v1/queues/a.b")->status, 201);
    cr_assert_eq(server_ask(server, .method = "PUT", .path = "/v1/queues/x.y")->status, 422);
    cr_assert_eq(server_ask(server, .method = "PUT", .path = "/v1/queues/a..b")->status, 422);
    cr_assert_eq(server_ask(server, .method = "DELETE", .path = "/v1/queues/a")->status, 409);
    const cJSON *page = server_get(server, "/v1/queues?limit=2");
    cr_assert_str_eq(column(page, "path"), "a a.b");
    expect_like(server_call(server, "DELETE", "/v1/queues/a.b", NULL), "{'path': 'a.b'}");
    cr_assert_str_eq(column(server_get(server, textf("/v1/queues?after=%s", text_at(page, "next"))), "path"),
                     "default root");
    test_server_stop(server);
}

Test(queues, several_are_set_in_order_and_outlast_a_restart)
{
    struct test_server *server = test_server_start(NULL);
    server_call(server, "PUT", "/v1/queues/lab", "{'policy': 'fifo', 'weight': 5}");
    const cJSON *set = server_call(server, "POST", "/v1/queues",
                                   "[{'path': 'root.lab'}, {'path': 'lab.ml', 'min': {'tpu': 2}},"
                                   "{'path': 'lab.ml.new', 'policy': 'fifo'}, {'path': 'root', 'submitters': []}]");
    cr_expect_str_eq(column(set, "path"), "lab lab.ml lab.ml.new root");
    test_server_stop(server);
    test_server_restart(server);
    expect_like(server_get(server, "/v1/queues/lab"),
                "{'policy': 'drf', 'weight': 1, 'effective': {'min': {'tpu': 2}}}");
    expect_like(server_get(server, "/v1/queues/lab.ml.new"), "{'policy': 'fifo', 'effective': {'submitters': []}}");
    test_server_stop(server);
}

Test(queues, one_fault_among_several_sets_none)
{
    struct test_server *server = test_server_start(NULL);
    server_call(server, "PUT", "/v1/queues/lab", NULL);
    server_submit(server, "{'command': 'true'}");
    const char *before = server_ask(server, .path = "/v1/queues")->body->str;
    const char *frame = "[{'path': 'new', 'policy': 'fifo'}, {'path': 'lab.ml'}, %s]";
    expect_invalid(server, "POST", "/v1/queues", frame,
                   (const struct bad_body[]){{"{}", "[2].path"},
                                             {"7", "[2]"},
                                             {"{'path': 'a b'}", "[2].path"},
                                             {"{'path': 'root.new'}", "[2].path"},
                                             {"{'path': 'no.parent'}", "[2].path"},
                                             {"{'path': 'a', 'weight': -1}", "[2].weight"},
                                             {"{'path': 'lab', 'policy': 'fifo'}", "[2].policy"},
                                             {"{'path': 'a', 'min': {'cpu': 2}, 'max': {'cpu': 1}}", "[2].min.cpu"},
                                             {NULL}});
    const char *const conflicts[] = {"{'path': 'default.child'}", "{'path': 'new.child'}"};
    for (size_t index = 0; index < G_N_ELEMENTS(conflicts); index++)
        expect_error(server_ask(server, .method = "POST", .path = "/v1/queues", .body = jsonf(frame, conflicts[index])),
                     409, "[2]");
    expect_error(server_ask(server, .method = "POST", .path = "/v1/queues"), 422, "");
    cr_expect_str_eq(server_ask(server, .path = "/v1/queues")->body->str, before);
    test_server_stop(server);
}
