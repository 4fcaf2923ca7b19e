#include "agent/keeper/stages/prepare.h"

#include "agent/keeper/data/workspace.h"
#include "agent/keeper/process/script.h"

#include <assert.h>
#include <fcntl.h>
#include <unistd.h>

static bool take_directory(struct preparation *preparation, struct error *error)
{
    if (preparation->spec->cwd)
        return true;
    preparation->directory = workdir_pool_take(preparation->runtime->workdirs, preparation->spec, error);
    return preparation->directory != NULL;
}

static void give_back_directory(struct preparation *preparation)
{
    if (preparation->directory && !workdir_pool_give_back(preparation->runtime->workdirs, preparation->directory))
        preparation->leaves_files = true;
    g_free(preparation->directory);
}

static bool make_command(struct preparation *preparation, struct error *error)
{
    const struct task_spec *spec = preparation->spec;
    if (!spec->script) {
        preparation->arguments = g_strdupv((char **)spec->command->pdata);
        return true;
    }
    if (!(preparation->script_path = workspace_write_script(spec, error)))
        return false;
    bool is_reachable = !spec->changes_account || preparation->runtime->is_data_dir_reachable;
    if (!is_reachable && (preparation->script_fd = open(preparation->script_path, O_RDONLY | O_CLOEXEC)) < 0)
        return error_system(error, "cannot open the task's script");
    preparation->arguments =
        script_arguments(spec->script, is_reachable ? preparation->script_path : CHILD_SCRIPT_PATH);
    return true;
}

static void remove_command(struct preparation *preparation)
{
    if (preparation->script_fd >= 0)
        close(preparation->script_fd);
    if (preparation->script_path)
        unlink(preparation->script_path);
    g_free(preparation->script_path);
    g_strfreev(preparation->arguments);
}

static bool create_confinement(struct preparation *preparation, struct error *error)
{
    return preparation->runtime->confiner->create(preparation->confinement, error);
}

static void destroy_confinement(struct preparation *preparation)
{
    preparation->runtime->confiner->destroy(preparation->confinement);
}

/* `undo` runs in the loop, so it must be quick. It also follows a `run` that failed. */
static const struct {
    bool (*run)(struct preparation *preparation, struct error *error);
    void (*undo)(struct preparation *preparation);
} steps[] = {
    {take_directory, give_back_directory},
    {make_command, remove_command},
    {create_confinement, destroy_confinement},
};

static void run_in_thread(void *argument)
{
    struct preparation *preparation = &((struct execution *)argument)->preparation;
    while (preparation->step_count < G_N_ELEMENTS(steps) && !preparation->error && !preparation->is_cancelled) {
        struct error error;
        if (!steps[preparation->step_count++].run(preparation, &error))
            preparation->error = g_memdup2(&error, sizeof error);
    }
    G_GNUC_UNUSED ssize_t written = write(preparation->runtime->prepared_fds[1], &argument, sizeof argument);
    assert(written == sizeof argument);
}

bool prepare_begin(struct execution *execution, struct error *error)
{
    execution_enter(execution, EXECUTION_PREPARING, EXECUTION_NEVER);
    execution->has_thread = thread_pool_run(execution->runtime->threads, run_in_thread, execution, error);
    return execution->has_thread;
}

struct execution *prepare_next_finished(const struct runtime *runtime)
{
    void *address;
    if (read(runtime->prepared_fds[0], &address, sizeof address) != sizeof address)
        return NULL;
    struct execution *execution = address;
    execution->has_thread = false;
    return execution;
}

void prepare_undo(struct execution *execution)
{
    assert(!execution->has_thread && !execution->is_leader_alive);
    struct preparation *preparation = &execution->preparation;
    while (preparation->step_count > 0)
        steps[--preparation->step_count].undo(preparation);
}
