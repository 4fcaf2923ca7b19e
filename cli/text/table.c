#include "cli/text/table.h"

#include "base/text.h"
#include "cli/text/terminal.h"

#include <string.h>

enum { COLUMNS_MAX = 24, GAP = 2, LONG_COLUMN_LEAST = 16 };

static const struct {
    const char *colour;
    const char *const *states;
} palette[] = {
    {TERMINAL_GREEN, (const char *const[]){"succeeded", "ready", NULL}},
    {TERMINAL_BLUE, (const char *const[]){"running", "assigned", NULL}},
    {TERMINAL_YELLOW, (const char *const[]){"pending", "held", "stopping", "cordoned", "draining", "drained", NULL}},
    {TERMINAL_RED, (const char *const[]){"failed", "lost", NULL}},
};

static const char *colour_of(const struct column *column, const char *cell)
{
    if (!(column->traits & COLUMN_STATE))
        return NULL;
    g_autofree char *state = g_strndup(cell, strcspn(cell, " "));
    for (size_t index = 0; index < G_N_ELEMENTS(palette); index++)
        if (text_index(state, palette[index].states) >= 0)
            return palette[index].colour;
    return NULL;
}

static char *make_cell(const struct column *column, const cJSON *item)
{
    g_auto(GStrv) keys = g_strsplit(column->field ? column->field : "", ".", -1);
    for (char **key = keys; *key; key++)
        item = json_get(item, *key);
    g_autoptr(GString) text = g_string_new(NULL);
    if (item)
        (column->write ? column->write : cell_value)(text, item);
    return text_printable(text->str);
}

static void put_cell(GString *out, const char *cell, int width, bool to_the_right, const char *colour)
{
    g_autofree char *cut =
        terminal_width(cell) > width ? g_strdup_printf("%.*s…", (int)terminal_fit(cell, width - 1), cell) : NULL;
    const char *shown = cut ? cut : cell;
    int padding = width - terminal_width(shown);
    g_string_append_printf(out, "%*s%s%s%s%*s", to_the_right ? padding : 0, "", colour ? colour : "", shown,
                           colour ? TERMINAL_PLAIN : "", (to_the_right ? 0 : padding) + GAP, "");
}

static void end_line(GString *out)
{
    while (out->len > 0 && out->str[out->len - 1] == ' ')
        g_string_truncate(out, out->len - 1);
    g_string_append_c(out, '\n');
}

/* Takes columns from the widest of the long ones, until the table fits the terminal or none can give more. */
static void narrow(const struct column *columns, int *widths)
{
    int room, rows;
    terminal_size(stdout, &room, &rows);
    room += GAP - 1; /* no gap follows the last column, and some terminals wrap on filling their own last */
    for (int index = 0; columns[index].title; index++)
        room -= widths[index] ? widths[index] + GAP : 0;
    for (; room < 0; room++) {
        int *widest = NULL;
        for (int index = 0; columns[index].title; index++)
            if (columns[index].traits & COLUMN_LONG && widths[index] > (widest ? *widest : LONG_COLUMN_LEAST))
                widest = &widths[index];
        if (!widest)
            return;
        --*widest;
    }
}

void table_draw(GString *out, const struct column *columns, const cJSON *items)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    int widths[COLUMNS_MAX] = {0}, count = 0;
    for (; columns[count].title; count++)
        g_ptr_array_add(cells, g_strdup(columns[count].title));
    g_assert(count > 0 && count <= COLUMNS_MAX);
    JSON_EACH(item, items) {
        for (int index = 0; index < count; index++) {
            char *cell = make_cell(&columns[index], item);
            widths[index] = MAX(widths[index], terminal_width(cell));
            g_ptr_array_add(cells, cell);
        }
    }
    for (int index = 0; index < count; index++)
        if (widths[index] > 0 || !(columns[index].traits & COLUMN_OPTIONAL))
            widths[index] = MAX(widths[index], terminal_width(columns[index].title));
    if (terminal_is_live(stdout))
        narrow(columns, widths);

    bool has_colour = terminal_has_colour(stdout);
    for (int index = 0; index < (int)cells->len; index++) {
        const struct column *column = &columns[index % count];
        const char *cell = cells->pdata[index];
        const char *colour = !has_colour ? NULL : index < count ? TERMINAL_BOLD : colour_of(column, cell);
        if (widths[index % count])
            put_cell(out, cell[0] ? cell : "-", widths[index % count], column->traits & COLUMN_RIGHT, colour);
        if (!column[1].title)
            end_line(out);
    }
}

void table_draw_item(GString *out, const struct column *columns, const cJSON *item)
{
    int width = 0;
    for (const struct column *column = columns; column->title; column++)
        width = MAX(width, terminal_width(column->title));
    bool has_colour = terminal_has_colour(stdout);
    for (const struct column *column = columns; column->title; column++) {
        g_autofree char *cell = make_cell(column, item);
        if (!cell[0])
            continue;
        put_cell(out, column->title, width, false, has_colour ? TERMINAL_BOLD : NULL);
        put_cell(out, cell, terminal_width(cell), false, has_colour ? colour_of(column, cell) : NULL);
        end_line(out);
    }
}
