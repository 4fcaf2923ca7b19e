#include "cli/slurm/hostlist.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define SEPARATORS ", \t\n"

enum { NUMBER_DIGITS_MAX = 18 };

/* ---- Expanding */

struct expansion {
    GPtrArray *names;
    GString *name;   /* as far as it is known */
    const char *end; /* of the item */
};

static const char *read_number(const char *text, int64_t *number)
{
    size_t digits = strspn(text, DIGITS);
    *number = g_ascii_strtoll(text, NULL, 10);
    return digits > 0 && digits <= NUMBER_DIGITS_MAX ? text + digits : NULL;
}

/* Each bracket adds a digit to the name, so the limit on a name bounds the depth too. */
static bool expand_rest(struct expansion *expansion, const char *rest)
{
    GString *name = expansion->name;
    const char *open = memchr(rest, '[', (size_t)(expansion->end - rest));
    size_t plain = (size_t)((open ? open : expansion->end) - rest), stem = name->len + plain;
    if (stem > TEXT_NAME_MAX || memchr(rest, ']', plain))
        return false;
    g_string_append_len(name, rest, (gssize)plain);
    if (!open) {
        g_ptr_array_add(expansion->names, g_strdup(name->str));
        return expansion->names->len <= HOSTLIST_NAMES_MAX;
    }
    const char *close = strchr(open, ']');
    for (const char *mark = open; close && mark < close;) {
        int64_t first, last;
        int width = (int)strspn(mark + 1, DIGITS);
        mark = read_number(mark + 1, &first);
        last = first;
        if (mark && *mark == '-')
            mark = read_number(mark + 1, &last);
        if (!mark || (*mark != ',' && mark != close) || last < first || last - first >= HOSTLIST_NAMES_MAX)
            return false;
        for (int64_t number = first; number <= last; number++) {
            g_string_append_printf(g_string_truncate(name, stem), "%0*" PRId64, width, number);
            if (!expand_rest(expansion, close + 1))
                return false;
        }
    }
    return close != NULL;
}

static const char *end_of_item(const char *text)
{
    for (bool is_inside = false; *text && (is_inside || !strchr(SEPARATORS, *text)); text++)
        is_inside = *text == '[' || (is_inside && *text != ']');
    return text;
}

char **hostlist_expand(const char *text, struct error *error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) name = g_string_new(NULL);
    for (const char *item = text; *(item += strspn(item, SEPARATORS)); item = end_of_item(item)) {
        if (!expand_rest(&(struct expansion){names, g_string_truncate(name, 0), end_of_item(item)}, item)) {
            error_invalid(error, NULL, "\"%.64s\" is no list of up to %d hosts, such as gpu[08-10,12],login", text,
                          HOSTLIST_NAMES_MAX);
            return NULL;
        }
    }
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(g_steal_pointer(&names), FALSE);
}

/* ---- Folding */

struct host {
    const char *name;
    int stem, digits; /* the lengths of its two parts */
    int64_t number;
};

static struct host split(const char *name)
{
    int length = (int)strlen(name), stem = length;
    while (stem > 0 && length - stem < NUMBER_DIGITS_MAX && g_ascii_isdigit(name[stem - 1]))
        stem--;
    return (struct host){name, stem, length - stem, g_ascii_strtoll(name + stem, NULL, 10)};
}

static bool shares_brackets(struct host one, struct host other)
{
    return one.digits && other.digits && one.stem == other.stem && memcmp(one.name, other.name, (size_t)one.stem) == 0;
}

/* A range pads its numbers to the width of its first. */
static bool continues(struct host first, struct host last, struct host next)
{
    return shares_brackets(last, next) && next.number == last.number + 1 &&
           (next.digits == first.digits || (next.digits > first.digits && next.name[next.stem] != '0'));
}

char *hostlist_fold(const char *const *names, size_t count)
{
    GString *out = g_string_new(NULL);
    for (size_t at = 0; at < count;) {
        struct host head = split(names[at]);
        g_string_append(out, at > 0 ? "," : "");
        if (at + 1 == count || !shares_brackets(head, split(names[at + 1]))) {
            g_string_append(out, names[at++]);
            continue;
        }
        g_string_append_len(out, head.name, head.stem);
        for (char mark = '['; at < count && shares_brackets(head, split(names[at])); mark = ',') {
            struct host first = split(names[at++]), last = first;
            while (at < count && continues(first, last, split(names[at])))
                last = split(names[at++]);
            g_string_append_printf(out, "%c%s", mark, first.name + first.stem);
            if (last.number != first.number)
                g_string_append_printf(out, "-%s", last.name + last.stem);
        }
        g_string_append_c(out, ']');
    }
    return g_string_free(out, FALSE);
}

int hostlist_compare(const char *one, const char *other)
{
    struct host first = split(one), second = split(other);
    int order = memcmp(one, other, (size_t)MIN(first.stem, second.stem));
    if (order == 0)
        order = first.stem - second.stem;
    if (order == 0)
        order = (first.number > second.number) - (first.number < second.number);
    return order != 0 ? order : first.digits - second.digits;
}

static int compare_items(const void *one, const void *other)
{
    return hostlist_compare(*(const char *const *)one, *(const char *const *)other);
}

char *hostlist_fold_sorted(const char *const *names, size_t count)
{
    if (count < 2)
        return hostlist_fold(names, count);
    g_autofree const char **sorted = g_memdup2(names, count * sizeof *names);
    qsort(sorted, count, sizeof *sorted, compare_items);
    size_t kept = 1;
    for (size_t at = 1; at < count; at++)
        if (strcmp(sorted[at], sorted[kept - 1]) != 0)
            sorted[kept++] = sorted[at];
    return hostlist_fold(sorted, kept);
}
