#include "cli/text/cells.h"

#include "base/clock.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

double cell_number(const cJSON *value)
{
    return cJSON_IsNumber(value) ? CLAMP(value->valuedouble, -9e18, 9e18) : 0;
}

void cell_value(GString *out, const cJSON *value)
{
    if (cJSON_IsString(value))
        g_string_append(out, value->valuestring);
    else if (cJSON_IsNumber(value))
        g_string_append_printf(out, "%.15g", value->valuedouble);
    else if (cJSON_IsTrue(value))
        g_string_append(out, "yes");
    size_t start = out->len;
    JSON_EACH(member, value) {
        if (cJSON_IsNull(member) || cJSON_IsFalse(member))
            continue;
        if (out->len > start)
            g_string_append(out, member->string || member->child ? " " : ",");
        if (member->string)
            g_string_append_printf(out, "%s=", member->string);
        cell_value(out, member);
    }
}

void cell_unless_zero(GString *out, const cJSON *value)
{
    if (cell_number(value) != 0)
        cell_value(out, value);
}

void cell_bytes(GString *out, const cJSON *value)
{
    char text[UNITS_TEXT_SIZE];
    if (cell_number(value) > 0)
        g_string_append(out, units_format_bytes((int64_t)cell_number(value), text));
}

void cell_duration(GString *out, const cJSON *value)
{
    char text[UNITS_TEXT_SIZE];
    int64_t duration_ms;
    struct error ignored;
    if (cJSON_IsNumber(value) && units_duration_from(value->valuedouble, &duration_ms, &ignored))
        g_string_append(out, units_format_duration(duration_ms, text));
    else
        cell_value(out, value);
}

static bool read_time(const cJSON *value, int64_t *wall_ms)
{
    return cJSON_IsString(value) && clock_parse(value->valuestring, wall_ms);
}

void cell_age(GString *out, const cJSON *value)
{
    char text[UNITS_TEXT_SIZE];
    int64_t wall_ms;
    if (read_time(value, &wall_ms))
        g_string_append(out, units_format_age(llabs(clock_wall_ms() - wall_ms), text));
}

void cell_time(GString *out, const cJSON *value)
{
    int64_t wall_ms;
    g_autoptr(GDateTime) time = read_time(value, &wall_ms) ? g_date_time_new_from_unix_local(wall_ms / 1000) : NULL;
    if (!time)
        return;
    g_autofree char *local = g_date_time_format(time, "%F %T %Z");
    bool is_past = wall_ms <= clock_wall_ms();
    g_string_append_printf(out, "%s (%s", local, is_past ? "" : "in ");
    cell_age(out, value);
    g_string_append(out, is_past ? " ago)" : ")");
}

void cell_amount(GString *out, const char *resource, const cJSON *amount)
{
    if (cJSON_IsString(amount))
        cell_value(out, amount);
    else if (cell_number(amount) > 0 && (g_str_equal(resource, "memory") || g_str_equal(resource, "disk")))
        cell_bytes(out, amount);
    else
        g_string_append_printf(out, "%.15g", cell_number(amount));
}

static void write_resources(GString *out, const cJSON *value, bool shows_zero)
{
    if (!cJSON_IsObject(value)) {
        cell_value(out, value);
        return;
    }
    size_t start = out->len;
    JSON_EACH(amount, value) {
        if (!shows_zero && !cJSON_IsString(amount) && cell_number(amount) == 0)
            continue;
        g_string_append_printf(out, "%s%s=", out->len > start ? "," : "", amount->string);
        cell_amount(out, amount->string, amount);
    }
}

void cell_resources(GString *out, const cJSON *value)
{
    write_resources(out, value, false);
}

void cell_all_resources(GString *out, const cJSON *value)
{
    write_resources(out, value, true);
}

void cell_counts(GString *out, const cJSON *value)
{
    size_t start = out->len;
    JSON_EACH(count, cJSON_IsObject(value) ? value : NULL) {
        g_autofree char *name = g_strdelimit(g_strdup(count->string), "_", ' ');
        if (cell_number(count) > 0)
            g_string_append_printf(out, "%s%.0f %s", out->len > start ? ", " : "", cell_number(count), name);
    }
}

void cell_use(GString *out, const cJSON *item, const char *total, const char *resource)
{
    const cJSON *used = json_get(json_get(item, "used"), resource), *all = json_get(json_get(item, total), resource);
    if (cell_number(used) == 0 && cell_number(all) == 0)
        return;
    cell_amount(out, resource, used);
    g_string_append_c(out, '/');
    cell_amount(out, resource, all);
}

void cell_bar(GString *out, double part, double whole, int columns)
{
    int filled = whole > 0 ? (int)lround(CLAMP(part / whole, 0, 1) * columns) : 0;
    for (int column = 0; column < columns; column++)
        g_string_append(out, column < filled ? "█" : "░");
}

void cell_shell_word(GString *out, const char *text)
{
    bool is_plain = text[0] && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/._-:@=,+%")];
    g_autofree char *quoted = is_plain ? NULL : g_shell_quote(text);
    g_string_append(out, is_plain ? text : quoted);
}

void cell_command(GString *out, const cJSON *value)
{
    if (cJSON_IsString(value)) {
        const char *text = value->valuestring;
        int first_line = (int)strcspn(text, "\n");
        bool has_more = text[first_line] && text[first_line + 1];
        g_string_append_printf(out, "%.*s%s", first_line, text, has_more ? " … (--json has it all)" : "");
    }
    JSON_EACH(word, value) {
        g_string_append(out, word == value->child ? "" : " ");
        cell_shell_word(out, cJSON_IsString(word) ? word->valuestring : "");
    }
}

void cell_outcome(GString *out, const cJSON *value)
{
    g_autofree char *reason = g_strdelimit(g_strdup(json_get_text(value, "reason", "exited")), "_", ' ');
    const char *joint = g_str_equal(reason, "exited") ? "" : ", ";
    int signal_number = (int)json_get_integer(value, "signal", 0);
    g_string_append(out, joint[0] ? reason : "");
    if (signal_number && units_signal_name(signal_number))
        g_string_append_printf(out, "%ssignal %s", joint, units_signal_name(signal_number));
    else if (signal_number)
        g_string_append_printf(out, "%ssignal %d", joint, signal_number);
    else if (json_get(value, "exit_code"))
        g_string_append_printf(out, "%sexit code %d", joint, (int)json_get_integer(value, "exit_code", 0));
}

void cell_elapsed(GString *out, const cJSON *value)
{
    char text[UNITS_TEXT_SIZE];
    int64_t started_at_ms = json_get_time(value, "started_at", 0);
    int64_t elapsed_ms = json_get_time(value, "finished_at", clock_wall_ms()) - started_at_ms;
    if (started_at_ms)
        g_string_append(out, units_format_age(MAX(elapsed_ms, 0), text));
}
