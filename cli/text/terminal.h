/* What the user sees besides data: notes on stderr, colour, and the width of text. */
#pragma once

#include "base/error.h"

#include <stdio.h>

#define TERMINAL_BOLD "\033[1m"
#define TERMINAL_RED "\033[31m"
#define TERMINAL_GREEN "\033[32m"
#define TERMINAL_YELLOW "\033[33m"
#define TERMINAL_BLUE "\033[34m"
#define TERMINAL_PLAIN "\033[0m"
#define TERMINAL_CLEAR_LINE "\r\033[K"

/* Whether the stream is a terminal on which the cursor can be moved. */
bool terminal_is_live(FILE *stream);
/* Whether it is live, and NO_COLOR is not set. */
bool terminal_has_colour(FILE *stream);
/* 80 by 24 where the stream does not say. */
void terminal_size(FILE *stream, int *columns, int *rows);

/* The columns that printable UTF-8 takes; colour takes none. */
int terminal_width(const char *text);
/* How many bytes of it fit in so many columns. */
size_t terminal_fit(const char *text, int columns);

/* One line on stderr, made printable. */
void terminal_note(const char *format, ...) G_GNUC_PRINTF(1, 2);
void terminal_error(const struct error *error);

/* Passes a task's output on with its colours, and with every other control sequence made visible. Zeroed, it is at the
 * start of a stream; a sequence may be split between calls. */
struct terminal_filter {
    char held[48];
    size_t held_length;
};

void terminal_filter(struct terminal_filter *filter, const char *bytes, size_t length, GString *out);
