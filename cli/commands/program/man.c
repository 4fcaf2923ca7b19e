#include "cli/commands/help_text.h"
#include "cli/flags/invocation.h"

static const char ending[] =
    ".SH EXIT STATUS\n"
    ".TP\n0\nDone.\n"
    ".TP\n1\nRefused, or failed.\n"
    ".TP\n2\nA mistake in the command line.\n"
    ".TP\n3\nNo server could answer; try again later.\n"
    ".TP\n124\nThe \\-\\-timeout of \\fBberth wait\\fR passed.\n"
    ".PP\n\\fBberth run\\fR exits with its first failed task's code, or 128 plus its signal, or else 125.\n"
    ".SH ENVIRONMENT\n"
    "A variable in brackets after a flag stands for it; the flag wins.\n"
    ".TP\nBERTH_ADMIN_TOKEN\nThe server's admin token, 16 characters or more. Required with \\-\\-redis.\n"
    ".TP\nNO_COLOR\nTurns colour off.\n"
    ".SH FILES\n"
    ".TP\n~/.local/state/berth\nThe default data directories: server, and agent\\-NAME.\n"
    ".TP\n~/.local/state/berth/server/admin\\-token\nThe token that the client uses when it is given none.\n";

/* Writes the markup, and then the text as a line that holds none. */
static void put(const char *markup, const char *text)
{
    g_autoptr(GString) line = g_string_new(text);
    g_string_replace(line, "\\", "\\e", 0);
    g_string_replace(line, "-", "\\-", 0);
    g_string_replace(line, "'", "\\(aq", 0);
    g_string_replace(line, "`", "\\(ga", 0);
    g_string_replace(line, "\n", "\n\\&", 0);
    printf("%s\\&%s\n", markup, line->str);
}

static void put_flags(const struct flag *flags)
{
    for (; flags && flags->name; flags++) {
        g_autofree char *form = help_flag_form(flags), *text = help_flag_text(flags);
        put(".TP\n.B ", form);
        put("", text);
    }
}

/* Adds the groups that it refers to and that are new to `groups`. */
static void put_command(const struct command *command, GPtrArray *groups)
{
    g_autofree char *usage = help_usage(command), *summary = g_strconcat(command->summary, ".", NULL);
    put(".SS ", usage);
    put("", summary);
    g_auto(GStrv) paragraphs = g_strsplit(command->details ? command->details : "", "\n", -1);
    for (char **paragraph = paragraphs; *paragraph; paragraph++)
        put(".PP\n", *paragraph);
    put_flags(command->flags);
    for (int index = 0; index < COMMAND_GROUPS_MAX && command->groups[index]; index++) {
        const struct flag_group *group = command->groups[index];
        printf("%s\\fI%s\\fR\n", index ? "and " : ".PP\nSee also ", group->title);
        if (!g_ptr_array_find(groups, group, NULL))
            g_ptr_array_add(groups, (void *)group);
    }
    put(".PP\n.RS\n.EX\n", command->examples);
    puts(".EE\n.RE");
}

static bool write_page(struct invocation *invocation G_GNUC_UNUSED, struct error *error G_GNUC_UNUSED)
{
    puts(".TH BERTH 1 \"\" \"Berth " BERTH_VERSION "\" \"User Commands\"\n.nh\n.ad l\n"
         ".SH NAME\nberth \\- " HELP_PURPOSE "\n"
         ".SH SYNOPSIS\n\\fBberth\\fR \\fICOMMAND\\fR [\\fIflags\\fR]");
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    for (const struct command_section *section = command_sections; section->title; section++) {
        g_autofree char *title = g_ascii_strup(section->title, -1);
        put(".SH ", title);
        for (const struct command *const *command = section->commands; *command; command++)
            put_command(*command, groups);
    }
    puts(".SH SHARED FLAGS");
    for (guint index = 0; index < groups->len; index++) {
        const struct flag_group *group = groups->pdata[index];
        put(".SS ", group->title);
        put_flags(flag_group_flags(group));
    }
    fputs(ending, stdout);
    return true;
}

const struct command command_man = {
    .name = "man",
    .summary = "Print the manual page",
    .examples = "berth man | man -l -",
    .run = write_page,
};
