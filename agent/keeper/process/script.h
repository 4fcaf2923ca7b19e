/* Running a script. */
#pragma once

/* The interpreter that the script's `#!` line names, the line's one argument if any, and `path`: what the kernel would
 * run, but without needing a data directory that is mounted for execution. Free it with g_strfreev(). */
char **script_arguments(const char *script, const char *path);
