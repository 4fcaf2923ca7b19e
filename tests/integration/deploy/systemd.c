/* What the units rely on, with the test in the place of systemd: word of each daemon's start, and a keeper that is
 * upgraded in its own process. */
#include "integration/agent/shell.h"
#include "integration/cli/shell.h"
#include "support/port.h"
#include "support/redis.h"

#include <sys/socket.h>
#include <sys/un.h>

TestSuite(systemd, .timeout = 120);

struct manager {
    int fd;
    const char *variable; /* for the daemon's environment */
    const char *heard;    /* every message so far, each followed by a newline */
};

static struct manager manager_open(const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, folder_path("%s.notify", name), sizeof address.sun_path);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    cr_assert_eq(bind(fd, (struct sockaddr *)&address, sizeof address), 0);
    return (struct manager){fd, textf("NOTIFY_SOCKET=%s", address.sun_path), ""};
}

static const char *manager_listen(struct manager *manager)
{
    char message[2048];
    for (ssize_t length; (length = recv(manager->fd, message, sizeof message, 0)) > 0;)
        manager->heard = textf("%s%.*s\n", manager->heard, (int)length, message);
    return manager->heard;
}

static bool has_started(struct manager *manager)
{
    return strstr(manager_listen(manager), "READY=1\n") != NULL;
}

static struct process *start_agent(const char *program, const char *url, const char *token, const char *variable)
{
    return process_start("agent",
                         WORDS(program, "agent", "--server", url, "--name", "n1", "--data-dir", folder_path("data"),
                               "--run-as", g_get_user_name(), "--resources", "cpu=4"),
                         WORDS(textf("BERTH_TOKEN=%s", token), variable));
}

/* With a relative data directory and a low limit on open files, both of which an upgrade must find again. */
static struct process *start_keeper(const char *program)
{
    struct manager manager = manager_open("keeper");
    const char *line = textf("cd %s; exec %s keeper --data-dir data", folder_root(), program);
    struct process *keeper = process_start("keeper", WORDS("/bin/sh", "-c", line), WORDS(manager.variable));
    WAIT_UNTIL(has_started(&manager));
    cr_assert(g_file_test(folder_path("data/keeper.sock"), G_FILE_TEST_EXISTS));
    return keeper;
}

/* As a package does it: a new file takes the old one's name. */
static const char *install_program(void)
{
    shell_ok("cp '%s' berth.new && mv berth.new berth", BERTH_PROGRAM);
    return folder_path("berth");
}

static bool runs_installed_program(const struct process *process)
{
    g_autofree char *path = g_file_read_link(textf("/proc/%d/exe", process->pid), NULL);
    return path && g_str_has_suffix(path, "/berth");
}

Test(systemd, a_token_can_be_made_as_soon_as_the_server_has_started)
{
    struct manager manager = manager_open("server");
    struct test_server *server = test_server_launch(NULL, WORDS(manager.variable));
    WAIT_UNTIL(has_started(&manager));
    cr_expect(test_server_is_ready(server));
    shell_ok("berth token create ada --server %s --token-file %s/admin-token", server->url, server->data_dir);
    test_server_stop(server);
}

Test(systemd, a_server_waits_for_a_redis_that_is_late_and_says_so)
{
    struct redis *redis = redis_start(NULL);
    process_stop(redis->process);
    struct manager manager = manager_open("server");
    struct test_server *server = test_server_launch(WORDS("--redis", redis->url),
                                                    WORDS(manager.variable, "BERTH_ADMIN_TOKEN=" TEST_ADMIN_TOKEN));
    WAIT_UNTIL(strstr(manager_listen(&manager), "Redis"));
    cr_expect_not(has_started(&manager));
    redis_restart(redis);
    WAIT_UNTIL(has_started(&manager));
    cr_expect(g_str_has_suffix(manager.heard, "READY=1\nSTATUS=\n"), "%s", manager.heard);
    test_server_stop(server);
}

Test(systemd, an_agent_has_started_once_its_node_has_joined_and_never_with_a_wrong_token)
{
    struct test_server *server = test_server_start(NULL);
    struct manager manager = manager_open("agent");
    cr_expect_eq(process_wait(start_agent(BERTH_PROGRAM, server->url, "wrong", manager.variable)), 1);
    cr_expect_not(has_started(&manager));

    struct process *agent = start_agent(BERTH_PROGRAM, server->url, TEST_ADMIN_TOKEN, manager.variable);
    WAIT_UNTIL(has_started(&manager));
    cr_expect_eq(server_ask(server, .path = "/v1/nodes/n1")->status, 200);
    cr_expect_eq(process_stop(agent), 0);
    test_server_stop(server);
}

Test(systemd, an_agent_starts_while_the_server_is_away_and_says_so)
{
    struct manager manager = manager_open("agent");
    const char *address = textf("127.0.0.1:%d", port_reserve());
    struct process *agent = start_agent(BERTH_PROGRAM, address, TEST_ADMIN_TOKEN, manager.variable);
    WAIT_UNTIL(has_started(&manager));
    expect_match(manager.heard, textf("^STATUS=.*%s", address));
    cr_expect_eq(process_stop(agent), 0);
}

Test(systemd, a_keeper_of_its_own_unit_is_upgraded_in_place_once_its_last_task_has_ended)
{
    struct test_server *server = shell_server();
    const char *program = install_program();
    struct process *keeper = start_keeper(program), *agent = start_agent(program, server->url, TEST_ADMIN_TOKEN, NULL);
    const char *job =
        server_submit(server, textf("{'command': 'echo $$ > %s; %s; echo kept'}", folder_path("pid"), gate_wait()));
    pid_written_to("pid");

    install_program();
    cr_assert_eq(process_stop(agent), 0);
    process_restart(agent);
    shell_ok("berth run --cwd none -- true");
    cr_expect_not(runs_installed_program(keeper));

    gate_open();
    WAIT_UNTIL(runs_installed_program(keeper));
    cr_expect_str_eq(shell_ok("berth wait %s > /dev/null && berth logs %s", job, job), "kept");
    shell_ok("berth run --cwd none -- true");
    cr_expect_not(process_printed(agent, "has gone"), "%s", process_log(agent));
    cr_expect_not(g_file_test(folder_path("data/keeper.log"), G_FILE_TEST_EXISTS), "the agent started another keeper");
    cr_expect_eq(process_stop(agent), 0);
    cr_expect_eq(process_stop(keeper), 0, "%s", process_log(keeper));
    test_server_stop(server);
}

Test(systemd, a_keeper_that_cannot_run_the_new_program_goes_on_with_the_old)
{
    struct test_server *server = shell_server();
    struct process *keeper = start_keeper(BERTH_PROGRAM);
    struct process *agent = start_agent(BERTH_PROGRAM, server->url, TEST_ADMIN_TOKEN, NULL);
    server_submit(server, textf("{'command': 'echo $$ > %s; %s'}", folder_path("pid"), gate_wait()));
    pid_written_to("pid");
    cr_assert_eq(process_stop(agent), 0);
    agent = start_agent(install_program(), server->url, TEST_ADMIN_TOKEN, NULL);
    shell_ok("berth run --cwd none -- true; chmod a-x berth");

    gate_open();
    WAIT_UNTIL(process_printed(keeper, "is not upgraded: cannot run"));
    cr_expect_str_eq(shell_ok("berth run --cwd none -- echo hello"), "hello");
    cr_expect_eq(process_stop(agent), 0);
    cr_expect_eq(process_stop(keeper), 0, "%s", process_log(keeper));
    test_server_stop(server);
}

Test(systemd, every_unit_waits_for_word_of_its_start)
{
    cr_expect_str_empty(shell_run("grep -Lx Type=notify '" BERTH_SOURCE_DIR "'/deploy/systemd/*.service")->out);
}
