/* The #SBATCH lines of a script: those that start in the first column, before its first command.
 *
 * Words are split as a shell would, with quotes, backslashes and a closing # remark, but nothing is expanded. The
 * dashes, quotes and spaces that word processors and web pages put in are read as the plain ones. */
#pragma once

#include "cli/slurm/options.h"

bool directives_exist(const char *script);
/* A failure's message starts with the line's number. */
bool directives_read(struct options *options, const char *script, struct error *error);
/* Fails for a script whose only directives are PBS's, which Slurm would obey. */
bool directives_refuse_foreign(const char *script, struct error *error);
