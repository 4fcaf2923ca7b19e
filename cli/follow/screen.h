/* The two streams of `berth run`, with a line of progress kept below them where stderr is a terminal. */
#pragma once

#include "base/codec.h"
#include "base/json/read.h"

#include <stdio.h>

struct screen {
    bool shows_progress;
    bool is_drawn;  /* the line of progress is what the terminal shows last */
    bool is_broken; /* nobody reads stdout any more */
    int failure;    /* the errno of the first write that failed, to either stream, or 0 */
    int64_t drawn_at_ms;
};

/* For many tasks only whole lines may be written, so that progress never lands in the middle of one. */
void screen_write(struct screen *screen, FILE *stream, struct bytes bytes);
void screen_note(struct screen *screen, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Draws the bar, the job's counts and the time that seems to be left; not more often than the eye can follow. */
void screen_progress(struct screen *screen, const cJSON *job);
void screen_clear(struct screen *screen);
