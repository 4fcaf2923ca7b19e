#include "integration/cli/shell.h"

#include <fcntl.h>
#include <pty.h>
#include <unistd.h>

static struct test_server *server;
static struct process *agent;
static GSList *shells;

struct test_server *shell_server(void)
{
    return server = test_server_start(NULL);
}

struct test_server *shell_cluster(void)
{
    shell_server();
    agent =
        process_start("agent",
                      WORDS(BERTH_PROGRAM, "agent", "--server", server->url, "--name", "n1", "--address", "127.0.0.1",
                            "--data-dir", folder_path("agent"), "--resources", "cpu=8,memory=4Gi", "--log-cap", "1Mi"),
                      WORDS("BERTH_TOKEN=" TEST_ADMIN_TOKEN, geteuid() == 0 ? "BERTH_RUN_AS=root" : NULL));
    WAIT_UNTIL(server_ask(server, .path = "/v1/nodes/n1")->status == 200);
    return server;
}

void shell_restart_agent(void)
{
    cr_assert_eq(process_stop(agent), 0, "%s", process_log(agent));
    process_restart(agent);
}

void shell_stop(void)
{
    if (agent) {
        shell_ok("berth cancel --all");
        WAIT_UNTIL(json_get_integer(json_get(server_get(server, "/v1/cluster"), "tasks"), "running", -1) == 0);
        cr_expect_eq(process_stop(agent), 0, "%s", process_log(agent));
    }
    test_server_stop(server);
}

static struct shell *begin(const char *line, const char *terminal_path, int terminal)
{
    guint number = g_slist_length(shells);
    struct shell *shell = g_new(struct shell, 1);
    *shell = (struct shell){
        .out_path = terminal_path ? terminal_path : folder_path(".out%u", number),
        .err_path = terminal_path ? terminal_path : folder_path(".err%u", number),
        .terminal = terminal,
        .screen = g_string_new(NULL),
    };
    shells = g_slist_prepend(shells, shell);
    g_autofree char *programs = g_path_get_dirname(BERTH_PROGRAM);
    const char *script = textf("cd; exec <%s >%s 2>%s; %s", terminal_path ? terminal_path : "/dev/null",
                               shell->out_path, shell->err_path, line);
    shell->process = process_start(
        "shell", WORDS("bash", "-c", script),
        WORDS(textf("PATH=%s:%s", programs, g_getenv("PATH")), textf("HOME=%s", folder_root()), "TERM=xterm",
              "NO_COLOR=", "BASH_ENV=", textf("EXAMPLES=%s/examples", BERTH_SOURCE_DIR),
              server ? textf("BERTH_SERVER=%s", server->url) : NULL, textf("BERTH_TOKEN=%s", TEST_ADMIN_TOKEN)));
    return shell;
}

struct shell *shell_begin(const char *line)
{
    return begin(line, NULL, -1);
}

struct shell *shell_begin_on_terminal(const char *line)
{
    int master, slave;
    cr_assert_eq(openpty(&master, &slave, NULL, NULL, &(struct winsize){.ws_row = 24, .ws_col = 80}), 0);
    fcntl(master, F_SETFL, O_NONBLOCK);
    return begin(line, textf("%s", ttyname(slave)), master);
}

const char *shell_printed(struct shell *shell)
{
    if (shell->terminal < 0)
        return folder_read(shell->out_path);
    char bytes[4096];
    for (ssize_t length; (length = read(shell->terminal, bytes, sizeof bytes)) > 0;)
        g_string_append_len(shell->screen, bytes, length);
    return shell->screen->str;
}

struct shell *shell_wait(struct shell *shell)
{
    if (shell->terminal >= 0)
        WAIT_UNTIL(shell_printed(shell) && !process_is_running(shell->process));
    shell->status = process_wait(shell->process);
    shell->out = shell_printed(shell);
    shell->err = shell->terminal < 0 ? folder_read(shell->err_path) : "";
    cr_assert_null(strstr(shell->err, "Sanitizer"), "%s", shell->err);
    return shell;
}

const char *shell_ok(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const struct shell *shell = shell_run("set -eo pipefail; %s", line);
    cr_assert_eq(shell->status, 0, "%s: exit %d\n%s%s", line, shell->status, shell->out, shell->err);
    return textf("%.*s", (int)strlen(shell->out) - g_str_has_suffix(shell->out, "\n"), shell->out);
}
