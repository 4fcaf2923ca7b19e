#include "agent/keeper/streams/kinds.h"

/* Each is defined in the file of its name. */
extern const struct stream_kind stream_exec, stream_attach, stream_forward, stream_files, stream_stats, stream_step;

static const struct stream_kind *const KINDS[] = {&stream_exec,  &stream_attach, &stream_forward,
                                                  &stream_files, &stream_stats,  &stream_step};

const struct stream_kind *stream_kind_find(const char *name, struct error *error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(KINDS); i++)
        if (g_str_equal(KINDS[i]->name, name))
            return KINDS[i];
    error_set(error, ERROR_NOT_FOUND, "the task's node knows no stream of the kind \"%s\"; it may need an upgrade",
              name);
    return NULL;
}
