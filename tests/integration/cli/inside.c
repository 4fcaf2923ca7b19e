/* Getting inside a task, as a user does it. The client and the agent use different replicas. */
#include "integration/cli/shell.h"
#include "support/certificate.h"
#include "support/expect.h"
#include "support/port.h"
#include "support/proxy.h"
#include "support/redis.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

static struct redis *redis;
static struct test_server *near, *far;
static struct process *agent;
static const char *setup; /* of a line's environment */

static void start_with(const char *const *more, const char *ca_file)
{
    redis = redis ? redis : redis_start(NULL);
    const char *const *flags = WORDS("--redis", redis->url, more[0], more[1], more[2], more[3]);
    near = test_server_start(flags);
    far = test_server_start(flags);
    const char *trust = textf("BERTH_CA_CERT=%s", ca_file);
    setup = textf("export BERTH_SERVER=%s BERTH_TOKEN=" TEST_ADMIN_TOKEN " %s; ", near->url, trust);
    agent = process_start("agent",
                          WORDS(BERTH_PROGRAM, "agent", "--server", far->url, "--name", "n1", "--data-dir",
                                folder_path("agent"), "--resources", "cpu=8,memory=4Gi,gpu=2"),
                          WORDS("BERTH_TOKEN=" TEST_ADMIN_TOKEN, trust, textf("BERTH_RUN_AS=%s", g_get_user_name())));
    WAIT_UNTIL(server_ask(near, .path = "/v1/nodes/n1")->status == 200);
}

static void start(void)
{
    start_with(WORDS(NULL, NULL, NULL, NULL), "");
}

#define begin(...) shell_begin(textf("%s%s", setup, textf(__VA_ARGS__)))
#define run(...) shell_wait(begin(__VA_ARGS__))
#define ok(...) shell_ok("%s%s", setup, textf(__VA_ARGS__))

static void await_empty_cluster(void)
{
    WAIT_UNTIL(json_get_integer(json_get(server_get(near, "/v1/cluster"), "tasks"), "running", -1) == 0);
}

static void stop(void)
{
    ok("berth cancel --all");
    await_empty_cluster();
    cr_expect_eq(process_stop(agent), 0, "%s", process_log(agent));
    cr_expect_null(strstr(folder_read(folder_path("agent/keeper.log")), "Sanitizer"));
    test_server_stop(near);
    test_server_stop(far);
}

static const char *state_of(const char *job)
{
    return text_at(server_get(near, textf("/v1/tasks/%s.0", job)), "state");
}

static const char *start_job(const char *flags)
{
    const char *job = ok("berth submit %s -- sh -c '%s'", flags, SHELL_GATE);
    WAIT_UNTIL(g_str_equal(state_of(job), "running"));
    return job;
}

static bool exists(const char *name)
{
    return g_file_test(folder_path("%s", name), G_FILE_TEST_EXISTS);
}

/* For a command: notes its pid, and stays. */
#define LINGER "sh -c 'echo $$ > new; mv new pid; exec sleep 100'"

static pid_t await_lingerer(void)
{
    WAIT_UNTIL(exists("pid"));
    pid_t pid = (pid_t)g_ascii_strtoll(folder_read(folder_path("pid")), NULL, 10);
    unlink(folder_path("pid"));
    return pid;
}

TestSuite(inside, .timeout = 120, .init = start);

/* ---- exec */

Test(inside, exec_has_the_tasks_directory_environment_and_gpus_and_its_own_streams_and_status)
{
    const char *job = start_job("--env STAGE=train --gpu 1");
    const struct shell *exec = run("cd /; berth exec %s -- sh -c 'echo $STAGE $PWD $CUDA_VISIBLE_DEVICES; cat; "
                                   "echo oops >&2; exit 3' <<< unread",
                                   job);
    cr_expect_eq(exec->status, 3);
    cr_expect_str_eq(exec->out, textf("train %s 0\n", folder_root()));
    cr_expect_str_eq(exec->err, "oops\n");
    cr_expect_eq(run("berth exec %s.0 -- sh -c 'kill -USR1 $$'", job)->status, 128 + SIGUSR1);
    const struct shell *missing = run("berth exec %s -- no-such-program", job);
    cr_expect_eq(missing->status, 127);
    expect_match(missing->err, "cannot run \"no-such-program\"");
    cr_expect_str_eq(ok("TERM=vt100 berth exec --tty %s -- sh -c 'stty size; echo $TERM' | tr -d '\\r'", job),
                     "24 80\nvt100");
    expect_match(ok("printf 'no newline' | berth exec --tty %s -- wc -c", job), "10");
    cr_expect_str_eq(ok("berth logs %s", job), "");
    cr_expect_str_eq(state_of(job), "running");
    stop();
}

Test(inside, exec_says_why_a_task_cannot_be_entered)
{
    expect_match(run("berth exec $(berth submit --held -- true) -- true")->err, "is not running yet");
    const char *ended = ok("berth submit -- true");
    const struct shell *late = run("berth wait %s; berth exec %s -- true", ended, ended);
    cr_expect_eq(late->status, 125);
    expect_match(late->err, "no longer running");
    expect_match(run("berth exec %s.7 -- true", ended)->err, "there is no task");

    server_beat(near, "old", "{'resources': {'cpu': 1, 'abacus': 1}}");
    const char *job = ok("berth submit --resources abacus=1 -- true");
    server_run_attempt(near, "old");
    expect_match(run("berth exec %s -- true", job)->err, "old, has no streams: upgrade its agent");
    server_beat(near, "old", "{'running': []}");
    stop();
}

Test(inside, exec_ends_with_its_task_and_with_its_client)
{
    const char *job = start_job("");
    struct shell *exec = begin("exec berth exec %s -- " LINGER, job);
    pid_t pid = await_lingerer();
    process_kill(exec->process);
    WAIT_UNTIL(kill(pid, 0) != 0);

    exec = begin("exec berth exec %s -- sh -c 'trap \"exit 9\" TERM; touch ready; sleep 100 & wait'", job);
    WAIT_UNTIL(exists("ready"));
    process_signal(exec->process, SIGTERM);
    cr_expect_eq(shell_wait(exec)->status, 9);
    cr_expect_str_eq(run("berth exec %s -- yes | head -1; echo ${PIPESTATUS[0]}", job)->out, "y\n141\n");

    exec = begin("berth exec %s -- " LINGER, job);
    pid = await_lingerer();
    ok("touch go; berth wait %s", job);
    cr_expect_neq(kill(pid, 0), 0);
    cr_expect_eq(shell_wait(exec)->status, 128 + SIGKILL);
    expect_match(exec->err, "ended with its task");
    stop();
}

Test(inside, what_runs_beside_a_task_counts_towards_its_memory)
{
    const char *job = start_job("--memory 32Mi");
    run("berth exec %s -- sh -c 'kept=$(head -c 80000000 /dev/zero | tr \"\\0\" x); sleep 100'", job);
    run("berth wait %s", job);
    cr_expect_str_eq(text_at(server_get(near, textf("/v1/tasks/%s.0", job)), "attempts.0.reason"), "out_of_memory");
    stop();
}

Test(inside, only_the_owner_and_admins_enter_which_is_logged_and_a_revoked_token_is_thrown_out)
{
    const cJSON *ada = server_call(near, "POST", "/v1/tokens", "{'user': 'ada'}");
    const char *job = start_job("--user ada");
    expect_match(run("BERTH_TOKEN=%s berth exec %s -- true", server_token(near, "bob", "user"), job)->err,
                 "belongs to ada");
    cr_expect_eq(run("BERTH_TOKEN=%s berth exec %s -- true", server_token(near, "ada", "reader"), job)->status, 125);
    cr_expect_eq(run("BERTH_TOKEN=%s berth forward %s 0:80", server_token(near, "bob", "user"), job)->status, 1);
    cr_expect_not(process_printed(near->process, " enters "));

    struct shell *exec =
        begin("BERTH_TOKEN=%s berth exec --tty %s -- " LINGER " < <(sleep 5)", text_at(ada, "token"), job);
    pid_t pid = await_lingerer();
    cr_expect(process_printed(near->process, textf("ada enters task %s.0 on n1: exec", job)));
    server_call(far, "DELETE", textf("/v1/tokens/%s", text_at(ada, "id")), NULL);
    cr_expect_eq(shell_wait(exec)->status, 125);
    expect_match(exec->err, "revoked");
    WAIT_WITHIN(10000, kill(pid, 0) != 0);
    stop();
}

/* ---- The path */

static int64_t size_of(const char *name)
{
    struct stat file;
    return stat(folder_path("%s", name), &file) == 0 ? file.st_size : 0;
}

static void restart(struct test_server *server)
{
    process_kill(server->process);
    test_server_restart(server);
}

Test(inside, no_byte_is_lost_or_repeated_when_the_replicas_the_agent_and_redis_restart)
{
    const char *job = start_job("");
    /* In the pauses the next restart finds the stream idle, and between them busy. */
    struct shell *exec = begin("head -c 300000 /dev/urandom > part;"
                               "until [ -e enough ]; do cat part; sleep 0.02; done | tee sent |"
                               "berth exec -i %s -- cat > back",
                               job);
    for (int step = 0; step < 5; step++) {
        int64_t before = size_of("back");
        WAIT_UNTIL(size_of("back") > before + (3 << 20));
        if (step < 2) {
            restart(step == 0 ? near : far);
        } else if (step == 2) {
            process_kill(agent);
            process_restart(agent);
        } else if (step == 3) {
            process_kill(redis->process);
            redis_restart(redis);
        }
    }
    folder_write("enough", "");
    cr_expect_eq(shell_wait(exec)->status, 0, "%s", exec->err);
    ok("cmp sent back");
    stop();
}

Test(inside, a_reader_that_stalls_stops_the_writer_and_no_other_stream)
{
    const char *job = start_job("");
    struct shell *exec = begin("berth exec %s -- sh -c 'head -c 40000000 /dev/zero | tee written' | { %s; wc -c; }",
                               job, "until [ -e read ]; do sleep 0.02; done");
    /* A window counts messages, which may be small, so only the pipes' worth is sure to be taken. */
    WAIT_UNTIL(size_of("written") >= 64 << 10);
    cr_expect_str_eq(ok("head -c 20000000 /dev/zero | berth exec -i %s -- wc -c", job), "20000000");
    cr_expect_lt(size_of("written"), 3 << 20);
    folder_write("read", "");
    cr_expect_str_eq(shell_wait(exec)->out, "40000000\n");
    stop();
}

TestSuite(inside_set_up, .timeout = 120);

Test(inside_set_up, data_is_kept_from_the_replicas_of_redis_that_commits_wait_for)
{
    redis = redis_start(WORDS("--repl-diskless-sync-delay", "0"));
    const struct redis *second = redis_start(WORDS("--replicaof", "127.0.0.1", textf("%d", redis->port)));
    WAIT_UNTIL(strstr(redis_call(second, "INFO replication"), "master_link_status:up"));
    start_with(WORDS("--redis-wait", "1", NULL, NULL), "");
    cr_expect_str_eq(ok("berth exec %s -- head -c 20000000 /dev/zero | wc -c", start_job("")), "20000000");
    const char *offset = strstr(redis_call(redis, "INFO replication"), "master_repl_offset:");
    cr_expect_lt(g_ascii_strtoll(strchr(offset, ':') + 1, NULL, 10), 1000000);
    stop();
}

Test(inside_set_up, a_stream_goes_over_tls_on_one_replica_or_two)
{
    struct certificate own = certificate_make("server");
    start_with(WORDS("--tls-cert", own.cert_path, "--tls-key", own.key_path), own.cert_path);
    const char *job = start_job("");
    ok("head -c 10000000 /dev/urandom > sent; for server in %s %s; do"
       "  berth exec --server $server -i %s -- cat < sent | cmp - sent; done",
       near->url, far->url, job);
    expect_match(run("BERTH_CA_CERT= berth exec %s -- true", job)->err, "is not trusted");
    stop();
}

/* ---- forward */

static int await_forwarded_port(struct shell *forward)
{
    WAIT_UNTIL(exists(strrchr(forward->out_path, '/') + 1) && strchr(shell_printed(forward), '\n'));
    return (int)g_ascii_strtoll(strchr(shell_printed(forward), ':') + 1, NULL, 10);
}

Test(inside, forward_carries_many_connections_to_a_named_port_until_the_task_ends)
{
    const char *job =
        ok("berth submit --held --port db -- sh -c 'exec redis-server --bind 127.0.0.1 --port $BERTH_PORT_DB'");
    struct shell *forward = begin("berth forward %s db", job);
    ok("berth release %s", job);
    int port = await_forwarded_port(forward);
    WAIT_UNTIL(g_str_equal(run("redis-cli -p %d ping", port)->out, "PONG\n"));

    int sockets[30];
    for (size_t i = 0; i < G_N_ELEMENTS(sockets); i++)
        cr_assert_eq(write(sockets[i] = port_connect(port), "PING\r\n", 6), 6);
    for (size_t i = G_N_ELEMENTS(sockets); i-- > 0;) {
        char answer[8] = "";
        cr_expect_eq(recv(sockets[i], answer, 7, MSG_WAITALL), 7);
        cr_expect_str_eq(answer, "+PONG\r\n");
        shutdown(sockets[i], SHUT_WR);
        cr_expect_eq(read(sockets[i], answer, 1), 0);
        close(sockets[i]);
    }
    ok("head -c 5000000 /dev/urandom > sent; redis-cli -p %d -x set key < sent;"
       "redis-cli -p %d get key | head -c -1 | cmp - sent",
       port, port);

    expect_match(run("berth forward %s 0:web", job)->err, "no port named \"web\"");
    expect_match(run("berth forward %s %d:db", job, port)->err, "cannot listen on port");
    cr_expect_eq(run("berth forward %s 70000", job)->status, 2);
    cr_expect_eq(run("berth forward %s", job)->status, 2);
    int idle = port_connect(port);
    ok("berth cancel %s", job);
    cr_expect_eq(shell_wait(forward)->status, 0, "%s", forward->err);
    close(idle);
    stop();
}

Test(inside, forward_waits_for_a_task_that_is_between_two_attempts)
{
    const char *job = start_job("");
    ok("berth cordon n1; berth requeue %s", job);
    WAIT_UNTIL(g_str_equal(state_of(job), "pending"));
    struct shell *forward = begin("berth forward %s 0:%d 2> notes", job, port_reserve());
    WAIT_UNTIL(*run("grep waiting notes")->out);
    ok("berth uncordon n1");
    await_forwarded_port(forward);
    folder_write("go", "");
    cr_expect_eq(shell_wait(forward)->status, 0);
    stop();
}

Test(inside, forward_resets_a_connection_to_a_port_where_nothing_listens_and_goes_on)
{
    struct shell *forward = begin("exec berth forward %s 0:%d", start_job(""), port_reserve());
    int port = await_forwarded_port(forward);
    for (int tries = 0; tries < 2; tries++) {
        int connection = port_connect(port);
        cr_expect_eq(read(connection, &(char){0}, 1), -1);
        close(connection);
    }
    expect_match(folder_read(forward->err_path), "cannot connect to port \\d+ .*refused");
    stop();
}

/* ---- run -i */

Test(inside, run_passes_its_input_on_only_when_asked_and_otherwise_hints)
{
    cr_expect_str_eq(
        ok("head -c 5000000 /dev/urandom > sent; berth run -i -- cmp - sent < sent; berth run -i -- wc -c"), "0");
    cr_expect_str_eq(run("yes | berth run -i -- head -1")->out, "y\n");
    cr_expect_str_eq(ok("seq 5 | berth run -i --gang --count 2 --prefix -- wc -l | tr -dc '0-9\\n' | sort"), "05\n10");
    const struct shell *loop = run("seq 2 | while read n; do berth run -- sh -c \"cat; echo $n\"; done");
    cr_expect_str_eq(loop->out, "1\n2\n");
    expect_match(loop->err, "pass it on with -i");
    cr_expect_str_eq(run("true | berth run -- true")->err, "");
    expect_match(run("berth run -i --count 2 -- cat")->err, "goes to one task");
    expect_match(run("berth run -i --retries 1 -- cat")->err, "only once");
    stop();
}

Test(inside, input_that_cannot_be_read_never_looks_complete)
{
    const struct shell *cut = run("berth run -i -- sh -c 'cat && touch whole' < /");
    cr_expect_eq(cut->status, 125);
    expect_match(cut->err, "cannot read the input");
    expect_match(run("berth run -i -- sh -c 'cat && touch whole' <&-")->err, "cannot read the input");
    await_empty_cluster();
    cr_expect_not(exists("whole"));
    stop();
}

/* ---- shell */

static struct shell *open_terminal(const char *flags)
{
    struct shell *shell = shell_begin_on_terminal(textf("%sSHELL=/nowhere/bash exec berth shell %s", setup, flags));
    struct termios modes;
    WAIT_UNTIL(tcgetattr(shell->terminal, &modes) == 0 && !(modes.c_lflag & ICANON));
    return shell;
}

static void type(struct shell *shell, const char *keys, const char *expected)
{
    shell_printed(shell);
    g_string_truncate(shell->screen, 0);
    cr_assert_eq(write(shell->terminal, keys, strlen(keys)), (ssize_t)strlen(keys));
    WAIT_UNTIL(strstr(shell_printed(shell), expected));
}

static void expect_put_back(struct shell *shell, int status)
{
    cr_expect_eq(shell_wait(shell)->status, status, "%s", shell->out);
    struct termios modes;
    cr_assert_eq(tcgetattr(shell->terminal, &modes), 0);
    cr_expect((modes.c_lflag & ICANON) && (modes.c_lflag & ECHO) && (modes.c_oflag & OPOST));
    await_empty_cluster();
}

Test(inside, a_shell_has_a_size_that_changes_ctrl_c_and_job_control)
{
    struct shell *shell = open_terminal("");
    type(shell, "echo ${BASH:+bash}-on-$BERTH_NODE $(stty size)\r", "bash-on-n1 24 80");
    ioctl(shell->terminal, TIOCSWINSZ, &(struct winsize){40, 120});
    process_signal(shell->process, SIGWINCH);
    type(shell, "until [ \"$(stty size)\" = '40 120' ]; do sleep 0.02; done; echo wide$((1))\r", "wide1");
    type(shell, "sh -c 'echo going$((2)); exec sleep 100'\r", "going2");
    type(shell, "\x1a", "Stopped");
    type(shell, "kill -KILL %1; wait; sh -c 'echo again$((3)); exec sleep 100'\r", "again3");
    type(shell, "\x03", "^C");
    type(shell, "echo status$?\r", "status130");
    type(shell, "exit 5\r", "");
    expect_put_back(shell, 5);
    expect_match(ok("echo 'echo piped$((4))' | SHELL=bash berth shell"), "piped4");
    cr_expect_str_eq(ok("berth shell -- stty size < <(sleep 1) | tr -d '\\r'"), "24 80");
    stop();
}

Test(inside, a_shell_lasts_through_a_loss_of_the_network_and_a_restart_of_its_server)
{
    struct proxy *proxy = proxy_start(near->port);
    struct shell *shell = open_terminal(textf("--server 127.0.0.1:%d", proxy_port(proxy)));
    type(shell, "kept=4; echo set$kept\r", "set4");
    proxy_block(proxy);
    type(shell, "echo still$kept\r", "connecting again");
    proxy_mend(proxy);
    type(shell, "", "still4");
    test_server_stop(near);
    test_server_restart(near);
    type(shell, "echo yet$kept\r", "yet4");
    type(shell, "exit\r", "");
    expect_put_back(shell, 0);
    stop();
}

Test(inside, a_shell_frees_its_node_and_puts_the_terminal_back_however_it_ends)
{
    static const int signals[] = {SIGHUP, SIGTERM};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        struct shell *shell = open_terminal("");
        process_signal(shell->process, signals[i]);
        expect_put_back(shell, 128 + signals[i]);
    }
    struct shell *shell = open_terminal("--time-limit 1s -- sleep 100");
    expect_put_back(shell, 128 + SIGHUP);
    expect_match(shell->out, "past its time_limit");

    process_kill(open_terminal("")->process);
    WAIT_WITHIN(60000, json_get_integer(json_get(server_get(near, "/v1/cluster"), "tasks"), "running", -1) == 0);
    cr_expect_str_eq(text_at(server_get(near, "/v1/jobs"), "items.0.state"), "cancelled");
    expect_match(ok("berth job $(berth jobs -q | head -1)"), "client that gave it its input has gone");
    stop();
}
