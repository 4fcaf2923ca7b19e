#include "base/output_frame.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

static const char *const KIND_NAMES[] = {"text", "missing", "end", NULL};

void output_frame_write(const struct output_frame *frame, GString *out)
{
    g_string_append_printf(out, "%s %" PRId64 " %s\n", KIND_NAMES[frame->kind], frame->byte_count, frame->cursor);
    if (frame->text)
        g_string_append_len(out, frame->text, frame->byte_count);
}

bool output_frame_is_cursor(const char *text)
{
    size_t length = strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS ".-");
    return length > 0 && length < OUTPUT_CURSOR_SIZE && text[length] == '\0';
}

static bool read_line(struct bytes bytes, struct output_frame *frame)
{
    g_autofree char *line = g_strndup(bytes.data, bytes.length);
    g_auto(GStrv) words = g_strsplit(line, " ", 0);
    int kind = g_strv_length(words) == 3 ? text_index(words[0], KIND_NAMES) : -1;
    if (kind < 0 || !output_frame_is_cursor(words[2]))
        return false;
    *frame = (struct output_frame){.kind = (enum output_frame_kind)kind};
    g_strlcpy(frame->cursor, words[2], sizeof frame->cursor);
    int64_t most = kind == OUTPUT_FRAME_TEXT ? OUTPUT_FRAME_TEXT_MAX : INT64_MAX;
    return g_ascii_string_to_signed(words[1], 10, 0, most, &frame->byte_count, NULL);
}

enum output_frame_status output_frame_read(struct bytes *rest, struct output_frame *frame)
{
    const char *newline = memchr(rest->data, '\n', MIN(rest->length, OUTPUT_FRAME_LINE_MAX));
    if (!newline)
        return rest->length < OUTPUT_FRAME_LINE_MAX ? OUTPUT_FRAME_PARTIAL : OUTPUT_FRAME_DAMAGED;
    size_t length = (size_t)(newline + 1 - rest->data);
    if (!read_line((struct bytes){rest->data, length - 1}, frame))
        return OUTPUT_FRAME_DAMAGED;
    if (frame->kind == OUTPUT_FRAME_TEXT) {
        frame->text = newline + 1;
        length += (size_t)frame->byte_count;
    }
    if (length > rest->length)
        return OUTPUT_FRAME_PARTIAL;
    *rest = (struct bytes){rest->data + length, rest->length - length};
    return OUTPUT_FRAME_WHOLE;
}
