/* Files that users hand to a command. */
#pragma once

#include "base/error.h"

/* The file, or stdin for "-", as UTF-8 without a byte-order mark. A file with NULs, in another encoding or past the
 * size of a request is refused. Free it. */
char *input_read(const char *path, struct error *error);
/* The same bytes as they are, with a NUL after them. */
char *input_read_bytes(const char *path, size_t *length, struct error *error);
/* The same, of any size: for what is not sent to a server. */
char *input_read_unbounded(const char *path, size_t *length, struct error *error);
/* The text from its "#!" on, with Unix's line ends; NULL if it is no script. Free it. */
char *input_script(const char *text);
/* What to call it in a message. */
const char *input_name(const char *path);
/* Puts that name after the error's field, which is a place in the file or empty. Returns false. */
bool input_blame(const char *path, struct error *error);
