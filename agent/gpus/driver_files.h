/* The files of NVIDIA's driver that tasks are given or denied. */
#pragma once

#include "agent/gpus/nvml.h"

/* A card's device file is this and its minor number. */
#define DRIVER_CARD_PREFIX "/dev/nvidia"

/* Lists of paths, which end with NULL. Zeroed, it has none. */
struct driver_files {
    char **cards;     /* the device file of each card of the machine, offered or not */
    char **controls;  /* the other device files, which every user of a card needs */
    char **libraries; /* those of the driver's own version, under each of their names */
    char **programs;
};

/* It may be slow. */
void driver_files_find(struct driver_files *files, const struct nvml_survey *survey);
void driver_files_clear(struct driver_files *files);
