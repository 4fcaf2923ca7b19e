/* Which variables of a shell do not travel with a job that it submits.
 *
 * Some describe that shell's own machine. Others describe the task that it runs in, if it does. Berth's own among
 * those all start with BERTH_, but it also sets many that other programs have named, such as MASTER_ADDR. So a task's
 * BERTH_GIVEN repeats those, as "NAME=VALUE NAME=VALUE", and its client leaves out each that still has that value. */
#pragma once

#include <stdbool.h>

#define VARIABLE_GIVEN "BERTH_GIVEN"
#define VARIABLE_RUNTIME_DIR "XDG_RUNTIME_DIR"

/* Whether a variable of that name is never inherited. */
bool variable_is_local(const char *name);
/* Whether `given`, the value of BERTH_GIVEN or NULL, has this NAME=VALUE. */
bool variable_was_given(const char *given, const char *variable);
