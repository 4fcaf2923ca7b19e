#include "agent/machine/program.h"

#include <glib.h>
#include <stdint.h>
#include <sys/stat.h>

#define OWN_PROGRAM "/proc/self/exe"

/* A file keeps its inode for as long as a process runs from it, so no newer one can have the same. */
static char *id_of(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 ? g_strdup_printf("%ju:%ju", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino) : NULL;
}

char *program_id(void)
{
    return id_of(OWN_PROGRAM);
}

char *program_path(void)
{
    g_autofree char *path = g_file_read_link(OWN_PROGRAM, NULL);
    g_autofree char *found = path ? id_of(path) : NULL, *own = program_id();
    return found && g_strcmp0(found, own) == 0 ? g_steal_pointer(&path) : NULL;
}
