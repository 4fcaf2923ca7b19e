#include "agent/gpus/grant.h"

#include "base/text.h"

#include <string.h>

/* Where NVIDIA's own images expect the driver. */
#define IMAGE_LIBRARIES "/usr/local/nvidia/lib64"
#define IMAGE_PROGRAMS "/usr/local/nvidia/bin"

static bool has_device(const struct task_spec *spec, unsigned number)
{
    return spec->gpus >> number & 1;
}

static bool refuse_unusable(struct task_spec *spec, const struct roster *roster)
{
    for (unsigned number = 0; number < roster->count; number++) {
        if (has_device(spec, number) && !roster_is_usable(roster, number)) {
            spec->refusal = roster_problem(roster, number);
            spec->meets_outage = true;
            return true;
        }
    }
    return false;
}

/* Where the driver lists no card, --resources may still offer some. They are taken to be in the order of their files.
 */
static int minor_of(const struct grant_source *source, unsigned number)
{
    if (number < source->roster->count)
        return source->roster->entries[number].card.minor;
    return source->roster->count == 0 && !source->visible ? (int)number : -1;
}

/* The device files of the task's cards. NULL if one of them is not known. */
static GStrv find_own_files(const struct task_spec *spec, const struct grant_source *source)
{
    const char *const *cards = (const char *const *)source->files->cards;
    g_autoptr(GStrvBuilder) own = g_strv_builder_new();
    for (unsigned number = 0; number < NVML_CARDS_MAX; number++) {
        if (!has_device(spec, number))
            continue;
        g_autofree char *path = g_strdup_printf(DRIVER_CARD_PREFIX "%d", minor_of(source, number));
        if (!cards || text_index(path, cards) < 0)
            return NULL;
        g_strv_builder_add(own, path);
    }
    return g_strv_builder_end(own);
}

static char *name_on_machine(const struct grant_source *source, unsigned number, bool by_uuid)
{
    if (number < source->roster->count) {
        const struct roster_entry *entry = &source->roster->entries[number];
        return by_uuid && *entry->card.uuid ? g_strdup(entry->card.uuid) : g_strdup_printf("%d", entry->index);
    }
    if (!source->visible)
        return g_strdup_printf("%u", number);
    g_auto(GStrv) items = g_strsplit(source->visible, ",", -1);
    return g_strdup(number < g_strv_length(items) ? items[number] : "-1");
}

static void set_variable(struct task_spec *spec, const char *name, const char *value)
{
    g_autofree char *start = g_strconcat(name, "=", NULL);
    for (unsigned at = spec->environment->len; at-- > 0;)
        if (g_str_has_prefix(spec->environment->pdata[at], start))
            g_ptr_array_remove_index(spec->environment, at);
    task_spec_add_variable(spec, name, value);
}

static void name_devices(struct task_spec *spec, const struct grant_source *source, bool sees_only_its_own)
{
    bool by_uuid = false;
    for (unsigned number = 0; number < source->roster->count; number++)
        by_uuid |= has_device(spec, number) && !source->roster->entries[number].has_sure_index;
    g_autoptr(GString) variable = g_string_new(NULL);
    unsigned count = 0;
    for (unsigned number = 0; number < NVML_CARDS_MAX; number++) {
        if (!has_device(spec, number))
            continue;
        g_autofree char *name =
            sees_only_its_own ? g_strdup_printf("%u", count) : name_on_machine(source, number, by_uuid);
        g_string_append_printf(variable, "%s%s", count++ ? "," : "", name);
    }
    set_variable(spec, GRANT_VARIABLE, variable->str);
}

static void mount_devices(struct task_spec *spec, char **paths)
{
    for (; paths && *paths; paths++)
        g_ptr_array_add(spec->node_mounts, g_strdup(*paths));
}

/* The folder goes last in the search path, so what the image or the job has put there comes first. */
static void mount_in_folder(struct task_spec *spec, char **paths, const char *folder, const char *variable)
{
    if (!paths)
        return;
    for (; *paths; paths++)
        g_ptr_array_add(spec->node_mounts, g_strconcat(*paths, ":", folder, strrchr(*paths, '/'), ":ro", NULL));
    const char *before = g_environ_getenv((char **)spec->environment->pdata, variable);
    g_autofree char *search_path = before && *before ? g_strconcat(before, ":", folder, NULL) : g_strdup(folder);
    set_variable(spec, variable, search_path);
}

static void furnish_image(struct task_spec *spec, char **own, const struct driver_files *files)
{
    mount_devices(spec, own);
    mount_devices(spec, files->controls);
    mount_in_folder(spec, files->libraries, IMAGE_LIBRARIES, "LD_LIBRARY_PATH");
    mount_in_folder(spec, files->programs, IMAGE_PROGRAMS, "PATH");
}

void grant_gpus(struct task_spec *spec, const struct grant_source *source)
{
    char **cards = source->files->cards;
    if ((!spec->gpus && !cards) || spec->refusal || refuse_unusable(spec, source->roster))
        return;
    g_auto(GStrv) own = find_own_files(spec, source);
    bool is_denied_others = own && source->can_deny_devices;
    for (; is_denied_others && *cards; cards++)
        if (text_index(*cards, (const char *const *)own) < 0)
            g_ptr_array_add(spec->denied_devices, g_strdup(*cards));
    if (!spec->gpus)
        return;
    if (spec->image_root)
        furnish_image(spec, own, source->files);
    name_devices(spec, source, is_denied_others || (own && spec->image_root));
}
