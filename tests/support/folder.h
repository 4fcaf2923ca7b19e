/* A temporary folder for each test. Every test is a process of its own, and the folder is removed when that exits.
 * Set BERTH_TEST_KEEP to keep it, with the logs in it. The strings returned last as long as the test. */
#pragma once

#include <glib.h>

const char *folder_root(void);
/* A path inside the folder. Makes nothing. */
const char *folder_path(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Writes a file inside the folder, and returns its path. */
const char *folder_write(const char *name, const char *text);
/* What the file at `path` holds now, or "" if there is none. */
const char *folder_read(const char *path);
