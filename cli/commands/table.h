/* Every command of the program.
 *
 * To add one, define `const struct command command_NAME` in a file of a folder here, and add COMMAND(NAME) to its
 * section in table.c. Parsing, help, completion and the manual page follow from that. */
#pragma once

#include "cli/flags/command.h"

/* The commands under one heading of the help. A section without a title is listed nowhere. */
struct command_section {
    const char *title;
    const struct command *const *commands; /* ends with NULL */
};

/* Ends with a section that has no commands. */
extern const struct command_section command_sections[];

/* The command that the first two words name, or else the first; `used` is how many that took. NULL if neither. */
const struct command *command_find(char *const *words, int *used);
/* The commands that are listed, in order. */
GPtrArray *command_list(void);
