#include "agent/images/settings.h"

#include "base/json/read.h"
#include "protocol/variables.h"

#include <string.h>

static void add_words(GPtrArray *command, const cJSON *words)
{
    JSON_EACH(word, words)
        if (cJSON_IsString(word))
            g_ptr_array_add(command, g_strdup(word->valuestring));
}

/* These are only Berth's guesses, unless the job has set them. */
static void drop_guess(struct task_spec *spec, const char *name)
{
    static const char *const guesses[] = {"OMP_NUM_THREADS", "PYTHONUNBUFFERED", NULL};
    char **environment = (char **)spec->environment->pdata;
    const char *value = g_strv_contains(guesses, name) ? g_environ_getenv(environment, name) : NULL;
    g_autofree char *variable = value ? g_strconcat(name, "=", value, NULL) : NULL;
    guint index;
    if (variable && variable_was_given(g_environ_getenv(environment, VARIABLE_GIVEN), variable) &&
        g_ptr_array_find_with_equal_func(spec->environment, variable, g_str_equal, &index))
        g_ptr_array_remove_index(spec->environment, index);
}

/* Of two with one name, the later counts. */
static void add_variables(struct task_spec *spec, const cJSON *variables)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    add_words(texts, variables);
    for (unsigned i = texts->len; i-- > 0;) {
        char *name = texts->pdata[i], *equals = strchr(name, '=');
        if (!equals || equals == name)
            continue;
        *equals = '\0';
        drop_guess(spec, name);
        task_spec_add_variable(spec, name, equals + 1);
    }
}

bool image_settings_apply(const struct cached_image *image, struct task_spec *spec, struct error *error)
{
    const cJSON *settings = json_get(image->config, "config");
    const char *workdir = json_get_text(settings, "WorkingDir", "");
    spec->image_root = g_strdup(image->root);
    spec->image_workdir = *workdir ? g_strdup(workdir) : NULL;
    add_variables(spec, json_get(settings, "Env"));
    if (task_spec_has_program(spec))
        return true;
    add_words(spec->command, json_get(settings, "Entrypoint"));
    if (spec->args->len == 0)
        add_words(spec->command, json_get(settings, "Cmd"));
    else if (spec->command->len == 0)
        g_ptr_array_add(spec->command, g_ptr_array_steal_index(spec->args, 0));
    return task_spec_has_program(spec) ||
           error_invalid(error, NULL, "the image %s has no command of its own: give the job one", spec->image);
}
