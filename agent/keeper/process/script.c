#include "agent/keeper/process/script.h"

#include <glib.h>
#include <string.h>

#define BLANKS " \t"

char **script_arguments(const char *script, const char *path)
{
    const char *start = g_str_has_prefix(script, "#!") ? script + 2 : "";
    start += strspn(start, BLANKS);
    size_t length = strcspn(start, "\n");
    while (length > 0 && strchr(BLANKS, start[length - 1]))
        length--;
    g_autofree char *line = length > 0 ? g_strndup(start, length) : g_strdup("/bin/sh");
    g_auto(GStrv) words = g_strsplit_set(line, BLANKS, 2);

    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_add(arguments, words[0]);
    if (words[1])
        g_strv_builder_add(arguments, words[1] + strspn(words[1], BLANKS));
    g_strv_builder_add(arguments, path);
    return g_strv_builder_end(arguments);
}
