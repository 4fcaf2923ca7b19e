#include "agent/keeper/upgrade.h"

#include <string.h>
#include <unistd.h>

struct upgrade_origin upgrade_origin_note(void)
{
    return (struct upgrade_origin){g_get_current_dir()};
}

void upgrade_origin_release(struct upgrade_origin *origin)
{
    g_clear_pointer(&origin->directory, g_free);
}

bool upgrade_execute(const struct upgrade_origin *origin, const char *program, struct error *error)
{
    /* A directory that has gone can have held no path that is still needed. */
    if (chdir(origin->directory) != 0 && chdir("/") != 0)
        return error_system(error, "cannot leave the data directory");

    g_autofree char *line = NULL;
    size_t length;
    if (!g_file_get_contents("/proc/self/cmdline", &line, &length, NULL))
        return error_system(error, "cannot read the keeper's own arguments");
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    for (char *word = line; word < line + length; word += strlen(word) + 1)
        g_ptr_array_add(arguments, word);
    g_ptr_array_add(arguments, NULL);
    execv(program, (char **)arguments->pdata);
    return error_system(error, "cannot run %s", program);
}
