/* The real agent, with the real server. */
#include "agent/heartbeat/identity.h"
#include "agent/machine/directory.h"
#include "integration/agent/shell.h"
#include "support/certificate.h"
#include "support/folder.h"
#include "support/port.h"
#include "support/redis.h"
#include "support/server.h"
#include "support/wait.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/sysinfo.h>
#include <unistd.h>

TestSuite(agent_cluster, .timeout = 120);

static struct test_server *server;
static struct process *agent;

/* Node n1, with its data in the folder `name`. `flags` and `variable` may be NULL. */
static struct process *launch_agent(const char *name, const char *servers, const char *const *flags,
                                    const char *variable)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, BERTH_PROGRAM, "agent", "--server", servers, "--name", "n1", "--data-dir",
                            folder_path("%s", name), "--run-as", g_get_user_name(), NULL);
    if (flags)
        g_strv_builder_addv(builder, (const char **)flags);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    const char *token = "BERTH_TOKEN=" TEST_ADMIN_TOKEN, *library_path = "LD_LIBRARY_PATH=" BERTH_NVML_DIR;
    return process_start(name, (const char *const *)argv, WORDS(token, library_path, variable));
}

static void wait_for_node(void)
{
    WAIT_UNTIL(server_ask(server, .path = "/v1/nodes/n1")->status == 200);
}

static void start_cluster(const char *const *server_flags)
{
    server = test_server_start(server_flags);
    agent = launch_agent("agent", server->url, WORDS("--resources", "cpu=16"), NULL);
    wait_for_node();
}

/* The pid that holds the keeper's lock, or 0. */
static pid_t keeper_pid(void)
{
    int fd = open(folder_path("agent/keeper.lock"), O_RDONLY | O_CLOEXEC);
    struct flock lock = {.l_type = F_WRLCK};
    cr_assert_eq(fcntl(fd, F_GETLK, &lock), 0);
    close(fd);
    return lock.l_type == F_UNLCK ? 0 : lock.l_pid;
}

static void stop_cluster(void)
{
    pid_t keeper = keeper_pid();
    cr_assert_eq(process_stop(agent), 0, "%s", process_log(agent));
    WAIT_UNTIL(!pid_is_alive(keeper));
    const char *keeper_log = folder_read(folder_path("agent/keeper.log"));
    cr_assert(!strstr(keeper_log, "Sanitizer") && !strstr(keeper_log, "runtime error"), "%s", keeper_log);
    test_server_stop(server);
}

static const char *submit(const char *shell)
{
    return server_submit(server, textf("{'command': '%s'}", shell));
}

/* One that adds its pid to the file `runs`, waits at the gate and exits with 7. */
static const char *submit_long(void)
{
    const char *job = submit(textf("echo $$ >> %s; %s; exit 7", folder_path("runs"), gate_wait()));
    pid_written_to("runs");
    return job;
}

static const char *final_state(const char *job)
{
    return json_get_text(server_get(server, textf("/v1/jobs/%s?wait=60s", job)), "state", "");
}

static const cJSON *attempts_of(const char *job)
{
    return json_get(server_get(server, textf("/v1/tasks/%s.0", job)), "attempts");
}

static void expect_one_whole_run(const char *job)
{
    cr_assert_str_eq(final_state(job), "failed");
    cr_assert_eq(json_get_integer(json_first(attempts_of(job)), "exit_code", -1), 7);
    cr_assert_str_eq(folder_read(folder_path("runs")), textf("%d\n", pid_written_to("runs")));
}

static struct reply *logs_of(const char *job, const char *query)
{
    return server_ask(server, .path = textf("/v1/jobs/%s/logs?%s", job, query));
}

Test(agent_cluster, a_time_limit_that_changes_while_the_agent_is_away_reaches_the_running_attempt)
{
    start_cluster(NULL);
    const char *job = submit_long(), *path = textf("/v1/jobs/%s", job);
    server_call(server, "PATCH", path, "{'time_limit': '1h'}");
    cr_assert_eq(process_stop(agent), 0);
    server_call(server, "PATCH", path, "{'time_limit': '2ms'}");
    process_kill(server->process);
    test_server_restart(server);
    process_restart(agent);
    cr_assert_str_eq(final_state(job), "failed");
    cr_assert_str_eq(json_get_text(json_first(attempts_of(job)), "reason", ""), "time_limit");
    cr_assert_eq(json_get_thousandths(json_first(attempts_of(job)), "time_limit", 0), 2);
    stop_cluster();
}

Test(agent_cluster, the_node_offers_what_was_detected_under_what_the_flags_say)
{
    server = test_server_start(NULL);
    agent = launch_agent(
        "agent", server->url, WORDS("--resources", "cpu=1500m, fpga=2", "--label", "jvm=17", "--label", "jvm=21"),
        textf("STAND_IN_GPUS=%s", folder_write("cards", "fit 0 NVIDIA A100\nfit 1 NVIDIA A100\nlost\n")));
    wait_for_node();
    const cJSON *node = server_get(server, "/v1/nodes/n1"), *resources = json_get(node, "resources");
    struct sysinfo machine;
    sysinfo(&machine);
    int64_t memory_bytes = json_get_integer(resources, "memory", 0);
    cr_assert(memory_bytes > 0 && memory_bytes <= (int64_t)machine.totalram * machine.mem_unit);
    cr_assert_gt(json_get_integer(resources, "disk", 0), 0);
    cr_assert_eq(json_get_thousandths(resources, "cpu", 0), 1500);
    cr_assert(json_get_integer(resources, "fpga", 0) == 2 && json_get_integer(resources, "gpu", 0) == 3);
    cr_assert_eq(cJSON_GetArraySize(json_get(json_get(node, "labels"), "jvm")), 2);

    const char *job = server_submit(server, "{'command': 'echo $CUDA_VISIBLE_DEVICES', 'resources': {'gpu': 2},"
                                            "'constraints': [{'label': 'gpu_model', 'in': ['NVIDIA A100']}]}");
    cr_assert_str_eq(final_state(job), "succeeded");
    cr_assert_str_eq(logs_of(job, "")->body->str, "0,1\n");
    stop_cluster();
}

static void expect_refusal(const char *const *flags, const char *words)
{
    struct process *refused = launch_agent("agent", server->url, flags, NULL);
    cr_assert_neq(process_wait(refused), 0);
    cr_assert(process_printed(refused, words), "%s", process_log(refused));
}

Test(agent_cluster, a_mistake_in_its_setup_ends_the_agent_with_the_cause)
{
    server = test_server_start(NULL);
    expect_refusal(WORDS("--resources", "cpu"), "NAME=AMOUNT");
    expect_refusal(WORDS("--resources", "memory=8"), "resources.memory");
    expect_refusal(WORDS("--resources", "cpus=8"), "resources.cpus");
    expect_refusal(WORDS("--label", "rack"), "KEY=VALUE");
    expect_refusal(WORDS("--token", "not-the-right-token"), "does not accept this token");
    agent = launch_agent("agent", server->url, NULL, NULL);
    wait_for_node();
    expect_refusal(NULL, "in use by another agent");
    stop_cluster();
}

Test(agent_cluster, each_task_of_a_sweep_runs_exactly_once_although_the_agent_is_killed)
{
    enum { COUNT = 300, KILLS = 3 };
    start_cluster(NULL);
    const char *runs = folder_path("runs");
    const char *job =
        server_submit(server, textf("{'command': 'echo $BERTH_TASK_INDEX >> %s', 'count': %d}", runs, COUNT));
    for (size_t kills = 1; kills <= KILLS; kills++) {
        WAIT_UNTIL(strlen(folder_read(runs)) > 200 * kills);
        process_kill(agent);
        process_restart(agent);
    }
    cr_assert_str_eq(final_state(job), "succeeded");
    g_auto(GStrv) lines = g_strsplit(folder_read(runs), "\n", -1);
    cr_assert_eq(g_strv_length(lines), COUNT + 1);
    for (int index = 0; index < COUNT; index++)
        cr_assert(g_strv_contains((const char *const *)lines, textf("%d", index)));
    stop_cluster();
}

Test(agent_cluster, an_outcome_outlasts_the_absence_of_server_agent_and_keeper_at_once)
{
    start_cluster(NULL);
    const char *job = submit_long();
    pid_t keeper = keeper_pid();
    test_server_stop(server);
    cr_assert_eq(process_stop(agent), 0);
    cr_assert(pid_is_alive(pid_written_to("runs")));
    gate_open();
    WAIT_UNTIL(!pid_is_alive(keeper));
    process_restart(agent);
    test_server_restart(server);
    expect_one_whole_run(job);
    stop_cluster();
}

Test(agent_cluster, a_killed_keeper_is_replaced_and_its_task_runs_again_as_a_new_attempt)
{
    start_cluster(NULL);
    const char *job = submit_long();
    cr_assert_eq(kill(keeper_pid(), SIGKILL), 0);
    WAIT_UNTIL(cJSON_GetArraySize(attempts_of(job)) == 2);
    cr_assert_not(pid_is_alive(pid_written_to("runs")));
    cr_assert_str_eq(json_get_text(json_first(attempts_of(job)), "reason", ""), "lost");
    gate_open();
    cr_assert_str_eq(final_state(job), "failed");
    stop_cluster();
}

Test(agent_cluster, the_agent_leaves_a_dead_replica_and_a_frozen_one_for_the_next)
{
    const char *const *flags = WORDS("--redis", redis_start(NULL)->url, "--node-timeout", "6s");
    server = test_server_start(flags);
    struct test_server *frozen = test_server_start(flags);
    agent = launch_agent("agent", textf("127.0.0.1:%d,%s,%s", port_reserve(), frozen->url, server->url), NULL, NULL);
    const char *job = submit_long();
    process_signal(frozen->process, SIGSTOP);
    gate_open();
    expect_one_whole_run(job);
    process_kill(frozen->process);
    stop_cluster();
}

Test(agent_cluster, an_agent_whose_clock_went_back_catches_up_with_its_own_sequence)
{
    server = test_server_start(NULL);
    struct identity identity;
    struct error error;
    cr_assert(directory_make(folder_path("agent"), &error) && identity_load(&identity, folder_path("agent"), &error));
    server_beat(server, "n1", textf("{'resources': {'cpu': 1}, 'session': '%s', 'seq': 9e13}", identity.session));
    identity_clear(&identity);
    agent = launch_agent("agent", server->url, NULL, NULL);
    cr_assert_str_eq(final_state(submit("true")), "succeeded");
    stop_cluster();
}

Test(agent_cluster, a_namesake_waits_until_the_first_node_is_lost)
{
    server = test_server_start(WORDS("--node-timeout", "2s"));
    server_beat(server, "n1", "{'resources': {'cpu': 0.5}, 'session': 'first'}");
    agent = launch_agent("agent", server->url, WORDS("--resources", "cpu=1"), NULL);
    WAIT_UNTIL((server_beat(server, "n1", "{'session': 'first'}"), process_printed(agent, "will be repeated")));
    cr_assert_str_eq(final_state(submit("true")), "succeeded");
    stop_cluster();
}

Test(agent_cluster, another_cluster_is_not_joined_and_stops_nothing)
{
    start_cluster(NULL);
    const char *job = submit_long();
    process_stop(agent);
    struct test_server *other = test_server_start(NULL);
    agent = launch_agent("agent", textf("%s,%s", other->url, server->url), NULL, NULL);
    WAIT_UNTIL(process_printed(agent, "To move this node"));
    gate_open();
    expect_one_whole_run(job);
    cr_assert_eq(server_ask(other, .path = "/v1/nodes/n1")->status, 404);
    stop_cluster();
}

Test(agent_cluster, a_node_that_was_deleted_registers_again)
{
    start_cluster(WORDS("--node-timeout", "3s"));
    server_call(server, "DELETE", "/v1/nodes/n1", NULL);
    cr_assert_str_eq(final_state(submit("true")), "succeeded");
    stop_cluster();
}

Test(agent_cluster, a_follower_sees_output_as_it_comes_and_then_the_end)
{
    start_cluster(NULL);
    const char *job = submit(textf("echo one; %s; echo two >&2", gate_wait()));
    WAIT_UNTIL(json_first(attempts_of(job)));
    struct reply *reply = server_begin(server, (struct question){.path = textf("/v1/jobs/%s/logs?follow=true", job)});
    WAIT_UNTIL(g_str_equal(reply_poll(reply)->body->str, "one\n"));
    cr_assert_str_eq(logs_of(job, "")->body->str, "one\n");
    gate_open();
    cr_assert(reply_wait(reply)->is_whole);
    cr_assert_str_eq(reply->body->str, "one\ntwo\n");
    stop_cluster();
}

Test(agent_cluster, logs_of_many_chunks_arrive_whole_and_absent_ones_say_why)
{
    enum { LINES = 300000 };
    start_cluster(NULL);
    const char *job = submit(textf("seq %d", LINES));
    const char *redirected = server_submit(server, "{'command': 'echo hidden', 'output': 'out.txt'}");
    cr_assert(g_str_equal(final_state(job), "succeeded") && g_str_equal(final_state(redirected), "succeeded"));
    g_autoptr(GString) expected = g_string_new(NULL);
    for (int line = 1; line <= LINES; line++)
        g_string_append_printf(expected, "%d\n", line);
    cr_assert(g_string_equal(logs_of(job, "stream=stdout")->body, expected));
    cr_assert_str_eq(logs_of(job, "tail=2")->body->str, "299999\n300000\n");
    cr_assert_str_eq(logs_of(job, "stream=stderr")->body->str, "");

    struct reply *gone = logs_of(redirected, "");
    cr_assert(gone->status == 410 && strstr(reply_error(gone, "message"), "output"), "%s", gone->body->str);
    stop_cluster();
}

/* Returns the connection of a follower that will read nothing, or -1 if the node does not serve it. */
static int follow_and_stall(const char *job, const char *query)
{
    const char *request = textf("GET /v1/jobs/%s/logs?follow=true&%s HTTP/1.1\r\nHost: test\r\n"
                                "Authorization: Bearer " TEST_ADMIN_TOKEN "\r\n\r\n",
                                job, query);
    char head[sizeof "HTTP/1.1 200"] = "";
    int reader = port_connect(server->port);
    cr_assert(send(reader, request, strlen(request), 0) > 0 && recv(reader, head, sizeof head - 1, MSG_WAITALL) > 0);
    if (g_str_has_suffix(head, "200"))
        return reader;
    close(reader);
    return -1;
}

Test(agent_cluster, readers_that_stall_leave_the_agent_descriptors_for_its_heartbeats)
{
    enum { OPEN_FILES = 48 };
    start_cluster(NULL);
    cr_assert_eq(prlimit(agent->pid, RLIMIT_NOFILE, &(struct rlimit){OPEN_FILES, OPEN_FILES}, NULL), 0);
    const char *job = submit("head -c 60M /dev/zero");
    cr_assert_str_eq(final_state(job), "succeeded");
    int readers[OPEN_FILES], count = 0;
    while (count < OPEN_FILES && (readers[count] = follow_and_stall(job, "")) >= 0)
        count++;
    cr_assert_eq(count, OPEN_FILES / 2);
    cr_assert(process_printed(agent, "reads of logs"), "%s", process_log(agent));

    const char *next = submit("echo served");
    cr_assert_str_eq(final_state(next), "succeeded");
    while (count > 0)
        close(readers[--count]);
    WAIT_UNTIL(g_str_equal(logs_of(next, "")->body->str, "served\n"));
    stop_cluster();
}

Test(agent_cluster, stalled_readers_that_can_resume_give_way_to_others)
{
    enum { OPEN_FILES = 48, READERS = OPEN_FILES / 2 + 4 };
    start_cluster(NULL);
    cr_assert_eq(prlimit(agent->pid, RLIMIT_NOFILE, &(struct rlimit){OPEN_FILES, OPEN_FILES}, NULL), 0);
    const char *job = submit("head -c 60M /dev/zero; echo; echo served");
    cr_assert_str_eq(final_state(job), "succeeded");
    int readers[READERS];
    for (int i = 0; i < READERS; i++)
        WAIT_UNTIL((readers[i] = follow_and_stall(job, "frames=true")) >= 0);
    WAIT_UNTIL(g_str_equal(logs_of(job, "tail=1")->body->str, "served\n"));
    for (int i = 0; i < READERS; i++)
        close(readers[i]);
    stop_cluster();
}

Test(agent_cluster, the_token_is_in_no_environment_that_a_task_can_read)
{
    start_cluster(NULL);
    /* Root can read anything, so the agent's own is left to the runs as an ordinary user. */
    const char *job = submit(textf("cat /proc/$$/environ /proc/$PPID/environ /proc/%d/environ | tr -d [:cntrl:]",
                                   geteuid() == 0 ? keeper_pid() : agent->pid));
    final_state(job);
    const char *seen = logs_of(job, "")->body->str;
    cr_assert(strstr(seen, "BERTH_JOB_ID") && !strstr(seen, TEST_ADMIN_TOKEN));
    stop_cluster();
}

Test(agent_cluster, over_tls_a_nodes_own_token_is_enough_and_the_certificate_must_be_trusted)
{
    struct certificate certificate = certificate_make("server"), other = certificate_make("other");
    server = test_server_start(WORDS("--tls-cert", certificate.cert_path, "--tls-key", certificate.key_path));
    expect_refusal(WORDS("--ca-cert", other.cert_path), "is not trusted");
    agent =
        launch_agent("agent", server->url,
                     WORDS("--ca-cert", certificate.cert_path, "--token", server_token(server, "n1", "node")), NULL);
    const char *job = submit("echo hello");
    cr_assert_str_eq(final_state(job), "succeeded");
    cr_assert_str_eq(logs_of(job, "")->body->str, "hello\n");
    stop_cluster();
}
