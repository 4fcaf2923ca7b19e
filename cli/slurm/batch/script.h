/* A batch script as a job's `command`.
 *
 * A line goes before the user's text. It hands the script to the node's own program (launch.h), which takes it off
 * again. So the server and the node see an ordinary script, and jobs that have the same one share its stored text. */
#pragma once

#define SCRIPT_HEAD "#!$BERTH_PROGRAM slurm-script\n"

/* The user's text in a job's command; NULL if that is no batch script, or is NULL. */
const char *script_of_command(const char *command);
