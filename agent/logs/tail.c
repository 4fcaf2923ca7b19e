#include "agent/logs/tail.h"

#include <glib.h>
#include <string.h>

enum { BLOCK_BYTES = 8192 };

/* Moves `offset` back over one block, or over the gap, but not below `least`, nor past the start of the tail. */
static void search_block(struct log_tail *tail, struct ring *ring, int64_t *offset, int64_t least)
{
    struct ring_gap gap = ring_gap(ring);
    if (gap.from < *offset && *offset <= gap.to) {
        *offset = MAX(gap.from, least);
        return;
    }
    char block[BLOCK_BYTES];
    int64_t from = MAX(MAX(least, *offset - BLOCK_BYTES), *offset > gap.to ? gap.to : 0);
    size_t length = (size_t)(*offset - from);
    *offset = from;
    if (ring->fd < 0 || !ring_read(ring, from, block, length))
        return;
    /* The very last byte belongs to the last line, even if it is a newline. */
    length -= !tail->has_passed_last_byte;
    tail->has_passed_last_byte = true;
    for (const char *newline; (newline = memrchr(block, '\n', length));) {
        length = (size_t)(newline - block);
        if (--tail->lines_left == 0) {
            *offset = from + (int64_t)length + 1;
            return;
        }
    }
}

void log_tail_step(struct log_tail *tail, struct ring rings[LOG_FILE_COUNT], int64_t offsets[LOG_FILE_COUNT])
{
    struct ring_gap gap = ring_gap(&rings[LOG_TURNS]);
    if (gap.from < offsets[LOG_TURNS] && offsets[LOG_TURNS] <= gap.to)
        offsets[LOG_TURNS] = gap.from;
    struct log_turn turn;
    int64_t turn_offset = offsets[LOG_TURNS] - (int64_t)sizeof turn;
    if (turn_offset < 0 || !log_turn_read(&rings[LOG_TURNS], turn_offset, &turn))
        turn = (struct log_turn){0};

    for (enum log_file stream = LOG_STREAM_COUNT; stream-- > 0;) {
        if (offsets[stream] > turn.ends[stream]) {
            search_block(tail, &rings[stream], &offsets[stream], turn.ends[stream]);
            return;
        }
    }
    offsets[LOG_TURNS] = MAX(turn_offset, 0);
    if (turn_offset < 0)
        tail->lines_left = 0;
}
