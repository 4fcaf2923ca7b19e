#include "support/folder.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static char *root;
static GStringChunk *strings;

static const char *keep(char *text)
{
    if (!strings)
        strings = g_string_chunk_new(1024);
    const char *kept = g_string_chunk_insert_const(strings, text);
    g_free(text);
    return kept;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED, int kind G_GNUC_UNUSED,
                        struct FTW *walk G_GNUC_UNUSED)
{
    remove(path);
    return 0;
}

static void remove_root(void)
{
    if (getenv("BERTH_TEST_KEEP"))
        fprintf(stderr, "kept %s\n", root);
    else
        nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *folder_root(void)
{
    if (!root) {
        root = g_dir_make_tmp("berth-test-XXXXXX", NULL);
        cr_assert_not_null(root, "cannot make a temporary folder");
        /* Tasks that run under another account must be able to pass through. */
        chmod(root, 0755);
        atexit(remove_root);
    }
    return root;
}

const char *folder_path(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return keep(g_build_filename(folder_root(), name, NULL));
}

const char *folder_write(const char *name, const char *text)
{
    const char *path = folder_path("%s", name);
    cr_assert(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0644, NULL), "cannot write %s",
              path);
    return path;
}

const char *folder_read(const char *path)
{
    char *text;
    return g_file_get_contents(path, &text, NULL, NULL) ? keep(text) : "";
}
