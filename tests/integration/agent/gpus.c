/* The real agent and server, with a stand-in for NVIDIA's library. Denying devices takes a real kernel: tests/vm. */
#include "integration/agent/shell.h"
#include "support/expect.h"
#include "support/folder.h"
#include "support/wait.h"

TestSuite(agent_gpus, .timeout = 120);

#define A100 " NVIDIA A100-SXM4-80GB\n"
#define T4 " Tesla T4\n"

static struct test_server *server;
static struct process *agent;

static void set_cards(const char *lines)
{
    cr_assert(g_file_set_contents(folder_path("cards"), lines, -1, NULL));
}

static void await_node(const char *pattern)
{
    WAIT_UNTIL(json_is_like(json_first(json_get(server_get(server, "/v1/nodes"), "items")), pattern));
}

/* `visible` may be NULL. */
static void start_cluster(const char *visible)
{
    server = test_server_start(NULL);
    g_unsetenv("CUDA_VISIBLE_DEVICES");
    const char *token = "BERTH_TOKEN=" TEST_ADMIN_TOKEN, *library_path = "LD_LIBRARY_PATH=" BERTH_NVML_DIR;
    agent = process_start("agent",
                          WORDS(BERTH_PROGRAM, "agent", "--server", server->url, "--name", "n1", "--data-dir",
                                folder_path("agent"), "--run-as", g_get_user_name(), "--resources", "cpu=8"),
                          WORDS(token, library_path, textf("STAND_IN_GPUS=%s", folder_path("cards")),
                                visible ? textf("CUDA_VISIBLE_DEVICES=%s", visible) : NULL));
    await_node("{'state': 'ready'}");
}

static void stop_cluster(void)
{
    cr_assert_eq(process_stop(agent), 0, "%s", process_log(agent));
    test_server_stop(server);
}

static const char *final_state(const char *job)
{
    return json_get_text(server_get(server, textf("/v1/jobs/%s?wait=60s", job)), "state", "");
}

/* Runs a job with these fields, and returns the devices that it was pointed to. */
static const char *devices_of(const char *fields)
{
    const char *job = server_submit(server, textf("{'command': 'printf %%s $CUDA_VISIBLE_DEVICES', %s}", fields));
    cr_assert_str_eq(final_state(job), "succeeded");
    return server_ask(server, .path = textf("/v1/jobs/%s/logs", job))->body->str;
}

static const char *device_of_model(const char *model)
{
    return devices_of(textf("'resources': {'gpu': 1}, 'constraints': [{'label': 'gpu_model', 'in': ['%s']}]", model));
}

Test(agent_gpus, a_job_gets_the_model_that_it_names_on_a_mixed_node)
{
    set_cards("fit 0" T4 "fit 1" A100 "fit 2 NVIDIA GeForce RTX 4090\n");
    start_cluster(NULL);
    cr_expect_str_eq(device_of_model("A100"), "1");
    cr_expect_str_eq(device_of_model("NVIDIA A100-SXM4-80GB"), "1");
    cr_expect_str_eq(device_of_model("RTX 4090"), "2");
    cr_expect_str_eq(device_of_model("t4"), "0");
    stop_cluster();
}

Test(agent_gpus, the_agent_offers_only_the_cards_of_its_own_variable)
{
    set_cards("fit 0" T4 "fit 1" A100 "fit 2" T4 "fit 3" A100);
    start_cluster("1,GPU-3");
    await_node("{'resources': {'gpu': 2}, 'labels': {'gpu_model': 'NVIDIA A100-SXM4-80GB'}, 'gpu_problems': []}");
    cr_expect_str_eq(devices_of("'resources': {'gpu': 2}"), "1,3");
    stop_cluster();
}

Test(agent_gpus, cards_that_are_unfit_get_no_task_and_the_node_says_why)
{
    set_cards("lost\nmig 1" A100 "denied\necc 3" A100 "fit 4" A100);
    start_cluster(NULL);
    await_node("{'capacity': {'gpu': 1}, 'unusable_gpus': [0, 1, 2]}");
    const cJSON *node = server_get(server, "/v1/nodes/n1");
    const char *const causes[] = {"fallen off the bus", "MIG", "uncorrectable", "denied"};
    for (int index = 0; index < (int)G_N_ELEMENTS(causes); index++)
        cr_expect(strstr(text_at(node, textf("gpu_problems.%d", index)), causes[index]), "%s", causes[index]);
    cr_expect_str_eq(device_of_model("A100"), "GPU-4-5eed");
    stop_cluster();
}

Test(agent_gpus, a_driver_that_comes_up_late_is_found)
{
    start_cluster(NULL);
    await_node("{'resources': {'gpu': 0}}");
    cr_expect(strstr(text_at(server_get(server, "/v1/nodes/n1"), "gpu_problems.0"), "not loaded"));
    set_cards("fit 0" T4);
    cr_expect_str_eq(device_of_model("T4"), "0");
    await_node("{'gpu_problems': []}");
    stop_cluster();
}

Test(agent_gpus, a_driver_that_hangs_holds_up_neither_other_tasks_nor_the_agents_end)
{
    set_cards("hung\n");
    start_cluster(NULL);
    cr_expect(strstr(text_at(server_get(server, "/v1/nodes/n1"), "gpu_problems.0"), "does not answer"));
    cr_expect_str_eq(devices_of("'resources': {'cpu': 1}"), "");
    stop_cluster();
}

Test(agent_gpus, a_card_that_dies_under_a_task_fails_no_other_and_is_used_again_once_mended)
{
    set_cards("fit 0" T4);
    start_cluster(NULL);
    const char *cards = folder_path("cards"), *lost = folder_write("lost", "lost\n");
    const char *job = server_submit(server, textf("{'command': '! mv %s %s && grep fit %s', 'count': 3, "
                                                  "'resources': {'gpu': 1}}",
                                                  lost, cards, cards));
    await_node("{'unusable_gpus': [0], 'tasks': 0}");
    expect_like(server_get(server, textf("/v1/jobs/%s", job)), "{'tasks': {'failed': 1, 'pending': 2}}");
    set_cards("fit 0" T4);
    final_state(job);
    expect_like(server_get(server, textf("/v1/jobs/%s", job)), "{'tasks': {'failed': 1, 'succeeded': 2}}");
    stop_cluster();
}

Test(agent_gpus, a_new_agent_does_not_give_away_a_running_tasks_card_when_another_has_vanished)
{
    set_cards("fit 0" T4 "fit 1" A100 "fit 2" T4);
    start_cluster(NULL);
    const char *job = server_submit(server, textf("{'command': 'echo $$ > %s; %s', 'resources': {'gpu': 1}, "
                                                  "'constraints': [{'label': 'gpu_model', 'in': ['A100']}]}",
                                                  folder_path("ready"), gate_wait()));
    pid_written_to("ready");
    cr_assert_eq(process_stop(agent), 0);
    set_cards("fit 1" A100 "fit 2" T4);
    process_restart(agent);
    await_node("{'unusable_gpus': [0]}");
    cr_expect_str_eq(devices_of("'resources': {'gpu': 1}"), "1");
    gate_open();
    cr_expect_str_eq(final_state(job), "succeeded");
    stop_cluster();
}

Test(agent_gpus, a_tasks_own_cards_are_shown_while_it_runs_and_their_mean_is_kept)
{
    set_cards("fit 0" A100 "fit 1" T4 "fit 2" T4);
    start_cluster(NULL);
    const char *job = server_submit(server, "{'command': 'sleep 100', 'resources': {'gpu': 2},"
                                            "'constraints': [{'label': 'gpu_model', 'in': ['T4']}]}");
    const cJSON *stats = NULL;
    WAIT_UNTIL(json_get(stats = server_ask(server, .path = textf("/v1/tasks/%s/stats", job))->json, "gpu_utilisation"));
    expect_like(
        stats, "{'gpus': [{'device': 1, 'utilisation': 50, 'memory': 53687091200}, {'device': 2, 'utilisation': 60}]}");
    server_call(server, "DELETE", textf("/v1/jobs/%s", job), NULL);
    cr_expect_str_eq(final_state(job), "cancelled");
    expect_like(server_get(server, textf("/v1/tasks/%s.0", job)), "{'attempts': [{'gpu_utilisation': 55}]}");
    stop_cluster();
}
