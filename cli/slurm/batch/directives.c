#include "cli/slurm/batch/directives.h"

#include <string.h>

#define MARK "#SBATCH"

/* The start of the next line with this mark, from the start of a line; NULL once a command has come. */
static const char *find_marked(const char *line, const char *mark)
{
    for (; *line; line += strcspn(line, "\n"), line += *line == '\n') {
        if (strncmp(line, mark, strlen(mark)) == 0 && !g_ascii_isalnum(line[strlen(mark)]) && line[strlen(mark)] != '_')
            return line;
        const char *first = line;
        while (*first != '\n' && g_unichar_isspace(g_utf8_get_char(first)))
            first = g_utf8_next_char(first);
        if (*first != '\n' && *first != '#')
            break;
    }
    return NULL;
}

bool directives_exist(const char *script)
{
    return find_marked(script, MARK) != NULL;
}

bool directives_refuse_foreign(const char *script, struct error *error)
{
    return directives_exist(script) || !find_marked(script, "#PBS") ||
           error_invalid(error, NULL, "Berth does not read #PBS lines: write them as #SBATCH, or give --ignore-pbs");
}

/* The plain quote that it stands for, or 0. */
static char quote_of(gunichar character)
{
    if (character == '"' || character == 0x201C || character == 0x201D)
        return '"';
    return character == '\'' || character == 0x2018 || character == 0x2019 ? '\'' : 0;
}

static bool is_dash(gunichar character)
{
    return g_unichar_type(character) == G_UNICODE_DASH_PUNCTUATION || character == 0x2212;
}

/* A typographic dash has swallowed one plain one or two, and the length of the name tells which. */
static const char *take_dashes(const char *at, GString *word)
{
    const char *name = at;
    while (is_dash(g_utf8_get_char(name)))
        name = g_utf8_next_char(name);
    if (name == at + strspn(at, "-"))
        return at;
    g_string_append(word, g_ascii_islower(name[0]) && g_ascii_islower(name[1]) ? "--" : "-");
    return name;
}

/* Returns where it ends, or NULL if a quote is left open. Plain quotes are closed only by plain ones. */
static const char *take_word(const char *at, GString *word)
{
    gunichar open = 0;
    for (at = take_dashes(at, word); *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (!open && (character == '#' || g_unichar_isspace(character)))
            break;
        if (character == '\\' && at[1])
            g_string_append_unichar(word, g_utf8_get_char(++at));
        else if (open && (open < 0x80 ? character == open : quote_of(character) == quote_of(open)))
            open = 0;
        else if (!open && quote_of(character))
            open = character;
        else
            g_string_append_unichar(word, character);
    }
    return open ? NULL : at;
}

static bool split(const char *at, GStrvBuilder *words, struct error *error)
{
    for (;;) {
        while (g_unichar_isspace(g_utf8_get_char(at)))
            at = g_utf8_next_char(at);
        if (!*at || *at == '#')
            return true;
        g_autoptr(GString) word = g_string_new(NULL);
        if (!(at = take_word(at, word)))
            return error_invalid(error, NULL, "a quote is not closed");
        g_strv_builder_add(words, word->str);
    }
}

static bool read_line(struct options *options, const char *line, struct error *error)
{
    g_autofree char *text = g_strndup(line, strcspn(line, "\n"));
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (!split(text, builder, error))
        return false;
    g_auto(GStrv) words = g_strv_builder_end(builder);
    guint operands = options->operands->len;
    if (!options_read(options, words, FROM_DIRECTIVE, error))
        return false;
    const char *stray = options->operands->pdata[operands];
    if (g_strcmp0(stray, "hetjob") == 0 || g_strcmp0(stray, "packjob") == 0)
        return error_invalid(error, stray, "Berth does not support this: all nodes of a job are alike");
    return !stray || error_invalid(error, NULL, "\"%s\" is no option; put a value that has spaces in quotes", stray);
}

bool directives_read(struct options *options, const char *script, struct error *error)
{
    for (const char *line = script; (line = find_marked(line, MARK)); line += strcspn(line, "\n")) {
        if (read_line(options, line + strlen(MARK), error))
            continue;
        int number = 1;
        for (const char *at = script; at < line; at++)
            number += *at == '\n';
        struct error cause = *error;
        return error_invalid(error, NULL, "line %d of the script: %s%s%s", number, cause.field,
                             *cause.field ? ": " : "", cause.message);
    }
    return true;
}
