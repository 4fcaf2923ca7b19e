/* What NVIDIA's driver says of the machine's cards, by way of its own library, which is loaded at run time.
 *
 * Any call of that library may hang for good. Each survey is a session of its own, because a session that stayed open
 * would keep an admin from resetting a card or replacing the driver. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { NVML_CARDS_MAX = 64, NVML_TEXT_SIZE = 96, NVML_PATH_SIZE = 256 };

enum card_condition {
    CARD_FIT,
    CARD_DAMAGED,     /* it has reported an uncorrectable error since it was last reset */
    CARD_PARTITIONED, /* it is in MIG mode */
    CARD_DENIED,      /* this process may not open it */
    CARD_LOST,        /* it has fallen off the bus */
    CARD_SILENT,      /* any other failure */
};

struct card {
    enum card_condition condition;
    /* Of a card that does not answer, these may be unknown: empty, or -1. */
    char uuid[NVML_TEXT_SIZE], model[NVML_TEXT_SIZE];
    int minor;    /* the N of /dev/nvidiaN, which need not be its index */
    bool has_use; /* it has told the next three */
    unsigned busy_percent;
    int64_t memory_bytes, total_memory_bytes;
};

struct nvml_survey {
    char library[NVML_PATH_SIZE]; /* its path; empty if the machine has none */
    char failure[NVML_TEXT_SIZE]; /* why it lists no cards; empty if it does, or if there is no library */
    unsigned count;
    struct card cards[NVML_CARDS_MAX]; /* by NVML's index, which is the order of the bus */
};

/* For a thread that can be left behind, and for one at a time. */
void nvml_survey(struct nvml_survey *survey);
