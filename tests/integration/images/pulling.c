/* How a node gets images, keeps them and drops them. */
#include "integration/images/node.h"

TestSuite(images_pulling, .timeout = 120);

static void start(void)
{
    node_begin(false);
    node_start_agent("", "");
}

static const char *push_version(const char *version)
{
    return registry_push(node.registry, "t/a", textf("echo %s > version", version), "");
}

static const char *submit_held(const char *image, const char *fields)
{
    node_hold_pulls(true);
    const char *job = node_submit(image, "cat /version", fields);
    WAIT_UNTIL(json_get_bool(node_attempt(job), "pulling") && node_count_calls("copy") > 0);
    return job;
}

/* As the agent sees it, which may have its own file system there. */
static bool is_empty(const char *folder)
{
    g_autoptr(GDir) entries =
        g_dir_open(textf("/proc/%d/root%s", node.agent->pid, folder_path("agent/images/%s", folder)), 0, NULL);
    return !entries || !g_dir_read_name(entries);
}

Test(images_pulling, one_pull_serves_all_tasks_and_each_records_the_digest)
{
    start();
    const char *image = push_version("one"), *digest = registry_last_digest();
    const char *sweep = node_submit(image, "true", "'count': 40");
    cr_assert_str_eq(node_final_state(sweep), "succeeded");
    expect_output(textf("%s@%s", image, digest), "cat /version", "", "one\n");
    cr_expect_eq(node_count_calls("copy"), 1);
    cr_expect_eq(node_count_calls("inspect --raw"), 1);
    JSON_EACH(task, json_get(server_get(node.server, textf("/v1/jobs/%s/tasks", sweep)), "items"))
        cr_expect_str_eq(text_at(task, "attempts.0.image_digest"), digest);
    expect_equal(json_get(server_get(node.server, "/v1/nodes/n1"), "images"),
                 textf("['%1$s:latest', '%1$s@%2$s']", image, digest));
    WAIT_UNTIL(is_empty("pins"));
    node_end();
}

Test(images_pulling, a_job_keeps_its_digest_while_the_next_gets_what_the_tag_has_become)
{
    start();
    const char *image = push_version("one"), *first = submit_held(image, "'count': 2, 'max_parallel': 1");
    push_version("two");
    node_hold_pulls(false);
    expect_output(image, "cat /version", "", "two\n");
    cr_assert_str_eq(node_final_state(first), "succeeded");
    cr_expect_str_eq(server_ask(node.server, .path = textf("/v1/tasks/%s.1/logs", first))->body->str, "one\n");
    node_end();
}

Test(images_pulling, the_cache_serves_while_the_registry_is_down_even_after_a_restart)
{
    start();
    const char *image = push_version("one");
    expect_output(image, "cat /version", "", "one\n");
    process_kill(node.registry->process);
    process_stop(node.agent);
    process_restart(node.agent);
    expect_output(image, "cat /version", "", "one\n");
    expect_within(node_refusal(node_submit(textf("%s:other", image), "true", "")), "connection refused");
    node_end();
}

Test(images_pulling, other_tasks_go_on_during_a_pull_which_does_not_count_against_the_time_limit)
{
    start();
    const char *job = submit_held(push_version("one"), "'time_limit': '2s'");
    cr_assert_str_eq(node_final_state(server_submit(node.server, "{'command': 'sleep 2.1'}")), "succeeded");
    expect_like(server_get(node.server, textf("/v1/tasks/%s.0", job)), "{'state': 'assigned'}");
    node_hold_pulls(false);
    cr_expect_str_eq(node_output(job), "one\n");
    expect_like(node_attempt(job), "{'pulling': false}");
    node_end();
}

Test(images_pulling, a_task_that_waits_for_its_image_takes_no_signal)
{
    start();
    const char *job = submit_held(push_version("one"), "");
    const struct reply *reply = server_ask(node.server, "POST", textf("/v1/jobs/%s/signal", job), "{\"signal\": 9}");
    cr_expect_str_eq(reply_error(reply, "code"), "not_running");
    node_hold_pulls(false);
    cr_expect_str_eq(node_output(job), "one\n");
    node_end();
}

Test(images_pulling, cancelling_its_last_task_ends_a_pull_and_leaves_nothing)
{
    start();
    const char *job = submit_held(push_version("one"), "");
    server_call(node.server, "DELETE", textf("/v1/jobs/%s", job), NULL);
    cr_assert_str_eq(node_final_state(job), "cancelled");
    expect_like(node_attempt(job), "{'started_at': null, 'pulling': false}");
    WAIT_UNTIL(is_empty("scratch"));
    node_end();
}

Test(images_pulling, a_pull_that_dies_with_the_agent_is_done_again_for_the_same_attempt)
{
    start();
    const char *job = submit_held(push_version("one"), "'requeue': false");
    process_kill(node.agent);
    node_hold_pulls(false);
    process_restart(node.agent);
    cr_expect_str_eq(node_output(job), "one\n");
    expect_like(node_attempt(job), "{'number': 0}");
    WAIT_UNTIL(is_empty("scratch"));
    node_end();
}

Test(images_pulling, a_missing_image_fails_its_tasks_by_name_and_rests_no_node)
{
    start();
    const char *message = node_refusal(node_submit(textf("%s/t/denied:v1", node.registry->host), "true", "'count': 8"));
    expect_within(message, "t/denied:v1: the registry does not have it");
    expect_like(server_get(node.server, "/v1/nodes/n1"), "{'resting_until': null}");
    node_end();
}

Test(images_pulling, a_password_opens_the_registry_and_is_never_shown)
{
    node_begin(true);
    const char *image = push_version("one"), *right = folder_read(node.registry->auth_path);
    const char *wrong = "YW5uOndyb25n"; /* ann:wrong */
    folder_write("given.json", jsonf("{'auths': {'%s': {'auth': '%s'}}}", node.registry->host, wrong));
    node_start_agent("", "--registry-auth given.json");
    const char *message = node_refusal(node_submit(image, "true", ""));
    expect_within(message, "the registry refuses the node");
    folder_write("given.json", right);
    expect_output(image, "cat /version", "", "one\n");
    const char *told = textf("%s %s %s", message, process_log(node.agent), folder_read(folder_path("calls")));
    cr_expect(!strstr(told, wrong) && !strstr(told, "ann:") && !strstr(told, REGISTRY_PASSWORD), "%s", told);
    node_end();
}

static const char *push_large(const char *name, int mebibytes)
{
    return registry_push(node.registry, name, textf("head -c %dM /dev/zero > large", mebibytes), "");
}

static const char *images_of_node(void)
{
    g_autofree char *text = cJSON_PrintUnformatted(json_get(server_get(node.server, "/v1/nodes/n1"), "images"));
    return textf("%s", text);
}

/* The disk holds two of these images. */
Test(images_pulling, a_full_disk_drops_unused_images_and_never_one_that_an_earlier_agent_put_to_use)
{
    node_begin(false);
    node_start_agent("mkdir agent; mount -t tmpfs -o size=64m,mode=711 none agent", "");
    const char *busy = node_submit(push_large("t/busy", 20), "echo up; exec sleep 100", "");
    WAIT_UNTIL(json_get(node_attempt(busy), "started_at"));
    process_kill(node.agent);
    process_restart(node.agent);
    expect_output(push_large("t/first", 20), "true", "", "");
    expect_output(push_large("t/second", 20), "true", "", "");
    WAIT_UNTIL(strstr(images_of_node(), "t/second"));
    cr_expect(strstr(images_of_node(), "t/busy") && !strstr(images_of_node(), "t/first"), "%s", images_of_node());

    expect_within(node_refusal(node_submit(push_large("t/huge", 70), "true", "")), "no room");
    cr_expect(strstr(images_of_node(), "t/busy"));
    server_call(node.server, "DELETE", textf("/v1/jobs/%s", busy), NULL);
    cr_assert_str_eq(node_final_state(busy), "cancelled");
    node_end();
}

Test(images_pulling, a_node_without_the_tools_gets_no_image_and_both_it_and_why_say_so)
{
    node_begin(false);
    node_start_agent("mount --bind /dev/null $(command -v umoci)", "");
    const char *job = node_submit(push_version("one"), "true", "");
    expect_within(text_at(server_get(node.server, textf("/v1/jobs/%s/why", job)), "message"), "cannot run images");
    expect_within(process_log(node.agent), "umoci is not installed");
    node_end();
}
