/* The patterns in a job's `output`, `error_output` and `input`: "logs/%x-%j-%3a.out".
 *
 *     %j, %A  the job's id        %a  the task's index        %x  the job's name        %N  the node
 *     %%      a percent sign      %r  the attempt's number    %u  the user
 *     %n      the job's number    %t  the task's number
 *
 * Digits after the % pad a number with zeros, and do nothing to a text. What is filled in stays within one part of the
 * path, so only the `output` itself decides on the folder. */
#pragma once

#include "base/error.h"
#include "service/model/task/task.h"

bool output_pattern_check(const char *pattern, struct error *error);
/* Free it. A % that the check would refuse stays as it is: a job of an earlier release may have one. */
char *output_pattern_fill(const char *pattern, const struct attempt *attempt);
/* Whether two of the job's tasks may get the same path. False for NULL. */
bool output_pattern_is_shared(const char *pattern, const struct job *job);
