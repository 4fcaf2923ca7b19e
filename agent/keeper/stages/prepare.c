#include "agent/keeper/stages/prepare.h"

#include "agent/keeper/data/workspace.h"
#include "agent/keeper/process/script.h"
#include "agent/keeper/stages/image.h"
#include "agent/keeper/stages/link.h"
#include "agent/keeper/stages/temporary.h"
#include "agent/keeper/stages/upload.h"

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

static char **followed_by_args(char **program, const struct task_spec *spec)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words, (const char **)program);
    for (guint i = 0; i < spec->args->len; i++)
        g_strv_builder_add(words, spec->args->pdata[i]);
    return g_strv_builder_end(words);
}

/* No path can name the node's own program, and a shell that looked it up would drop some of the task's variables. */
static void resolve_own_program(char **interpreter, const struct task_spec *spec)
{
    static const char prefix[] = "BERTH_PROGRAM=";
    for (guint i = 0; i < spec->environment->len && g_str_equal(*interpreter, "$BERTH_PROGRAM"); i++) {
        const char *variable = spec->environment->pdata[i];
        if (g_str_has_prefix(variable, prefix)) {
            g_free(*interpreter);
            *interpreter = g_strdup(variable + sizeof prefix - 1);
        }
    }
}

static bool make_command(struct preparation *preparation, struct error *error)
{
    const struct task_spec *spec = preparation->spec;
    if (!spec->script) {
        preparation->arguments = followed_by_args((char **)spec->command->pdata, spec);
        return true;
    }
    if (!(preparation->script_path = workspace_write_script(spec, error)))
        return false;
    bool is_reachable = !spec->image_root && (!spec->changes_account || preparation->runtime->is_data_dir_reachable);
    if (!is_reachable && (preparation->script_fd = open(preparation->script_path, O_RDONLY | O_CLOEXEC)) < 0)
        return error_system(error, "cannot open the task's script");
    g_auto(GStrv) program = script_arguments(spec->script, is_reachable ? preparation->script_path : CHILD_SCRIPT_PATH);
    resolve_own_program(program, spec);
    preparation->arguments = followed_by_args(program, spec);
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

/* `undo` runs in the loop, so it must be quick. It also follows a `run` that failed, and may be NULL. */
static const struct {
    bool (*run)(struct preparation *preparation, struct error *error);
    void (*undo)(struct preparation *preparation);
} steps[] = {
    {take_directory, give_back_directory},
    {upload_stage_unpack},
    {link_make, link_remove},
    {temporary_take_tmpdir, temporary_give_back_tmpdir},
    {temporary_check_runtime_dir},
    {make_command, remove_command},
    {image_stage_build, image_stage_release},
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
        if (steps[--preparation->step_count].undo)
            steps[preparation->step_count].undo(preparation);
}
