/* One stream of a rank's output, cut where it can be mixed with that of others: at the end of a line. A carriage return
 * is such a place too, or a bar of progress would never show. No byte is changed, unless lines get a label. */
#pragma once

#include "base/codec.h"

/* A longer line is passed on in parts. */
enum { LINE_HELD_MAX = 1 << 20 };

struct lines {
    char label[16]; /* or empty */
    bool holds_nothing;

    /* Private; they start zeroed. */
    GString *held;
    bool is_within_line;
};

/* Appends what is ready to `out`. */
void lines_add(struct lines *lines, struct bytes bytes, GString *out);
/* Appends the rest, and frees what is held. A labelled line is given its end. */
void lines_finish(struct lines *lines, GString *out);
