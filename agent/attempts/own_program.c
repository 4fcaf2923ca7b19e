#include "agent/attempts/own_program.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>

#define PROGRAM_VARIABLE "BERTH_PROGRAM"

static void mount_at(struct task_spec *spec, const char *source, const char *target)
{
    g_ptr_array_add(spec->node_mounts, g_strconcat(source, ":", target, ":ro", NULL));
}

static int mount_library(struct dl_phdr_info *library, G_GNUC_UNUSED size_t size, void *spec)
{
    if (library->dlpi_name[0] != '/')
        return 0;
    g_autofree char *target = g_strconcat(LIBRARIES_IN_IMAGE, strrchr(library->dlpi_name, '/'), NULL);
    mount_at(spec, library->dlpi_name, library->dlpi_addr == getauxval(AT_BASE) ? LOADER_IN_IMAGE : target);
    return 0;
}

void own_program_provide(struct hostfiles *hostfiles, struct task_spec *spec, const char *program)
{
    if (!spec->image) {
        task_spec_add_variable(spec, PROGRAM_VARIABLE, program);
        return;
    }
    mount_at(spec, program, PROGRAM_IN_IMAGE);
    dl_iterate_phdr(mount_library, spec);
    hostfiles_give(hostfiles, spec, HOSTFILE_PROGRAM,
                   "#!/bin/sh\nexec " LOADER_IN_IMAGE " " LOADER_ARGUMENTS " \"$@\"\n",
                   (const char *[]){PROGRAM_VARIABLE, NULL});
}
