/* Copies the output of a job's attempts to the screen, each byte once, with stdout and stderr kept apart.
 *
 * Several attempts are read at a time, but what belongs to one task, notes included, appears in the order in which it
 * was added. A read that breaks off is taken up where it stopped, and whatever cannot be shown gets a note. Reads
 * advance in client_wait(), after which output_step() must be called. */
#pragma once

#include "base/client/client.h"
#include "cli/follow/screen.h"

enum output_style { OUTPUT_AS_IT_COMES, OUTPUT_WHOLE_LINES, OUTPUT_LINES_WITH_INDEX };

struct output;

struct output *output_create(struct client *client, struct screen *screen, const char *job_id, enum output_style style);
void output_destroy(struct output *output);

/* Only so many running attempts are followed at a time: the rest are added when there is room, or they have ended. */
bool output_can_follow(const struct output *output);
void output_add(struct output *output, uint32_t task, uint32_t attempt, bool is_running);
/* Takes the text. */
void output_add_note(struct output *output, uint32_t task, char *text);
/* Notes that some of a task's output cannot be shown. Takes the text. */
void output_add_loss(struct output *output, uint32_t task, char *text);
/* An attempt has ended. If it was lost, its node is asked for the rest of its output but not waited for. */
void output_end(struct output *output, uint32_t task, uint32_t attempt, bool is_lost);

void output_step(struct output *output);
bool output_is_done(const struct output *output);
/* Whether any output that was added is known to be missing. */
bool output_is_incomplete(const struct output *output);
