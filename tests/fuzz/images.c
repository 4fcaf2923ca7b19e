/* The full form of an image's reference is its own full form, and holds nothing that a tool or a path could misread. A
 * mount's target is a clean path below the root. */
#include <string.h>

#include "fuzz/support/fuzz.h"
#include "protocol/image_mount.h"
#include "protocol/image_reference.h"

static void check_reference(const char *text)
{
    struct error error;
    struct image_reference first, second;
    if (!image_reference_parse(text, &first, &error))
        return;
    const char *full = first.full, *digest = image_reference_digest(&first);
    g_assert(g_ascii_isalnum(full[0]) && !full[strspn(full, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-/:@")]);
    g_assert(!strstr(full, "//") && !strstr(full, "/.") && full[first.host_length] == '/');
    g_assert(digest ? image_is_digest(digest) : full[first.repository_length] == ':');
    g_assert(image_reference_parse(full, &second, &error) && strcmp(full, second.full) == 0);
    g_assert(first.host_length == second.host_length && first.repository_length == second.repository_length);
}

static void check_mount(const char *text)
{
    struct error error;
    struct image_mount mount;
    if (!image_mount_parse(text, &mount, &error))
        return;
    g_autofree char *closed = g_strconcat(mount.target, "/", NULL);
    g_assert(mount.source[0] == '/' && closed[0] == '/');
    g_assert(!strstr(closed, "//") && !strstr(closed, "/./") && !strstr(closed, "/../"));
    image_mount_clear(&mount);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    check_reference(text);
    check_mount(text);
    return 0;
}
