/* A user's shell: command lines run by bash in the test's folder, which is also their home, with `berth` on the PATH.
 * What is returned lasts as long as the test. */
#pragma once

#include "support/folder.h"
#include "support/server.h"
#include "support/wait.h"

struct shell {
    struct process *process;
    const char *out_path, *err_path;
    int terminal; /* the master of its terminal, or -1 */
    GString *screen;

    int status; /* these three once it has ended */
    const char *out, *err;
};

/* Each makes its server the one that later lines call, as its admin. */
struct test_server *shell_server(void);
/* With an agent, "n1", of 8 cores and 4 GiB, which keeps 1 MiB of each stream. */
struct test_server *shell_cluster(void);
void shell_restart_agent(void);
/* Stops the tasks, the agent and the server, and fails the test unless the last two exit 0. */
void shell_stop(void);

/* Start a line with `exec` to have signals reach the command. */
struct shell *shell_begin(const char *line);
/* On a terminal of 80 by 24, where all that it prints is in `out`. */
struct shell *shell_begin_on_terminal(const char *line);
const char *shell_printed(struct shell *shell);
struct shell *shell_wait(struct shell *shell);

#define shell_run(...) shell_wait(shell_begin(textf(__VA_ARGS__)))
/* Its stdout without the last newline. Fails the test unless it exits 0. */
const char *shell_ok(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Fails the test unless the text matches the regular expression, whose ^ and $ are those of a line. */
#define expect_match(text, pattern)                                                                                 \
    do {                                                                                                            \
        const char *match_text = (text), *match_pattern = (pattern);                                                \
        cr_expect(g_regex_match_simple(match_pattern, match_text, G_REGEX_MULTILINE, 0), "no match for %s in:\n%s", \
                  match_pattern, match_text);                                                                       \
    } while (0)

/* For a task: waits until the file "go" exists in its directory, or that is removed; for two minutes at most. */
#define SHELL_GATE "for _ in $(seq 6000); do [ -e go ] || [ ! -d \"$PWD\" ] && break; sleep 0.02; done"
