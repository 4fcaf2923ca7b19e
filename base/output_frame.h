/* A task's output in frames, which tell a reader what plain text cannot: where bytes are missing, where to take up a
 * read that broke off, and that a read is complete. A frame is a line, "KIND COUNT CURSOR", and for text its bytes:
 *
 *     text 6 6.0.0.0\nhello\n    missing 4096 4102.0.0.0\n    end 0 -\n
 *
 * The cursor names the place just after the frame. Only the node that wrote it knows what it means. */
#pragma once

#include "base/codec.h"

/* From a node that sends plain text, which the server then puts in frames. */
#define OUTPUT_NO_CURSOR "-"

enum { OUTPUT_CURSOR_SIZE = 96, OUTPUT_FRAME_LINE_MAX = 128, OUTPUT_FRAME_TEXT_MAX = 256 << 10 };

enum output_frame_kind { OUTPUT_FRAME_TEXT, OUTPUT_FRAME_MISSING, OUTPUT_FRAME_END };

struct output_frame {
    enum output_frame_kind kind;
    int64_t byte_count;
    const char *text; /* borrowed; NULL in the other kinds */
    char cursor[OUTPUT_CURSOR_SIZE];
};

enum output_frame_status { OUTPUT_FRAME_WHOLE, OUTPUT_FRAME_PARTIAL, OUTPUT_FRAME_DAMAGED };

void output_frame_write(const struct output_frame *frame, GString *out);
/* Takes the first frame off `rest`, if it is whole. */
enum output_frame_status output_frame_read(struct bytes *rest, struct output_frame *frame);

/* Whether the text can be a cursor: letters, digits, dots and dashes, which need no escaping in a URL. */
bool output_frame_is_cursor(const char *text);
