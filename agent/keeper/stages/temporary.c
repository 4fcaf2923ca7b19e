#include "agent/keeper/stages/temporary.h"

#include "agent/keeper/image/layout.h"
#include "protocol/variables.h"

#include <sys/stat.h>
#include <unistd.h>

bool temporary_take_tmpdir(struct preparation *preparation, struct error *error)
{
    GPtrArray *environment = preparation->spec->environment;
    bool is_named = g_environ_getenv((char **)environment->pdata, "TMPDIR"),
         is_in_image = preparation->spec->image_root;
    if (is_named && !is_in_image)
        return true;
    if (!(preparation->tmpdir = tmpdir_pool_take(preparation->runtime->tmpdirs, preparation->spec, error)))
        return false;
    const char *path = is_in_image ? image_layout_tmpdir(preparation->spec) : preparation->tmpdir;
    if (!is_named)
        g_ptr_array_add(environment, g_strconcat("TMPDIR=", path, NULL));
    return true;
}

void temporary_give_back_tmpdir(struct preparation *preparation)
{
    if (preparation->tmpdir)
        tmpdir_pool_give_back(preparation->runtime->tmpdirs, preparation->tmpdir);
    g_free(preparation->tmpdir);
}

/* The keeper looks with its own rights. Asking for the owner keeps that from showing a job what others have. */
static bool is_accounts_directory(const char *path, const struct task_spec *spec)
{
    struct stat status;
    return g_path_is_absolute(path) && stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
           status.st_uid == (spec->changes_account ? spec->uid : geteuid());
}

bool temporary_check_runtime_dir(struct preparation *preparation, G_GNUC_UNUSED struct error *error)
{
    const struct task_spec *spec = preparation->spec;
    for (guint i = spec->inherits_runtime_dir ? spec->environment->len : 0; i-- > 0;) {
        const char *variable = spec->environment->pdata[i];
        if (g_str_has_prefix(variable, VARIABLE_RUNTIME_DIR "=") &&
            !is_accounts_directory(variable + strlen(VARIABLE_RUNTIME_DIR "="), spec))
            g_ptr_array_remove_index(spec->environment, i);
    }
    return true;
}
