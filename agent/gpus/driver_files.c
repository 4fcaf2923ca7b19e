#include "agent/gpus/driver_files.h"

#include <glib.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CARDS DRIVER_CARD_PREFIX "{[0-9],[0-9][0-9],[0-9][0-9][0-9]}"
#define CONTROLS "/dev/nvidia{ctl,-uvm,-uvm-tools,-modeset}"

static char **find(const char *pattern)
{
    glob_t found;
    char **paths = glob(pattern, GLOB_BRACE, NULL, &found) == 0 ? g_strdupv(found.gl_pathv) : NULL;
    globfree(&found);
    return paths;
}

/* CUDA makes this file when it first needs it, through a setuid helper, which a task in an image cannot run. */
static void make_unified_memory_device(void)
{
    static bool has_tried;
    if (has_tried || access("/dev/nvidia-uvm", F_OK) == 0)
        return;
    has_tried = true;
    g_spawn_sync(NULL, (char *[]){"/usr/bin/nvidia-modprobe", "-u", "-c=0", NULL}, (char *[]){NULL},
                 G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, NULL, NULL, NULL, NULL);
}

/* Adds, by name, each of NVIDIA's files in the folder that is a library of this version or a link to one. */
static void add_libraries(GHashTable *by_name, const char *folder, const char *version)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (!g_str_has_prefix(name, "libnv") && !g_str_has_prefix(name, "libcuda") && !strstr(name, "nvidia"))
            continue;
        g_autofree char *path = g_build_filename(folder, name, NULL), *real = realpath(path, NULL);
        if (real && g_str_has_suffix(real, version))
            g_hash_table_replace(by_name, g_strdup(name), g_steal_pointer(&path));
    }
}

/* The driver's libraries lie beside NVML's, or beside the link to it, and their real names end as its own does. */
static char **find_libraries(const char *nvml)
{
    g_autofree char *real = realpath(nvml, NULL);
    const char *version = real ? g_strrstr(real, ".so.") : NULL;
    if (!version)
        return NULL;
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *folder = g_path_get_dirname(nvml), *real_folder = g_path_get_dirname(real);
    add_libraries(by_name, folder, version);
    if (!g_str_equal(folder, real_folder))
        add_libraries(by_name, real_folder, version);
    GPtrArray *paths = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, by_name);
    for (void *path; g_hash_table_iter_next(&iterator, NULL, &path);)
        g_ptr_array_add(paths, g_strdup(path));
    g_ptr_array_add(paths, NULL);
    return (char **)g_ptr_array_free(paths, FALSE);
}

void driver_files_find(struct driver_files *files, const struct nvml_survey *survey)
{
    *files = (struct driver_files){.cards = find(CARDS)};
    if (!files->cards && survey->count == 0)
        return;
    make_unified_memory_device();
    files->controls = find(CONTROLS);
    files->libraries = find_libraries(survey->library);
    files->programs = find("/usr/bin/nvidia-smi");
}

void driver_files_clear(struct driver_files *files)
{
    g_strfreev(files->cards);
    g_strfreev(files->controls);
    g_strfreev(files->libraries);
    g_strfreev(files->programs);
    *files = (struct driver_files){0};
}
