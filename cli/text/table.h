/* The server's answers as aligned text. Every cell is made printable here, whoever wrote it. */
#pragma once

#include "cli/text/cells.h"

enum column_traits {
    COLUMN_RIGHT = 1,    /* aligned as numbers are */
    COLUMN_OPTIONAL = 2, /* left out while every cell is empty */
    COLUMN_STATE = 4,    /* coloured by its first word */
    COLUMN_LONG = 8,     /* cut short where a terminal is too narrow */
};

/* A table of columns ends with one that has no title. */
struct column {
    const char *title;
    const char *field;  /* dotted; NULL for the whole item */
    cell_writer *write; /* NULL for cell_value() */
    unsigned traits;
};

/* A row for each of `items`, an array, under a row of titles. These draw for stdout. */
void table_draw(GString *out, const struct column *columns, const cJSON *items);
/* One item, with a line for each column whose cell is not empty. */
void table_draw_item(GString *out, const struct column *columns, const cJSON *item);
