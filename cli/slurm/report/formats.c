#include "cli/slurm/report/formats.h"

#include "cli/text/terminal.h"

#include <assert.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { NAMED_WIDTH = 20, WIDTH_MAX = 65535 };

// NOLINTBEGIN(bugprone-macro-parentheses): `field` is a declarator
#define EACH_FIELD(field, report)                                                     \
    for (const struct report_field *const *table = (report)->tables; *table; table++) \
        for (const struct report_field *field = *table; field->name || field->account.name; field++)
// NOLINTEND(bugprone-macro-parentheses)

const struct report_field *formats_find(const struct report *report, const char *name)
{
    EACH_FIELD(field, report)
    {
        if (field->name && g_ascii_strcasecmp(field->name, name) == 0)
            return field;
    }
    return NULL;
}

static const struct report_field *find_letter(const struct report *report, char letter)
{
    EACH_FIELD(field, report)
    {
        if (letter && field->letter == letter)
            return field;
    }
    return NULL;
}

static void complain(const struct slurm_call *call, const char *use, const char *text)
{
    terminal_note("%s: error: Invalid job %s specification: %s", call->command->name, use, text);
}

/* Reads "[.]WIDTH", all of which may be missing, and returns what follows. */
static const char *read_width(const char *text, int *width, bool *is_right)
{
    *is_right = *text == '.';
    for (*width = 0, text += *is_right; g_ascii_isdigit(*text); text++)
        *width = MIN(*width * 10 + (*text - '0'), WIDTH_MAX);
    return text;
}

static void add_every_letter(struct report *report)
{
    for (const char *letter = G_CSET_a_2_z G_CSET_A_2_Z; *letter; letter++) {
        const struct report_field *field = find_letter(report, *letter);
        if (field && report->columns->len > 0)
            report_add_column(report, NULL, 0, "|");
        if (field)
            report_add_column(report, field, 0, "");
    }
}

static void read_letters(struct report *report, const struct slurm_call *call, const char *format)
{
    g_auto(GStrv) pieces = g_strsplit(format, "%", -1);
    for (char **piece = pieces; *piece; piece++) {
        int width;
        bool is_right;
        const char *letter = read_width(*piece, &width, &is_right);
        const struct report_field *field = find_letter(report, *letter);
        if (piece == pieces || !**piece) {
            report_add_column(report, NULL, 0, *piece);
        } else if (field) {
            report_add_column(report, field, width, letter + 1)->is_right = is_right;
        } else {
            g_autofree char *whole = g_strconcat("%", *piece, NULL);
            complain(call, "format", whole);
            report_add_column(report, NULL, 0, whole);
        }
    }
}

static void read_names(struct report *report, const struct slurm_call *call, const char *format)
{
    g_auto(GStrv) pieces = g_strsplit(format, ",", -1);
    for (char **piece = pieces; *piece; piece++) {
        int width = NAMED_WIDTH;
        bool is_right = false;
        char *colon = strchr(*piece, ':');
        const char *suffix = colon ? read_width(colon + 1, &width, &is_right) : "";
        if (colon)
            *colon = '\0';
        const struct report_field *field = formats_find(report, *piece);
        if (field && field->title)
            report_add_column(report, field, width, suffix)->is_right = is_right;
        else if (**piece)
            complain(call, "format", *piece);
    }
}

void formats_read_order(struct report *report, const struct slurm_call *call, const char *order)
{
    g_auto(GStrv) pieces = g_strsplit(order, ",", -1);
    for (char **piece = pieces; *piece; piece++) {
        const char *name = *piece + strspn(*piece, "+-#");
        struct report_order key = {*name && name[1] ? formats_find(report, name) : find_letter(report, *name),
                                   **piece == '-'};
        if (key.field)
            g_array_append_val(report->order, key);
        else if (**piece)
            complain(call, "sort", *piece);
    }
}

void formats_read(struct report *report, const struct slurm_call *call, const char *usual, const char *usual_order)
{
    const struct given *letters = options_find(call->options, "format"), *names = options_find(call->options, "Format");
    bool is_named = names && (!letters || names->origin > letters->origin ||
                              (names->origin == FROM_COMMAND_LINE && names > letters));
    const char *format = is_named ? names->text : letters ? letters->text : usual;
    if (g_ascii_strcasecmp(format, is_named ? "all" : "%all") == 0)
        add_every_letter(report);
    else
        (is_named ? read_names : read_letters)(report, call, format);
    const char *order = options_text(call->options, "sort");
    formats_read_order(report, call, order ? order : usual_order);
}

static int by_account_name(gconstpointer one, gconstpointer other)
{
    return g_ascii_strcasecmp((*(const struct report_field *const *)one)->account.name,
                              (*(const struct report_field *const *)other)->account.name);
}

GPtrArray *formats_account_fields(const struct report *report)
{
    GPtrArray *fields = g_ptr_array_new();
    EACH_FIELD(field, report)
    {
        if (field->account.name)
            g_ptr_array_add(fields, (void *)field);
    }
    g_ptr_array_sort(fields, by_account_name);
    return fields;
}

/* `name` may end in a width, and stands for the first field that starts so, or for all. */
static bool add_account_column(struct report *report, const GPtrArray *fields, const char *name, const char *delimiter)
{
    size_t length = strcspn(name, "%");
    int64_t width = 0;
    if (length == 0 ||
        (name[length] && !g_ascii_string_to_signed(name + length + 1, 10, -WIDTH_MAX, WIDTH_MAX, &width, NULL)))
        return false;
    bool is_all = length == strlen("all") && g_ascii_strncasecmp(name, "all", length) == 0;
    for (guint index = 0; index < fields->len; index++) {
        const struct report_field *field = fields->pdata[index];
        if (!is_all && g_ascii_strncasecmp(field->account.name, name, length) != 0)
            continue;
        int own = name[length] ? (int)width : field->account.width;
        if (delimiter && report->columns->len > 0)
            report_add_column(report, NULL, 0, delimiter);
        report_add_column(report, field, delimiter ? 0 : abs(own), delimiter ? "" : " ")->is_right = own > 0;
        if (!is_all)
            return true;
    }
    return is_all;
}

bool formats_read_account(struct report *report, const char *names, const char *delimiter, struct error *error)
{
    g_autoptr(GPtrArray) fields = formats_account_fields(report);
    g_auto(GStrv) pieces = g_strsplit(names, ",", -1);
    for (char **piece = pieces; *piece; piece++)
        if (*g_strstrip(*piece) && !add_account_column(report, fields, *piece, delimiter))
            return error_invalid(error, NULL, "Invalid field requested: \"%s\"", *piece);
    return true;
}

void formats_read_template(struct report *report, const char *template)
{
    g_auto(GStrv) pieces = g_strsplit_set(template, "{}", -1);
    for (size_t index = 0; pieces[index]; index++) {
        if (index % 2 == 0) {
            report_add_column(report, NULL, 0, pieces[index]);
            continue;
        }
        g_auto(GStrv) parts = g_strsplit(pieces[index], ":", 2);
        const struct report_field *field = formats_find(report, parts[0]);
        assert(field);
        report_add_column(report, field, 0, "")->prefix = g_strdup(parts[1]);
    }
}

bool formats_repeat(struct slurm_call *call, bool is_dated, bool (*show)(void *context, struct error *error),
                    void *context, struct error *error)
{
    int64_t pause_s = 0;
    if (!options_integer(call->options, "iterate", 1, INT32_MAX, &pause_s, error))
        return false;
    for (;; sleep((unsigned)pause_s)) {
        if ((is_dated || pause_s) && !options_find(call->options, "noheader"))
            fputs(ctime(&(time_t){time(NULL)}), stdout);
        if (!show(context, error))
            return false;
        if (!pause_s || putchar('\n') == EOF || fflush(stdout) != 0)
            return true;
    }
}
