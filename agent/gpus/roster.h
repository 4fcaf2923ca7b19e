/* The cards that this node offers, under the numbers by which the server knows them.
 *
 * Running tasks hold those numbers, so a card keeps its own whatever becomes of it or of the others: the roster only
 * grows. NVML's indices would not do, as they move up when a card leaves the bus. A card is known again by its UUID, or
 * by its index when it is too ill to give one. */
#pragma once

#include "agent/gpus/nvml.h"

#include <glib.h>

struct roster_entry {
    struct card card;    /* its condition now, and all that it has ever told */
    int index;           /* NVML's, when it was last listed */
    bool is_hidden;      /* the agent's CUDA_VISIBLE_DEVICES no longer has it */
    bool has_sure_index; /* CUDA gives it that index too */
};

/* Zeroed, it is empty. */
struct roster {
    unsigned count;
    struct roster_entry entries[NVML_CARDS_MAX];
    unsigned denied_count;        /* of the cards that are left out for that reason */
    char failure[NVML_TEXT_SIZE]; /* of the driver as a whole, or empty */
};

/* `visible` is the agent's own CUDA_VISIBLE_DEVICES, or NULL. */
void roster_update(struct roster *roster, const struct nvml_survey *survey, const char *visible);

bool roster_is_usable(const struct roster *roster, unsigned number);
/* Why a device is not usable. Free it. */
char *roster_problem(const struct roster *roster, unsigned number);
/* All that is wrong, a sentence each. */
GStrv roster_problems(const struct roster *roster);

/* The numbering, as text for the next agent. Free it. */
char *roster_print(const struct roster *roster);
/* Into an empty roster. No card is usable before the first update. */
void roster_parse(struct roster *roster, const char *text);
