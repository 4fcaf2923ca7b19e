#include "cli/slurm/report/report.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/text/terminal.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

/* ---- Values */

struct value value_text(const char *text)
{
    return (struct value){text ? VALUE_TEXT : VALUE_ABSENT, .text = text};
}

struct value value_take(char *text)
{
    return (struct value){text ? VALUE_TEXT : VALUE_ABSENT, .text = text, .owned = text};
}

struct value value_number(enum value_type type, int64_t number)
{
    return (struct value){type, number};
}

struct value value_size(int64_t kib, char least, char unit)
{
    const char *letter = "KMGTP";
    int64_t scale = 1;
    for (; letter[1] && *letter != (unit > REPORT_OWN_UNIT ? unit : least); letter++)
        scale *= 1024;
    for (; !unit && letter[1] && kib >= scale * 1024 && kib % (scale * 512) == 0; letter++)
        scale *= 1024;
    char *text =
        kib == 0 ? g_strdup("0") : g_strdup_printf("%.*f%c", kib % scale ? 2 : 0, (double)kib / (double)scale, *letter);
    return (struct value){VALUE_RANKED, kib, text, text};
}

void value_clear(struct value *value)
{
    g_free(value->owned);
}

struct value report_field_value(const struct report_field *field, const void *row)
{
    const void *member = (const char *)row + field->offset;
    if (field->of_job || field->of_nodes)
        return field->of_job ? field->of_job(row) : field->of_nodes(row);
    if (field->type == VALUE_TEXT)
        return value_text(*(const char *const *)member);
    return field->type ? value_number(field->type, *(const int64_t *)member) : value_text(field->fixed);
}

static bool is_plain(const char *text)
{
    while (*text >= ' ' && *text <= '~')
        text++;
    return !*text;
}

static const char *relative_format(const struct tm *then)
{
    struct tm now;
    localtime_r(&(time_t){clock_wall_ms() / 1000}, &now);
    int days = then->tm_yday - now.tm_yday + 365 * (then->tm_year - now.tm_year);
    if (days >= -1 && days <= 1)
        return days == 0 ? "%H:%M:%S" : days < 0 ? "Ystday %H:%M" : "Tomorr %H:%M";
    return abs(days) > 365 ? "%-d %b %Y" : days > 0 && days < 7 ? "%a %H:%M" : "%-d %b %H:%M";
}

static void write_moment(GString *out, int64_t moment_ms)
{
    struct tm parts;
    localtime_r(&(time_t){moment_ms / 1000}, &parts);
    const char *format = g_getenv("SLURM_TIME_FORMAT");
    if (g_strcmp0(format, "relative") == 0)
        format = relative_format(&parts);
    char text[256];
    buffer_append(out, text, strftime(text, sizeof text, format && strchr(format, '%') ? format : "%FT%T", &parts));
}

static void write_duration(GString *out, int64_t total, enum report_dialect dialect)
{
    int days = (int)(total / 86400), hours = (int)(total / 3600 % 24), minutes = (int)(total / 60 % 60);
    int seconds = (int)(total % 60);
    char text[UNITS_TEXT_SIZE * 2];
    if (days > 0)
        snprintf(text, sizeof text, "%d-%02d:%02d:%02d", days, hours, minutes, seconds);
    else if (hours > 0 || dialect != DIALECT_QUEUE)
        snprintf(text, sizeof text, "%0*d:%02d:%02d", dialect == DIALECT_QUEUE ? 1 : 2, hours, minutes, seconds);
    else
        snprintf(text, sizeof text, "%d:%02d", minutes, seconds);
    buffer_append_text(out, text);
}

void report_write_value(GString *out, struct value value, enum report_dialect dialect)
{
    char number[UNITS_TEXT_SIZE];
    g_autofree char *printable = value.text && !is_plain(value.text) ? text_printable(value.text) : NULL;
    if (value.text)
        buffer_append_text(out, printable ? printable : value.text);
    else if (value.type == VALUE_NUMBER)
        buffer_append_text(out, units_format_integer(value.number, number));
    else if (value.type == VALUE_MOMENT && value.number > 0)
        write_moment(out, value.number);
    else if (value.type == VALUE_MOMENT)
        buffer_append_text(out, dialect == DIALECT_QUEUE ? "N/A" : "Unknown");
    else if (value.type == VALUE_DURATION && value.number != REPORT_UNLIMITED)
        write_duration(out, MAX(value.number, 0), dialect);
    else if (value.type == VALUE_DURATION)
        buffer_append_text(out, "UNLIMITED");
    else if (dialect != DIALECT_ACCOUNT)
        buffer_append_text(out, "(null)");
}

/* ---- Columns */

struct line {
    const char *text;
    guint first_key;
};

struct key {
    int64_t number;
    const char *text; /* or NULL */
};

static void clear_column(void *item)
{
    struct report_column *column = item;
    g_free(column->prefix);
    g_free(column->suffix);
}

struct report *report_new(enum report_dialect dialect, const struct report_field *first,
                          const struct report_field *fields)
{
    struct report *report = g_new(struct report, 1);
    *report = (struct report){.dialect = dialect,
                              .tables = {first ? first : fields, first ? fields : NULL},
                              .columns = g_array_new(FALSE, FALSE, sizeof(struct report_column)),
                              .order = g_array_new(FALSE, FALSE, sizeof(struct report_order)),
                              .lines = g_array_new(FALSE, FALSE, sizeof(struct line)),
                              .keys = g_array_new(FALSE, FALSE, sizeof(struct key)),
                              .texts = g_string_chunk_new(1 << 16),
                              .line = g_string_new(NULL),
                              .cell = g_string_new(NULL)};
    g_array_set_clear_func(report->columns, clear_column);
    return report;
}

void report_free(struct report *report)
{
    g_array_unref(report->columns);
    g_array_unref(report->order);
    g_array_unref(report->lines);
    g_array_unref(report->keys);
    g_string_chunk_free(report->texts);
    g_string_free(report->line, TRUE);
    g_string_free(report->cell, TRUE);
    g_free(report);
}

static struct report_column *column_at(const struct report *report, guint index)
{
    return &g_array_index(report->columns, struct report_column, index);
}

struct report_column *report_add_column(struct report *report, const struct report_field *field, int width,
                                        const char *suffix)
{
    g_array_append_vals(report->columns, &(struct report_column){field, width, .suffix = g_strdup(suffix)}, 1);
    return column_at(report, report->columns->len - 1);
}

static void add_need(GString *needs, const struct report_field *field)
{
    if (field && field->needs)
        g_string_append_printf(needs, ",%s", field->needs);
}

void report_add_needs(const struct report *report, GString *needs)
{
    for (guint index = 0; index < report->columns->len; index++)
        add_need(needs, column_at(report, index)->field);
    for (guint index = 0; index < report->order->len; index++)
        add_need(needs, g_array_index(report->order, struct report_order, index).field);
}

static void pad(GString *out, int count)
{
    if (count > 0)
        buffer_end_at(out, (char *)memset(buffer_reserve(out, (size_t)count), ' ', (size_t)count) + count);
}

/* What happens to a text that is wider than its column. */
enum overflow { OVERFLOW_CUT, OVERFLOW_MARKED, OVERFLOW_KEPT };

static void write_cell(GString *out, const struct report_column *column, const char *text, enum overflow overflow)
{
    size_t length = strlen(text);
    int width = column->width == 0 || is_plain(text) ? (int)length : terminal_width(text);
    bool is_cut = column->width > 0 && width > column->width && overflow != OVERFLOW_KEPT;
    if (is_cut)
        length = terminal_fit(text, column->width - (overflow == OVERFLOW_MARKED));
    pad(out, column->is_right ? column->width - width : 0);
    buffer_append(out, text, length);
    buffer_append(out, "+", is_cut && overflow == OVERFLOW_MARKED);
    pad(out, column->is_right ? 0 : column->width - width);
    buffer_append_text(out, column->suffix);
}

static void write_column(struct report *report, const struct report_column *column, struct value value)
{
    GString *cell = g_string_truncate(report->cell, 0);
    if (value.type == VALUE_ABSENT && column->prefix)
        return;
    if (value.type == VALUE_ABSENT && report->dialect == DIALECT_QUEUE)
        value.text = column->field->absent;
    report_write_value(cell, value, report->dialect);
    buffer_append_text(report->line, column->prefix ? column->prefix : "");
    bool is_cut = report->dialect != DIALECT_ACCOUNT || value.type == VALUE_MOMENT;
    write_cell(report->line, column, cell->str, is_cut ? OVERFLOW_CUT : value.text ? OVERFLOW_MARKED : OVERFLOW_KEPT);
}

/* ---- Rows */

static struct key key_of(struct report *report, struct value value)
{
    if (value.type == VALUE_TEXT)
        return (struct key){.text = g_string_chunk_insert(report->texts, value.text)};
    return (struct key){value.type == VALUE_MOMENT && value.number == 0 ? INT64_MAX : value.number};
}

void report_add(struct report *report, const void *row, bool is_step)
{
    g_string_truncate(report->line, 0);
    for (guint index = 0; index < report->columns->len; index++) {
        const struct report_column *column = column_at(report, index);
        bool is_blank =
            !column->field || (is_step && report->dialect == DIALECT_ACCOUNT && column->field->account.is_of_whole);
        struct value value = is_blank ? value_text("") : report_field_value(column->field, row);
        write_column(report, column, value);
        value_clear(&value);
    }
    struct line line = {g_string_chunk_insert(report->texts, report->line->str), report->keys->len};
    g_array_append_val(report->lines, line);
    for (guint index = 0; index < report->order->len; index++) {
        struct value value = report_field_value(g_array_index(report->order, struct report_order, index).field, row);
        struct key key = key_of(report, value);
        g_array_append_val(report->keys, key);
        value_clear(&value);
    }
}

static void print_titles(struct report *report, bool as_rule)
{
    g_string_truncate(report->line, 0);
    for (guint index = 0; index < report->columns->len; index++) {
        const struct report_column *column = column_at(report, index);
        const char *title = !column->field                       ? ""
                            : report->dialect == DIALECT_ACCOUNT ? column->field->account.name
                                                                 : column->field->title;
        g_autofree char *rule = g_strnfill(column->width ? (size_t)column->width : strlen(title), '-');
        write_cell(report->line, column, as_rule ? rule : title, OVERFLOW_CUT);
    }
    puts(report->line->str);
}

void report_print_header(struct report *report)
{
    print_titles(report, false);
    bool has_widths = false;
    for (guint index = 0; index < report->columns->len; index++)
        has_widths |= column_at(report, index)->width > 0;
    if (report->dialect == DIALECT_ACCOUNT && has_widths)
        print_titles(report, true);
}

static int compare_lines(gconstpointer one, gconstpointer other, gpointer context)
{
    const struct report *report = context;
    const struct key *first = &g_array_index(report->keys, struct key, ((const struct line *)one)->first_key);
    const struct key *second = &g_array_index(report->keys, struct key, ((const struct line *)other)->first_key);
    for (guint index = 0; index < report->order->len; index++, first++, second++) {
        int order = (first->number > second->number) - (first->number < second->number);
        if (order == 0 && (first->text || second->text))
            order = strverscmp(first->text ? first->text : "", second->text ? second->text : "");
        if (order != 0)
            return g_array_index(report->order, struct report_order, index).is_descending ? -order : order;
    }
    return 0;
}

void report_print(struct report *report)
{
    if (report->order->len > 0)
        g_array_sort_with_data(report->lines, compare_lines, report);
    for (guint index = 0; index < report->lines->len; index++)
        puts(g_array_index(report->lines, struct line, index).text);
    g_array_set_size(report->lines, 0);
    g_array_set_size(report->keys, 0);
    g_string_chunk_clear(report->texts);
}
