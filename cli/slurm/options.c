#include "cli/slurm/options.h"

#include "base/text.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

enum { HELP_COLUMN = 34 };

/* A command's own row for one of these letters comes first. */
static const struct slurm_option COMMON[] = {
    {"help", 'h', NULL, "Show this help"},
    {"usage", 0, NULL, "Show this help"},
    {"version", 'V', NULL, "Show which release of Slurm is spoken"},
    {NULL},
};

/* The syntax's rows and then the common ones; the first follows NULL. */
static const struct slurm_option *next_option(const struct slurm_syntax *syntax, const struct slurm_option *option)
{
    for (option = option ? option + 1 : syntax->options; option->name; option++)
        if (!option->only || option->only & syntax->variant)
            return option;
    return option == &COMMON[G_N_ELEMENTS(COMMON) - 1] ? NULL : COMMON;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `option` is a declarator
#define EACH_OPTION(option, syntax) \
    for (const struct slurm_option *option = NULL; (option = next_option(syntax, option));)
// NOLINTEND(bugprone-macro-parentheses)

static bool may_lack_value(const struct slurm_option *option)
{
    const char *value = option->value;
    return !value || (value[0] == '[' && strcspn(value, "]") == strlen(value) - 1);
}

static void clear_given(void *given)
{
    g_free(((struct given *)given)->text);
}

struct options *options_new(const struct slurm_syntax *syntax)
{
    struct options *options = g_new(struct options, 1);
    *options = (struct options){syntax, g_array_new(FALSE, FALSE, sizeof(struct given)),
                                g_ptr_array_new_null_terminated(1, g_free, TRUE)};
    g_array_set_clear_func(options->given, clear_given);
    return options;
}

void options_free(struct options *options)
{
    g_array_unref(options->given);
    g_ptr_array_unref(options->operands);
    g_free(options);
}

bool options_blame(const char *name, struct error *error)
{
    g_snprintf(error->field, sizeof error->field, "--%s", name);
    return false;
}

bool options_refuse(const char *name, struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    error_invalid(error, NULL, "%s", message);
    return options_blame(name, error);
}

static void insert(struct options *options, const struct slurm_option *option, const char *text, enum origin origin)
{
    guint place = options->given->len;
    while (place > 0 && g_array_index(options->given, struct given, place - 1).origin > origin)
        place--;
    struct given given = {option, g_strdup(text), origin};
    g_array_insert_val(options->given, place, given);
}

static bool take(struct options *options, const struct slurm_option *option, const char *text, enum origin origin,
                 struct error *error)
{
    if (option->treatment == OPTION_REFUSED)
        return options_refuse(option->name, error, "Berth does not support this option%s%s", option->help ? ": " : "",
                              option->help ? option->help : "");
    if (!g_utf8_validate(text, -1, NULL))
        return options_refuse(option->name, error, "the value is not UTF-8");
    g_autofree char *form = option->form ? g_strconcat("^(?:", option->form, ")$", NULL) : NULL;
    if (form && !g_regex_match_simple(form, text, G_REGEX_CASELESS, 0))
        return options_refuse(option->name, error, "Berth does not support \"%s\"; it takes %s", text, option->value);
    insert(options, option, text, origin);
    return true;
}

static bool refuse_unknown(const struct slurm_syntax *syntax, const char *name, struct error *error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    EACH_OPTION(option, syntax)
    g_ptr_array_add(names, (char *)option->name);
    const char *nearest = text_nearest(name, (const char *const *)names->pdata);
    if (text_distance(name, nearest) > 2)
        return error_invalid(error, NULL, "unrecognized option '--%s'", name);
    return error_invalid(error, NULL, "unrecognized option '--%s'; did you mean --%s?", name, nearest);
}

static const struct slurm_option *find_name(const struct slurm_syntax *syntax, const char *name, struct error *error)
{
    const struct slurm_option *first = NULL, *second = NULL;
    EACH_OPTION(option, syntax)
    {
        if (g_str_equal(option->name, name) || g_strcmp0(option->alias, name) == 0)
            return option;
        if (g_str_has_prefix(option->name, name) || (option->alias && g_str_has_prefix(option->alias, name)))
            *(first ? &second : &first) = option;
    }
    if (!first)
        refuse_unknown(syntax, name, error);
    else if (second)
        error_invalid(error, NULL, "option '--%s' is ambiguous: it could be --%s or --%s", name, first->name,
                      second->name);
    return second ? NULL : first;
}

static const struct slurm_option *find_letter(const struct slurm_syntax *syntax, char letter)
{
    EACH_OPTION(option, syntax)
    if (option->letter == letter)
        return option;
    return NULL;
}

/* `attached` is what the option's own word has for a value, or NULL. `*words` is at that word, and moves to the
 * value's. */
static bool take_value(struct options *options, const struct slurm_option *option, const char *attached,
                       char *const **words, enum origin origin, struct error *error)
{
    if (attached && !option->value && option->treatment != OPTION_REFUSED)
        return options_refuse(option->name, error, "this option takes no value");
    if (attached || may_lack_value(option) || option->treatment == OPTION_REFUSED)
        return take(options, option, attached ? attached : "", origin, error);
    if (!(*words)[1])
        return options_refuse(option->name, error, "this option needs a value");
    return take(options, option, *++*words, origin, error);
}

static bool read_name(struct options *options, char *const **words, enum origin origin, struct error *error)
{
    const char *word = **words + 2, *equals = strchr(word, '=');
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    const struct slurm_option *option = find_name(options->syntax, name, error);
    return option && take_value(options, option, equals ? equals + 1 : NULL, words, origin, error);
}

static bool read_letters(struct options *options, char *const **words, enum origin origin, struct error *error)
{
    for (const char *letter = **words + 1; *letter; letter++) {
        const struct slurm_option *option = find_letter(options->syntax, *letter);
        if (!option)
            return error_invalid(error, NULL, "invalid option '-%c' in \"%s\"", *letter, **words);
        if (option->value)
            return take_value(options, option, letter[1] ? letter + 1 : NULL, words, origin, error);
        if (!take(options, option, "", origin, error))
            return false;
    }
    return true;
}

bool options_read(struct options *options, char *const *words, enum origin origin, struct error *error)
{
    for (bool has_ended = false; *words; words++) {
        const char *word = *words;
        if (has_ended || word[0] != '-' || !word[1]) {
            g_ptr_array_add(options->operands, g_strdup(word));
            has_ended |= options->syntax->options_end_at_operand;
        } else if (g_str_equal(word, "--")) {
            has_ended = true;
        } else if (!(word[1] == '-' ? read_name : read_letters)(options, &words, origin, error)) {
            return false;
        }
    }
    return true;
}

/* Whether a variable with this text stands for the option. */
static bool counts(const struct slurm_option *option, const char *text)
{
    if (option->treatment == OPTION_REFUSED)
        return text[0] && !g_str_equal(text, "0");
    if (option->value)
        return text[0] || may_lack_value(option);
    return !text[0] || g_ascii_strcasecmp(text, "yes") == 0 || g_ascii_strtoll(text, NULL, 10) != 0;
}

bool options_read_variables(struct options *options, struct error *error)
{
    EACH_OPTION(option, options->syntax)
    {
        for (const char *const *prefix = options->syntax->prefixes; option->variable && *prefix; prefix++) {
            g_autofree char *name = g_strconcat(*prefix, option->variable, NULL);
            const char *text = g_getenv(name);
            if (!text || !counts(option, text))
                continue;
            if (!take(options, option, option->value ? text : "", FROM_VARIABLE, error)) {
                g_strlcpy(error->field, name, sizeof error->field);
                return false;
            }
        }
    }
    return true;
}

void options_add(struct options *options, const char *name, const char *text, enum origin origin)
{
    struct error error;
    const struct slurm_option *option = find_name(options->syntax, name, &error);
    assert(option);
    insert(options, option, text, origin);
}

void options_drop(struct options *options, const char *name)
{
    for (guint index = options->given->len; index-- > 0;)
        if (g_str_equal(g_array_index(options->given, struct given, index).option->name, name))
            g_array_remove_index(options->given, index);
}

const struct given *options_find(const struct options *options, const char *name)
{
    for (guint index = options->given->len; index-- > 0;) {
        const struct given *given = &g_array_index(options->given, struct given, index);
        if (g_str_equal(given->option->name, name))
            return given;
    }
    return NULL;
}

const char *options_text(const struct options *options, const char *name)
{
    const struct given *given = options_find(options, name);
    return given ? given->text : NULL;
}

char *options_joined(const struct options *options, const char *name)
{
    const struct given *last = options_find(options, name);
    if (!last)
        return NULL;
    GString *joined = g_string_new(NULL);
    for (const struct given *given = &g_array_index(options->given, struct given, 0); given <= last; given++)
        if (given->option == last->option && given->origin == last->origin)
            g_string_append_printf(joined, "%s%s", given->text, given < last ? "," : "");
    return g_string_free(joined, FALSE);
}

bool options_integer(const struct options *options, const char *name, int64_t least, int64_t most, int64_t *result,
                     struct error *error)
{
    const char *text = options_text(options, name);
    return !text || g_ascii_string_to_signed(text, 10, least, most, result, NULL) ||
           options_refuse(name, error, "\"%s\" is not a whole number from %" PRId64 " to %" PRId64, text, least, most);
}

static void print_option(const struct slurm_syntax *syntax, const struct slurm_option *option, FILE *out)
{
    g_autoptr(GString) form = g_string_new("    ");
    if (option->letter && find_letter(syntax, option->letter) == option)
        g_string_printf(form, "-%c, ", option->letter);
    g_string_append_printf(form, "--%s", option->name);
    if (option->value)
        g_string_append_printf(form, may_lack_value(option) ? "[=%s" : "=%s", option->value + may_lack_value(option));
    fprintf(out, "  %-*s %s\n", HELP_COLUMN, form->str, option->help ? option->help : "");
}

static void print_names(const struct slurm_syntax *syntax, enum treatment treatment, const char *title, FILE *out)
{
    int count = 0;
    EACH_OPTION(option, syntax)
    {
        if (option->treatment != treatment)
            continue;
        if (count == 0)
            fprintf(out, "\n%s:", title);
        fprintf(out, "%s--%s", count++ % 6 ? " " : "\n  ", option->name);
    }
    fputs(count ? "\n" : "", out);
}

void options_print_help(const struct slurm_syntax *syntax, FILE *out)
{
    EACH_OPTION(option, syntax)
    if (option->treatment == OPTION_OBEYED)
        print_option(syntax, option, out);
    print_names(syntax, OPTION_KEPT, "Kept as labels, with no effect", out);
    print_names(syntax, OPTION_IGNORED, "Accepted, with no effect", out);
    print_names(syntax, OPTION_REFUSED, "Refused", out);
}
