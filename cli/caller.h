/* What a job inherits from the shell that submits it, as any program that the shell starts would. */
#pragma once

#include "base/json/read.h"

/* For `inherited_env`: all variables but those that do not travel (protocol/variables.h). */
cJSON *caller_environment(void);
/* Adds `umask` and `ulimits`. */
void caller_add_limits(cJSON *job);
