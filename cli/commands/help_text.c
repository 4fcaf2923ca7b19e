#include "cli/commands/help_text.h"

#include "base/text.h"
#include "cli/flags/invocation.h"
#include "cli/text/terminal.h"

#include <string.h>

enum { FLAG_COLUMN = 30, WIDTH_LEAST = 60, WIDTH_MOST = 110, SUGGESTION_EDITS = 2 };

/* What other schedulers call our commands. */
static const struct {
    const char *theirs, *ours;
} synonyms[] = {
    {"sbatch", "submit"}, {"srun", "run"},     {"squeue", "jobs"}, {"scancel", "cancel"}, {"sinfo", "nodes"},
    {"sacct", "usage"},   {"ps", "jobs"},      {"ls", "jobs"},     {"list", "jobs"},      {"kill", "cancel"},
    {"stop", "cancel"},   {"describe", "job"}, {"show", "job"},    {"apply", "submit"},
};

/* Continues a line that has reached `indent`, and ends it. */
static void wrap(FILE *out, const char *text, int indent)
{
    int width, rows, column = indent;
    terminal_size(out, &width, &rows);
    width = CLAMP(width, WIDTH_LEAST, WIDTH_MOST);
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (char **word = words; *word; word++) {
        if (column > indent && column + 1 + (int)strlen(*word) > width) {
            fprintf(out, "\n%*s", indent, "");
            column = indent;
        }
        column += fprintf(out, "%s%s", column > indent ? " " : "", *word);
    }
    fputc('\n', out);
}

static void heading(FILE *out, const char *title)
{
    fprintf(out, terminal_has_colour(out) ? "\n" TERMINAL_BOLD "%s:" TERMINAL_PLAIN "\n" : "\n%s:\n", title);
}

static void list_command(FILE *out, const struct command *command)
{
    wrap(out, command->summary, fprintf(out, "  %-17s", command->name));
}

void help_overview(FILE *out)
{
    fputs("berth: " HELP_PURPOSE "\n\nUsage: berth COMMAND [flags]\n", out);
    for (const struct command_section *section = command_sections; section->title; section++) {
        heading(out, section->title);
        for (const struct command *const *command = section->commands; *command; command++)
            list_command(out, *command);
    }
    heading(out, "Examples");
    fputs("  berth dev                  # a cluster of this one machine\n"
          "  berth run -- echo hello    # in another terminal\n"
          "\n`berth COMMAND --help` gives a command's flags, with examples.\n",
          out);
}

char *help_usage(const struct command *command)
{
    bool has_flags = command->flags || command->groups[0];
    return g_strconcat("berth ", command->name, has_flags ? " [flags]" : "", command->operands ? " " : NULL,
                       command->operands, NULL);
}

char *help_flag_form(const struct flag *flag)
{
    char letter[] = {'-', flag->letter, ',', ' ', '\0'};
    return g_strconcat(flag->letter ? letter : "", "--", flag->name, flag->value ? " " : NULL, flag->value, NULL);
}

char *help_flag_text(const struct flag *flag)
{
    GString *text = g_string_new(flag->help);
    for (const char *const *choice = flag->choices; choice && *choice; choice++)
        g_string_append_printf(text, "%s%s", choice == flag->choices ? ": " : choice[1] ? ", " : " or ", *choice);
    if (flag->repeats)
        g_string_append(text, "; may be repeated");
    if (flag->fallback)
        g_string_append_printf(text, " (default %s)", flag->fallback);
    if (flag->from_environment) {
        g_autofree char *variable = flag_variable(flag);
        g_string_append_printf(text, " [$%s]", variable);
    }
    return g_string_free(text, FALSE);
}

static void list_flags(FILE *out, const struct command *command, const char *title, const struct flag *flags)
{
    heading(out, title);
    for (const struct flag *flag = flags; flag->name; flag++) {
        if (command_find_flag(command, flag->name) != flag)
            continue;
        g_autofree char *form = help_flag_form(flag), *text = help_flag_text(flag);
        int column = fprintf(out, "%*s%s", flag->letter ? 2 : 6, "", form);
        if (column + 2 > FLAG_COLUMN) {
            fputc('\n', out);
            column = 0;
        }
        fprintf(out, "%*s", FLAG_COLUMN - column, "");
        wrap(out, text, FLAG_COLUMN);
    }
}

static void list_related(FILE *out, const struct command *command)
{
    g_autoptr(GPtrArray) commands = command_list();
    g_autofree char *prefix = g_strconcat(command->name, " ", NULL);
    int listed = 0;
    for (guint index = 0; index < commands->len; index++) {
        const struct command *other = commands->pdata[index];
        if (!g_str_has_prefix(other->name, prefix))
            continue;
        if (listed++ == 0)
            heading(out, "See also");
        list_command(out, other);
    }
}

void help_command(FILE *out, const struct command *command)
{
    g_autofree char *usage = help_usage(command);
    fprintf(out, "%s.\n\nUsage: %s\n", command->summary, usage);
    g_auto(GStrv) paragraphs = g_strsplit(command->details ? command->details : "", "\n", -1);
    for (char **paragraph = paragraphs; *paragraph; paragraph++) {
        fputc('\n', out);
        wrap(out, *paragraph, 0);
    }
    g_auto(GStrv) examples = g_strsplit(command->examples ? command->examples : "", "\n", -1);
    for (char **example = examples; *example; example++) {
        if (example == examples)
            heading(out, "Examples");
        fprintf(out, "  %s\n", *example);
    }
    if (command->flags)
        list_flags(out, command, "Flags", command->flags);
    for (int group = 0; group < COMMAND_GROUPS_MAX && command->groups[group]; group++)
        list_flags(out, command, command->groups[group]->title, flag_group_flags(command->groups[group]));
    list_related(out, command);
}

static const char *suggest_command(const char *word)
{
    for (size_t index = 0; index < G_N_ELEMENTS(synonyms); index++)
        if (g_str_equal(word, synonyms[index].theirs))
            return synonyms[index].ours;
    g_autoptr(GPtrArray) names = command_list();
    for (guint index = 0; index < names->len; index++)
        names->pdata[index] = (void *)((const struct command *)names->pdata[index])->name;
    g_ptr_array_add(names, NULL);
    const char *nearest = text_nearest(word, (const char *const *)names->pdata);
    return text_distance(word, nearest) <= SUGGESTION_EDITS ? nearest : NULL;
}

bool help_unknown_command(const char *word, struct error *error)
{
    if (word[0] == '-')
        return flag_misuse(error, "flags follow the command, as in: berth jobs %s", word);
    const char *suggestion = suggest_command(word);
    if (suggestion)
        return flag_misuse(error, "unknown command \"%s\"; did you mean \"%s\"?", word, suggestion);
    return flag_misuse(error, "unknown command \"%s\"", word);
}
