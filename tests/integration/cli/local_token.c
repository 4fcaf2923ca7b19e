/* The admin token that a server keeps in its data directory goes to that server, and to nobody else on the machine. */
#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include "integration/cli/shell.h"
#include "support/certificate.h"
#include "support/port.h"

TestSuite(local_token, .timeout = 120);

#define TOKENLESS "unset BERTH_TOKEN; "
#define DATA_DIR ".local/state/berth/server"

static struct shell *start_own(const char *command, const char *host, int port)
{
    struct shell *server = shell_begin(textf(TOKENLESS "exec berth %s --listen %s:%d", command, host, port));
    WAIT_UNTIL(strstr(folder_read(server->err_path), "serving cluster"));
    return server;
}

/* Some other program's port. It accepts nothing, so whoever connects stays in its queue. -1 if there is no such host.
 */
static int bystander_start(const char *host, int port)
{
    struct addrinfo *place;
    cr_assert_eq(getaddrinfo(host, textf("%d", port), &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &place), 0);
    int listener = socket(place->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(listener, place->ai_addr, place->ai_addrlen) != 0 || listen(listener, 64) != 0) {
        close(listener);
        listener = -1;
    }
    freeaddrinfo(place);
    return listener;
}

static void bystander_expect_no_call(int listener)
{
    cr_assert_geq(listener, 0);
    cr_expect_eq(accept(listener, NULL, NULL), -1, "the client connected to a bystander");
    close(listener);
}

static void expect_withheld(const struct shell *shell)
{
    cr_expect_neq(shell->status, 0);
    expect_match(shell->err, "owns the admin token in .*BERTH_TOKEN");
}

Test(local_token, it_goes_to_its_server_by_any_name_and_to_no_other_port_or_address)
{
    int port = port_reserve(), other_port = port_reserve();
    struct shell *server = start_own("server", "127.0.0.1", port);
    int other = bystander_start("127.0.0.1", other_port), neighbour = bystander_start("127.0.0.2", port);
    int over_ipv6 = bystander_start("::1", port);

    shell_ok(TOKENLESS "berth token --server localhost:%d", port);
    shell_ok(TOKENLESS "berth token create ada --server 127.0.0.1:%d,127.0.0.1:%d", other_port, port);
    shell_ok(TOKENLESS "no_proxy= all_proxy=127.0.0.1:%d berth token --server 127.0.0.1:%d", other_port, port);
    expect_withheld(shell_run(TOKENLESS "berth jobs --server 127.0.0.1:%d", other_port));
    expect_withheld(shell_run(TOKENLESS "berth submit --server localhost:%d -- true", other_port));
    expect_withheld(shell_run(TOKENLESS "berth jobs --server 127.0.0.2:%d", port));
    if (over_ipv6 >= 0) {
        expect_withheld(shell_run(TOKENLESS "berth jobs --server '[::1]:%d'", port));
        bystander_expect_no_call(over_ipv6);
    }
    bystander_expect_no_call(other);
    bystander_expect_no_call(neighbour);
    cr_expect_eq(process_stop(server->process), 0);
}

Test(local_token, it_reaches_a_server_that_listens_on_every_address_over_tls)
{
    int port = port_reserve();
    struct certificate own = certificate_make("server");
    struct shell *server =
        start_own(textf("server --tls-cert %s --tls-key %s", own.cert_path, own.key_path), "0.0.0.0", port);
    shell_ok(TOKENLESS "berth token --server https://127.0.0.1:%d --ca-cert %s", port, own.cert_path);
    expect_withheld(shell_run(TOKENLESS "berth token --server 'https://[::1]:%d' --ca-cert %s", port, own.cert_path));
    cr_expect_eq(process_stop(server->process), 0);
}

Test(local_token, it_is_guarded_when_its_file_is_named_but_a_copy_goes_where_it_is_sent)
{
    int port = port_reserve(), other_port = port_reserve();
    struct shell *server = start_own("server --data-dir packaged", "127.0.0.1", port);
    int other = bystander_start("127.0.0.1", other_port);
    shell_ok("ln -s packaged/admin-token link; cp packaged/admin-token admin-token");
    shell_ok("berth token --token-file packaged/admin-token --server 127.0.0.1:%d", port);
    expect_withheld(shell_run("berth jobs --token-file link --server 127.0.0.1:%d", other_port));
    expect_withheld(shell_run("no_proxy='*' berth jobs --token-file link --server 0.0.0.0:%d", other_port));
    bystander_expect_no_call(other);
    cr_expect_eq(process_stop(server->process), 0);

    other = bystander_start("127.0.0.1", port);
    expect_withheld(
        shell_run(TOKENLESS "BERTH_TOKEN_FILE=packaged/admin-token berth jobs --server 127.0.0.1:%d", port));
    bystander_expect_no_call(other);

    server = shell_begin(textf("BERTH_ADMIN_TOKEN=$(cat link) exec berth server --data-dir packaged --listen "
                               "127.0.0.1:%d",
                               other_port));
    WAIT_UNTIL(strstr(folder_read(server->err_path), "serving cluster"));
    shell_ok("berth token --token-file link --server 127.0.0.1:%d", other_port);
    shell_ok("berth token --token-file admin-token --server 127.0.0.1:%d", other_port);
    cr_expect_eq(process_stop(server->process), 0);
}

Test(local_token, clients_that_reconnect_pass_over_whoever_took_a_killed_servers_port_and_find_it_again)
{
    int port = port_reserve();
    struct shell *server = start_own("server", "127.0.0.1", port);
    const char *berth = textf(TOKENLESS "export BERTH_SERVER=127.0.0.1:%d; exec berth", port);
    struct shell *agent = shell_begin(textf("%s agent --name n1 --data-dir agent --resources cpu=1,memory=1Gi %s",
                                            berth, geteuid() == 0 ? "--run-as root" : ""));
    const char *job = shell_ok("%s submit -- sh -c 'echo before; " SHELL_GATE "; echo after'", berth);
    struct shell *logs = shell_begin(textf("%s logs --follow %s", berth, job));
    WAIT_UNTIL(strstr(shell_printed(logs), "before"));

    process_signal(agent->process, SIGSTOP);
    process_signal(logs->process, SIGSTOP);
    process_kill(server->process);
    int squatter = bystander_start("127.0.0.1", port);
    process_signal(agent->process, SIGCONT);
    process_signal(logs->process, SIGCONT);
    WAIT_UNTIL(strstr(folder_read(agent->err_path), "owns the admin token"));
    expect_withheld(shell_run("%s jobs", berth));
    bystander_expect_no_call(squatter);

    server = start_own("server", "127.0.0.1", port);
    shell_ok("touch go");
    cr_expect_str_eq(shell_wait(logs)->out, "before\nafter\n");
    cr_expect_eq(process_stop(agent->process), 0);
    cr_expect_eq(process_stop(server->process), 0);
}

Test(local_token, a_server_of_another_machine_that_shares_the_home_directory_does_not_count)
{
    int port = port_reserve();
    struct shell *server = start_own("server", "127.0.0.1", port);
    shell_ok("printf elsewhere | dd of=" DATA_DIR "/listening conv=notrunc");
    expect_withheld(shell_run(TOKENLESS "berth jobs --server 127.0.0.1:%d", port));
    cr_expect_eq(process_stop(server->process), 0);
}

Test(local_token, dev_sends_it_to_no_other_server)
{
    int port = port_reserve(), other_port = port_reserve(), other = bystander_start("127.0.0.1", other_port);
    struct shell *dev = start_own(textf("dev --server 127.0.0.1:%d", other_port), "127.0.0.1", port);
    WAIT_UNTIL(strstr(folder_read(dev->err_path), "owns the admin token"));
    process_stop(dev->process);
    bystander_expect_no_call(other);
}

Test(local_token, the_link_that_dev_prints_ends_with_it_even_if_it_is_killed)
{
    int port = port_reserve();
    struct shell *dev = start_own("dev", "127.0.0.1", port);
    WAIT_UNTIL(strstr(shell_printed(dev), "Ctrl-C"));
    const char *list =
        textf("berth token --server 127.0.0.1:%d --token $(sed -n 's/.*#token=//p' %s)", port, dev->out_path);
    shell_ok("%s", list);
    process_kill(dev->process);
    struct shell *server = start_own("server", "127.0.0.1", port);
    expect_match(shell_run("%s", list)->err, "does not accept this token");
    cr_expect_eq(process_stop(server->process), 0);
}
