#include "cli/slurm/batch/script.h"

#include <glib.h>
#include <string.h>

const char *script_of_command(const char *command)
{
    return command && g_str_has_prefix(command, SCRIPT_HEAD) ? command + strlen(SCRIPT_HEAD) : NULL;
}
