#include "protocol/variables.h"

#include "base/text.h"

#include <string.h>

bool variable_is_local(const char *name)
{
    static const char *const local[] = {"HOSTNAME", "PWD", "OLDPWD", "TMPDIR", NULL};
    return text_index(name, local) >= 0;
}

bool variable_was_given(const char *given, const char *variable)
{
    size_t length = strlen(variable);
    for (const char *at = given; at && length > 0 && (at = strstr(at, variable)); at++)
        if ((at == given || at[-1] == ' ') && (at[length] == '\0' || at[length] == ' '))
            return true;
    return false;
}
