/* sacctmgr and sshare, as far as tools ask them which accounts a user has. Any name will do for an account in Berth, so
 * none is registered. Snakemake and Open OnDemand go on after an empty list, and stop if there is no such command. */
#include "cli/slurm/command.h"
#include "cli/slurm/control/control.h"
#include "cli/text/terminal.h"

#define IGNORED .treatment = OPTION_IGNORED

static bool list_none(struct slurm_call *call, struct error *error G_GNUC_UNUSED)
{
    terminal_note("%s: Berth has no accounts to list, and --account takes any name; `berth queues` shows the shares",
                  call->command->name);
    return true;
}

static bool manage(struct slurm_call *call, struct error *error)
{
    char **words = call->operands;
    if (words[0] && words[1] && (control_word_is(words[0], "list", 1) || control_word_is(words[0], "show", 1)) &&
        (control_word_is(words[1], "users", 1) || control_word_is(words[1], "accounts", 2) ||
         control_word_is(words[1], "associations", 2)))
        return list_none(call, error);
    return error_invalid(error, NULL,
                         "Berth supports only a list of users, accounts or associations; see `berth queue` and "
                         "`berth token`");
}

static const struct slurm_option MANAGE_OPTIONS[] = {
    {"associations", 's', IGNORED}, {"noheader", 'n', IGNORED}, {"parsable", 'p', IGNORED},
    {"parsable2", 'P', IGNORED},    {"readonly", 'r', IGNORED}, {NULL},
};

static const struct slurm_option SHARE_OPTIONS[] = {
    {"accounts", 'A', "NAMES", IGNORED},
    {"all", 'a', IGNORED},
    {"clusters", 'M', "NAMES", IGNORED},
    {"format", 'o', "FIELDS", IGNORED},
    {"long", 'l', IGNORED},
    {"noheader", 'n', IGNORED},
    {"parsable", 'p', IGNORED},
    {"parsable2", 'P', IGNORED},
    {"users", 'u', "USERS", IGNORED},
    {"Users", 'U', IGNORED},
    {NULL},
};

const struct slurm_command slurm_sacctmgr = {"sacctmgr",
                                             "list users|accounts|associations ...",
                                             "List accounts, of which there are none",
                                             {MANAGE_OPTIONS},
                                             manage};
const struct slurm_command slurm_sshare = {
    "sshare", NULL, "List the shares of accounts, of which there are none", {SHARE_OPTIONS}, list_none};
