#include "cli/slurm/step/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { PADDING_MAX = 10 };
/* What Slurm gives as the index of a job that is no array. */
#define NO_ELEMENT INT64_C(4294967294)

/* What a pattern may name. */
struct place {
    const struct target *target;
    const cJSON *step;
    int64_t rank, node;
    const char *node_name;
    bool differs; /* the pattern has named one of the last three */
};

static bool append_value(GString *out, char letter, int width, struct place *place)
{
    const struct target *target = place->target;
    int64_t step = json_get_integer(place->step, "number", 0);
    const struct {
        char letter;
        int64_t number;
        const char *text;
    } values[] = {
        {'A', json_get_integer(target->job, "number", 0)},
        {'a', target->allocation.is_array ? json_get_integer(target_task(target), "index", 0) : NO_ELEMENT},
        {'j', target_number(target)},
        {'J', target_number(target)},
        {'s', step},
        {'t', place->rank},
        {'n', place->node},
        {'N', .text = place->node_name},
        {'u', .text = json_get_text(target->job, "user", "")},
        {'x', .text = json_get_text(target->job, "name", "")},
        {'%', .text = "%"},
    };
    for (size_t at = 0; at < G_N_ELEMENTS(values); at++) {
        if (values[at].letter != letter)
            continue;
        if (values[at].text)
            g_string_append(out, values[at].text);
        else
            g_string_append_printf(out, "%0*" PRId64, width, values[at].number);
        if (letter == 'J')
            g_string_append_printf(out, ".%" PRId64, step);
        place->differs |= strchr("tnN", letter) != NULL;
        return true;
    }
    return false;
}

/* A backslash anywhere turns the patterns off. */
static char *fill(const char *pattern, const char *cwd, struct place *place)
{
    GString *out = g_string_new(*pattern == '/' ? NULL : cwd);
    g_string_append(out, *pattern == '/' ? "" : "/");
    bool is_literal = strchr(pattern, '\\') != NULL;
    for (const char *at = pattern; *at; at++) {
        const char *letter = at + 1 + strspn(at + 1, "0123456789");
        guint64 width = g_ascii_isdigit(at[1]) ? g_ascii_strtoull(at + 1, NULL, 10) : 0;
        if (*at == '%' && !is_literal && append_value(out, *letter, (int)MIN(width, PADDING_MAX), place))
            at = letter;
        else if (*at != '\\')
            g_string_append_c(out, *at);
    }
    return g_string_free(out, FALSE);
}

static char **path_of(struct rank_order *order, int stream)
{
    return stream == STDIN_FILENO ? &order->input : stream == STDOUT_FILENO ? &order->output : &order->errors;
}

static int open_here(const char *path, int stream, bool appends)
{
    if (stream == STDIN_FILENO)
        return open(path, O_RDONLY | O_CLOEXEC);
    int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (appends ? 0 : O_TRUNC), fd = open(path, flags, 0666);
    g_autofree char *folder = g_path_get_dirname(path);
    return fd < 0 && errno == ENOENT && g_mkdir_with_parents(folder, 0777) == 0 ? open(path, flags, 0666) : fd;
}

/* The value is "all", "none", the one rank that has this process's stream, or a pattern. */
static bool plan_stream(struct ranks_plan *plan, int stream, const char *value, struct place place, struct error *error)
{
    guint64 only = 0;
    bool is_for_all = !value || g_ascii_strcasecmp(value, "all") == 0;
    bool is_for_none = value && g_ascii_strcasecmp(value, "none") == 0;
    bool is_for_one = value && g_ascii_string_to_unsigned(value, 10, 0, plan->count - 1, &only, NULL);
    g_autofree char *shared = is_for_all || is_for_none || is_for_one ? NULL : fill(value, plan->setup.cwd, &place);
    if (shared && !place.differs && (plan->fds[stream] = open_here(shared, stream, plan->setup.appends)) < 0)
        return error_system(error, "cannot open %s", shared);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    JSON_EACH(member, json_get(place.step, "members"))
        g_ptr_array_add(nodes, (void *)json_get_text(member, "node", ""));
    for (place.rank = 0; place.rank < plan->count; place.rank++) {
        struct planned_rank *rank = &plan->ranks[place.rank];
        place.node = rank->member;
        place.node_name = nodes->pdata[rank->member];
        if (place.differs)
            *path_of(&rank->order, stream) = fill(value, plan->setup.cwd, &place);
        else if (is_for_none || (is_for_one && (guint64)place.rank != only))
            *path_of(&rank->order, stream) = g_strdup("/dev/null");
        else if (stream == STDIN_FILENO)
            rank->order.takes_input = true;
    }
    return true;
}

static bool appends(const struct options *options, const struct target *target)
{
    const char *mode = options_text(options, "open-mode");
    if (!mode && g_strcmp0(target->allocation.maker, "sbatch") == 0)
        mode = json_get_text(target->job, "output_mode", NULL);
    return mode && g_ascii_tolower(*mode) == 'a';
}

bool files_plan(struct ranks_plan *plan, const struct options *options, const struct target *target, const cJSON *step,
                struct error *error)
{
    static const char *const names[] = {"input", "output", "error"};
    plan->setup.appends = appends(options, target);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        const char *value = options_text(options, names[stream]);
        value = !value && stream == STDERR_FILENO ? options_text(options, "output") : value;
        value = plan->has_terminal ? "0" : value;
        if (!plan_stream(plan, stream, value, (struct place){target, step, .node_name = ""}, error))
            return options_blame(names[stream], error);
    }
    return true;
}
