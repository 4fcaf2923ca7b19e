#include "cli/commands/help_text.h"

#include "cli/flags/invocation.h"

static bool show_help(struct invocation *invocation, struct error *error)
{
    int used;
    const struct command *command = command_find(invocation->operands, &used);
    if (command)
        help_command(stdout, command);
    else if (invocation->operand_count == 0)
        help_overview(stdout);
    else
        return help_unknown_command(invocation->operands[0], error);
    return true;
}

const struct command command_help = {
    .name = "help",
    .operands = "[COMMAND...]",
    .summary = "Explain a command",
    .examples = "berth help queue set",
    .run = show_help,
};

static bool show_version(struct invocation *invocation G_GNUC_UNUSED, struct error *error G_GNUC_UNUSED)
{
    puts("berth " BERTH_VERSION);
    return true;
}

const struct command command_version = {
    .name = "version",
    .alias = "--version",
    .summary = "Print this program's version",
    .examples = "berth --version",
    .run = show_version,
};
