/* The command tables, as text for people. */
#pragma once

#include "cli/commands/table.h"

#include <stdio.h>

#define HELP_PURPOSE "run batch jobs and services on a cluster, and share it fairly"

void help_overview(FILE *out);
void help_command(FILE *out, const struct command *command);
/* Explains a word that names no command. Returns false. */
bool help_unknown_command(const char *word, struct error *error);

/* Free these. */
char *help_usage(const struct command *command);
/* Such as "-n, --count N". */
char *help_flag_form(const struct flag *flag);
/* Its help, with its choices, its default and its variable. */
char *help_flag_text(const struct flag *flag);
