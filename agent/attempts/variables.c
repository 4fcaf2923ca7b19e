#include "agent/attempts/variables.h"

#include "protocol/variables.h"

void variables_give(struct task_spec *spec, const char *name, const char *value)
{
    if (g_environ_getenv((char **)spec->environment->pdata, name))
        return;
    task_spec_add_variable(spec, name, value);
    for (guint i = 0; i < spec->environment->len; i++) {
        char *variable = spec->environment->pdata[i];
        if (g_str_has_prefix(variable, VARIABLE_GIVEN "=")) {
            spec->environment->pdata[i] = g_strconcat(variable, " ", name, "=", value, NULL);
            g_free(variable);
        }
    }
}
