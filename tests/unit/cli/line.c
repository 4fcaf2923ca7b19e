#include "unit/cli/line.h"
#include "cli/commands/table.h"

#include "support/server.h"

#include <criterion/criterion.h>

static GSList *kept;

struct invocation *line_try(const char *line, struct error *error)
{
    char **words;
    int used;
    cr_assert(g_shell_parse_argv(line, NULL, &words, NULL), "%s", line);
    const struct command *command = command_find(words, &used);
    cr_assert_not_null(command, "%s", line);
    struct invocation *invocation = g_new(struct invocation, 1);
    kept = g_slist_prepend(g_slist_prepend(kept, words), invocation);
    return invocation_parse(invocation, command, words + used, error) ? invocation : NULL;
}

struct invocation *line_parse(const char *line)
{
    struct error error;
    struct invocation *invocation = line_try(line, &error);
    cr_assert_not_null(invocation, "%s: %s", line, error.message);
    return invocation;
}

const char *line_refusal(const char *line)
{
    struct error error;
    cr_assert_null(line_try(line, &error), "%s", line);
    return textf("%s%s%s", error.field, error.field[0] ? ": " : "", error.message);
}
