#include "base/log.h"
#include "cli/commands/help_text.h"
#include "cli/flags/invocation.h"
#include "cli/slurm/table.h"
#include "cli/text/terminal.h"

#include <fcntl.h>
#include <unistd.h>

/* Read by jemalloc as it starts. Freed memory goes back to the kernel within 1 s rather than 10, and a large block at
 * once: the buffers of large requests and answers vary in size and are seldom reused, so they would pile up. */
const char *malloc_conf = "dirty_decay_ms:1000,oversize_threshold:1048576";

static int report(const struct command *command, const struct error *error)
{
    bool misused = g_str_equal(error->code, "usage");
    if (log_format == LOG_FORMAT_JSON) {
        log_error("%s", error->message);
    } else {
        terminal_error(error);
        if (misused)
            terminal_note("See `berth %s%s--help`.", command ? command->name : "", command ? " " : "");
    }
    if (command && command->failure_status)
        return command->failure_status;
    return misused ? EXIT_USAGE : error->kind == ERROR_UNAVAILABLE ? EXIT_UNAVAILABLE : EXIT_FAILED;
}

static bool run(struct invocation *invocation, struct error *error)
{
    if (invocation->wants_help)
        help_command(stdout, invocation->command);
    else if (!invocation->command->run(invocation, error))
        return false;
    return (fflush(stdout) == 0 && !ferror(stdout)) || error_system(error, "cannot write the output");
}

/* A socket that took the number of a closed one would be read as input, or written to as output. Each is opened the
 * wrong way round, so that using it still fails. */
static void hold_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int argc, char **argv)
{
    hold_standard_descriptors();
    const struct slurm_command *slurm = argc > 0 ? slurm_find(argv[0]) : NULL;
    if (slurm)
        return slurm_run(slurm, argv + 1);
    if (argc < 2) {
        help_overview(stderr);
        return EXIT_USAGE;
    }
    if (g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h")) {
        help_overview(stdout);
        return EXIT_DONE;
    }
    struct error error;
    int used;
    const struct command *command = command_find(argv + 1, &used);
    if (!command) {
        help_unknown_command(argv[1], &error);
        return report(NULL, &error);
    }
    struct invocation invocation;
    bool done = invocation_parse(&invocation, command, argv + 1 + used, &error) && run(&invocation, &error);
    int status = done ? invocation.exit_status : report(command, &error);
    invocation_release(&invocation);
    return status;
}
