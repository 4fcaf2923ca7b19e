#include "cli/slurm/command.h"

#include "cli/text/terminal.h"

void slurm_report(const struct slurm_call *call, const struct error *error)
{
    terminal_note("%s: error: %s%s%s", call->command->name, error->field, error->field[0] ? ": " : "", error->message);
}

static bool print_help(const struct slurm_command *command)
{
    printf("Usage: %s [OPTION...] %s\n\n%s. This is Berth, which speaks Slurm.\n\n", command->name,
           command->operands ? command->operands : "", command->summary);
    options_print_help(&command->syntax, stdout);
    return true;
}

static bool run(struct slurm_call *call, char *const *words, struct error *error)
{
    static const struct command connection = {.name = "slurm", .groups = {&remote_flags}};
    if (!invocation_parse(call->remote, &connection, (char *[]){NULL}, error) ||
        !options_read(call->options, words, FROM_COMMAND_LINE, error))
        return false;
    if (options_find(call->options, "help") || options_find(call->options, "usage"))
        return print_help(call->command);
    if (options_find(call->options, "version"))
        return puts("slurm " SLURM_RELEASE) >= 0 || error_system(error, "cannot write the output");
    /* A copy, since a script's directives are read later. */
    call->operands = g_strdupv((char **)call->options->operands->pdata);
    if (!call->command->operands && call->operands[0])
        return error_invalid(error, NULL, "unexpected \"%s\": this command takes only options", call->operands[0]);
    return options_read_variables(call->options, error) && call->command->run(call, error);
}

int slurm_run(const struct slurm_command *command, char *const *words)
{
    g_autoptr(options_t) options = options_new(&command->syntax);
    struct invocation remote;
    struct slurm_call call = {.command = command, .options = options, .remote = &remote};
    struct error error;
    bool done = run(&call, words, &error) &&
                ((fflush(stdout) == 0 && !ferror(stdout)) || error_system(&error, "cannot write the output"));
    if (!done)
        slurm_report(&call, &error);
    g_strfreev(call.operands);
    invocation_release(&remote);
    return done || call.exit_status ? call.exit_status : EXIT_FAILED;
}
