#include "agent/ranks/environment.h"

#include "base/text.h"
#include "protocol/variables.h"

#include <string.h>
#include <unistd.h>

#define DEVICES_VARIABLE "CUDA_VISIBLE_DEVICES"
#define THREADS_VARIABLE "OMP_NUM_THREADS"

struct environment {
    GHashTable *values; /* by name */
    GString *given;
};

static bool tells_of_member(const char *name)
{
    static const char *const names[] = {"TMPDIR", "CUDA_DEVICE_ORDER", "PYTHONUNBUFFERED", NULL};
    return g_str_has_prefix(name, "BERTH_") || text_index(name, names) >= 0;
}

static void put(struct environment *env, const char *variable)
{
    const char *equals = strchr(variable, '=');
    if (equals)
        g_hash_table_insert(env->values, g_strndup(variable, (size_t)(equals - variable)), g_strdup(equals + 1));
}

/* For what is true of this rank alone, so that it does not travel on to a job which the rank submits. */
static void give(struct environment *env, const char *variable)
{
    put(env, variable);
    if (!g_str_has_prefix(variable, "BERTH_"))
        g_string_append_printf(env->given, env->given->len ? " %s" : "%s", variable);
}

/* What the client's own task was given comes along with its variables, and must not travel on either. */
static void take_from_client(struct environment *env, const char *variable)
{
    if (g_str_has_prefix(variable, VARIABLE_GIVEN "="))
        g_string_append_printf(env->given, env->given->len ? " %s" : "%s", variable + strlen(VARIABLE_GIVEN "="));
    else
        put(env, variable);
}

/* The node may call its devices otherwise than the server does, but it lists them in the same order. */
static void give_devices(struct environment *env, uint64_t gpus, uint64_t member_gpus)
{
    const char *visible = g_getenv(DEVICES_VARIABLE);
    g_auto(GStrv) names = g_strsplit(visible ? visible : "", ",", -1);
    g_autoptr(GString) variable = g_string_new(DEVICES_VARIABLE "=");
    size_t start = variable->len;
    for (char **name = names; *name && member_gpus; name++, member_gpus &= member_gpus - 1)
        if (gpus & member_gpus & -member_gpus)
            g_string_append_printf(variable, variable->len > start ? ",%s" : "%s", *name);
    give(env, variable->str);
}

/* The member's number of threads is for all of its cores. One that the user chose stays. */
static void give_threads(struct environment *env, int cores)
{
    const char *value = g_hash_table_lookup(env->values, THREADS_VARIABLE);
    g_autofree char *had = g_strconcat(THREADS_VARIABLE "=", value, NULL);
    g_autofree char *own = g_strdup_printf(THREADS_VARIABLE "=%d", cores);
    if (!value || (variable_was_given(env->given->str, had) && g_ascii_strtoll(value, NULL, 10) > cores))
        give(env, own);
}

/* The client's may be that of another member. */
static void keep_usable_tmpdir(struct environment *env)
{
    const char *wanted = g_hash_table_lookup(env->values, "TMPDIR"), *own = g_getenv("TMPDIR");
    if (wanted && own && access(wanted, W_OK) != 0)
        g_hash_table_insert(env->values, g_strdup("TMPDIR"), g_strdup(own));
}

char **rank_environment(const struct rank_setup *setup, const struct rank_order *order, uint64_t member_gpus)
{
    g_autoptr(GHashTable) values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GString) given = g_string_new(g_getenv(VARIABLE_GIVEN));
    struct environment *env = &(struct environment){values, given};
    for (char **variable = environ; *variable; variable++) {
        g_autofree char *name = g_strndup(*variable, strcspn(*variable, "="));
        if (!setup->drops_environment || tells_of_member(name))
            put(env, *variable);
    }
    for (guint at = 0; at < setup->environment->len; at++)
        take_from_client(env, setup->environment->pdata[at]);
    for (guint at = 0; at < order->variables->len; at++)
        give(env, order->variables->pdata[at]);
    give_devices(env, order->gpus, member_gpus);
    give_threads(env, MAX(order->cores, 1));
    keep_usable_tmpdir(env);
    if (setup->pid_variable)
        g_hash_table_insert(values, g_strdup(setup->pid_variable), g_strdup_printf("%d", getpid()));
    if (setup->cwd)
        g_hash_table_insert(values, g_strdup("PWD"), g_strdup(setup->cwd));
    g_hash_table_insert(values, g_strdup(VARIABLE_GIVEN), g_strdup(given->str));

    GPtrArray *variables = g_ptr_array_new_null_terminated(g_hash_table_size(values), NULL, TRUE);
    GHashTableIter each;
    g_hash_table_iter_init(&each, values);
    for (void *name, *value; g_hash_table_iter_next(&each, &name, &value);)
        g_ptr_array_add(variables, g_strconcat(name, "=", value, NULL));
    return (char **)g_ptr_array_free(variables, FALSE);
}
