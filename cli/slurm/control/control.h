/* The parts of scontrol. Each takes the words after its own. */
#pragma once

#include "cli/slurm/command.h"

#include <string.h>

#define CONTROL_INVALID_ID "Invalid job id specified"

typedef bool control_action(struct slurm_call *call, char **words, struct error *error);

control_action control_show;
control_action control_hold, control_release, control_requeue, control_requeue_held, control_update;

/* Whether `word` is the keyword, in any case, or at least so much of it. */
static inline bool control_word_is(const char *word, const char *keyword, size_t least)
{
    return strlen(word) >= least && g_ascii_strncasecmp(word, keyword, strlen(word)) == 0;
}
