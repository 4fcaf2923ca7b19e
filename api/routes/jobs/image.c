#include "api/routes/jobs/image.h"

#include "base/text.h"
#include "protocol/image_mount.h"
#include "protocol/image_reference.h"

static bool check_mount(const char *text, GHashTable *targets, struct error *error)
{
    struct image_mount mount;
    if (!image_mount_parse(text, &mount, error))
        return false;
    bool is_new = g_hash_table_add(targets, g_strdup(mount.target)) ||
                  error_invalid(error, NULL, "an earlier mount has the same DST, \"%.200s\"", mount.target);
    image_mount_clear(&mount);
    return is_new;
}

static bool check_mounts(const char *const *mounts, struct error *error)
{
    g_autoptr(GHashTable) targets = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    for (size_t index = 0; mounts[index]; index++)
        if (!check_mount(mounts[index], targets, error))
            return error_within(error, "mounts[%zu]", index);
    return true;
}

bool job_image_check(const struct job_details *details, struct error *error)
{
    bool has_mounts = details->mounts && details->mounts[0];
    if (!details->image) {
        if (!details->command.text && !details->command.words)
            return error_invalid(error, "command", "\"command\" is required, unless an \"image\" has its own");
        return !has_mounts ||
               error_invalid(error, "mounts", "only a task in an image has mounts; add \"image\", or leave them out");
    }
    struct image_reference reference;
    if (!image_reference_parse(details->image, &reference, error))
        return error_within(error, "image");
    return !has_mounts || check_mounts(details->mounts, error);
}
