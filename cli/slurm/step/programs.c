#include "cli/slurm/step/programs.h"

#include "cli/flags/input.h"
#include "service/model/job/indices.h"

#include <string.h>

struct line {
    struct indices *ranks; /* NULL for the rest */
    char **words;
};

static void free_line(void *pointer)
{
    struct line *line = pointer;
    g_free(line->ranks);
    g_strfreev(line->words);
    g_free(line);
}

static bool read_line(const char *text, GPtrArray *lines, struct error *error)
{
    struct line *line = g_new0(struct line, 1);
    g_ptr_array_add(lines, line);
    size_t length = strcspn(text, " \t");
    g_autofree char *ranks = g_strndup(text, length);
    if (!g_str_equal(ranks, "*") && !(line->ranks = indices_parse(ranks, error)))
        return error_invalid(error, NULL, "\"%s\" is not a list of ranks, as 0-3,7 is", ranks);
    return g_shell_parse_argv(text + length, NULL, &line->words, NULL) ||
           error_invalid(error, NULL, "the line for %s has no command, or a quote that is not closed", ranks);
}

GPtrArray *programs_read(const char *path, struct error *error)
{
    g_autofree char *whole = input_read(path, error);
    if (!whole)
        return NULL;
    g_autoptr(GString) joined = g_string_new(whole);
    g_string_replace(joined, "\\\n", " ", 0);
    g_auto(GStrv) texts = g_strsplit(joined->str, "\n", -1);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(free_line);
    for (char **text = texts; *text; text++)
        if (*g_strstrip(*text) && **text != '#' && !read_line(*text, lines, error))
            return NULL;
    return g_steal_pointer(&lines);
}

int64_t programs_count(const GPtrArray *lines)
{
    int64_t count = 0;
    for (guint at = 0; at < lines->len; at++) {
        const struct indices *ranks = ((const struct line *)lines->pdata[at])->ranks;
        if (!ranks)
            return 0;
        count = MAX(count, (int64_t)indices_at(ranks, ranks->count - 1) + 1);
    }
    return count;
}

static bool is_for(const struct line *line, uint32_t rank)
{
    uint32_t position = line->ranks ? indices_position(line->ranks, rank) : 0;
    return !line->ranks || (position < line->ranks->count && indices_at(line->ranks, position) == rank);
}

static void give_command(GPtrArray *command, const struct line *line, uint32_t rank, char **arguments)
{
    g_autofree char *own = g_strdup_printf("%u", rank);
    g_autofree char *offset = g_strdup_printf("%u", line->ranks ? indices_position(line->ranks, rank) : rank);
    for (char **word = line->words; *word; word++) {
        GString *filled = g_string_new(*word);
        g_string_replace(filled, "%t", own, 0);
        g_string_replace(filled, "%o", offset, 0);
        g_ptr_array_add(command, g_string_free(filled, FALSE));
    }
    for (; *arguments; arguments++)
        g_ptr_array_add(command, g_strdup(*arguments));
}

bool programs_plan(const GPtrArray *lines, char **arguments, struct ranks_plan *plan, struct error *error)
{
    for (uint32_t rank = 0; rank < plan->count; rank++) {
        guint at = 0;
        while (at < lines->len && !is_for(lines->pdata[at], rank))
            at++;
        if (at == lines->len)
            return error_invalid(error, NULL, "no line is for the rank %u", rank);
        give_command(plan->ranks[rank].order.command, lines->pdata[at], rank, arguments);
    }
    return true;
}
