#include "protocol/image_mount.h"

#include <limits.h>
#include <string.h>

char *image_mount_clean_path(const char *path)
{
    /* GLib keeps two slashes at the start. */
    return g_canonicalize_filename(path + strspn(path, "/"), "/");
}

static bool is_path(const char *text)
{
    return text[0] == '/' && strlen(text) < PATH_MAX;
}

bool image_mount_parse(const char *text, struct image_mount *mount, struct error *error)
{
    g_auto(GStrv) parts = g_strsplit(text, ":", 4);
    unsigned count = g_strv_length(parts);
    bool is_read_only = count > 1 && g_str_equal(parts[count - 1], "ro");
    count -= is_read_only || (count > 1 && g_str_equal(parts[count - 1], "rw"));
    if (count < 1 || count > 2 || !is_path(parts[0]) || !is_path(parts[count - 1]))
        return error_invalid(error, NULL,
                             "\"%.200s\" is not SRC[:DST][:ro] with paths that start with \"/\", such as "
                             "/srv/sets:/data:ro",
                             text);
    g_autofree char *target = image_mount_clean_path(parts[count - 1]);
    if (g_str_equal(target, "/"))
        return error_invalid(error, NULL, "\"%.200s\" would hide the whole image: give it a DST such as /node", text);
    *mount = (struct image_mount){g_strdup(parts[0]), g_steal_pointer(&target), is_read_only};
    return true;
}

void image_mount_clear(struct image_mount *mount)
{
    g_free(mount->source);
    g_free(mount->target);
}
