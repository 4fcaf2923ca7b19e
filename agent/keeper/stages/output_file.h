/* The files that a job names in `output` and `error_output`. */
#pragma once

#include "protocol/task_spec.h"

/* Opens one for appending, first makes the folders that are missing, and truncates it if the spec says so. A FIFO that
 * nobody reads is an error. Returns -1 with errno set. It runs in the child (child.h), and so with the account's rights
 * and umask. */
int output_file_open(const char *path, const struct task_spec *spec);
