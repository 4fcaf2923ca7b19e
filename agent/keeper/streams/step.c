/* A member's part of a step. This program runs beside the task, and its client tells it what to start (agent/ranks/).
 */
#include "agent/keeper/stages/beside.h"
#include "agent/keeper/streams/exec.h"
#include "protocol/ranks.h"

#include <inttypes.h>

/* The task's libraries may be unfit for this program. It gets these variables as arguments, to put back for the ranks.
 */
static const char *const LOADER_VARIABLES[] = {"LD_LIBRARY_PATH", "LD_PRELOAD"};

static GPtrArray *command_of(const struct task_spec *spec, GHashTable *variables, struct error *error)
{
    char **environment = (char **)spec->environment->pdata;
    const char *program = spec->image_root ? g_environ_getenv(environment, "BERTH_PROGRAM") : "/proc/self/exe";
    if (!program) {
        error_set(error, ERROR_CONFLICT, "a job in an image has steps only if it has a `credential`");
        return NULL;
    }
    GPtrArray *words = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    g_ptr_array_add(words, g_strdup(program));
    g_ptr_array_add(words, g_strdup(RANKS_COMMAND));
    g_ptr_array_add(words, g_strdup_printf("%d:%d:%" PRIu64, spec->kill_signal, spec->warn_signal, spec->gpus));
    for (size_t i = 0; i < G_N_ELEMENTS(LOADER_VARIABLES); i++) {
        const char *value = g_environ_getenv(environment, LOADER_VARIABLES[i]);
        if (!value)
            continue;
        g_ptr_array_add(words, g_strconcat(LOADER_VARIABLES[i], "=", value, NULL));
        g_hash_table_insert(variables, (char *)LOADER_VARIABLES[i], (char *)"");
    }
    return words;
}

static bool open_step(struct stream *stream, const cJSON *greeting G_GNUC_UNUSED, struct error *error)
{
    g_autoptr(GHashTable) variables = g_hash_table_new(g_str_hash, g_str_equal);
    struct execution *execution = stream_running_execution(stream, error);
    g_autoptr(GPtrArray) command = execution ? command_of(execution->spec, variables, error) : NULL;
    if (!command || !exec_start(stream, execution, (char **)command->pdata, NULL, variables, error))
        return false;
    ((struct beside *)stream->state)->is_step = true;
    stream->outlasts_outages = true;
    return true;
}

const struct stream_kind stream_step = {"step", open_step, exec_watch, exec_stop, .release = exec_release};
