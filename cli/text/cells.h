/* The API's values in human units. Each is a cell_writer, and takes a value of any type without harm. */
#pragma once

#include "base/json/read.h"

/* Appends a value, which is never NULL, as people read it. Appending nothing leaves the cell empty. */
typedef void cell_writer(GString *out, const cJSON *value);

/* Any value: arrays between commas, objects as KEY=VALUE, false as nothing. */
cell_writer cell_value;
/* The same, but nothing for 0. */
cell_writer cell_unless_zero;
cell_writer cell_bytes;         /* "4Gi"; nothing for 0 */
cell_writer cell_duration;      /* "1h30m" */
cell_writer cell_age;           /* "3d4h", since a time or until it */
cell_writer cell_time;          /* "2026-03-01 14:02:11 CET (5m ago)" */
cell_writer cell_resources;     /* "cpu=2,memory=4Gi", without those that are 0 */
cell_writer cell_all_resources; /* with them, for a setting in which 0 differs from none */
cell_writer cell_counts;        /* "2 running, 1 failed", without those that are 0 */
cell_writer cell_command;       /* as a shell would take it */
cell_writer cell_outcome;       /* of an attempt that has ended: "exit code 3", "time limit, signal KILL" */
cell_writer cell_elapsed;       /* from an attempt's start to its end, or to now */

/* An amount of the resource of that name. */
void cell_amount(GString *out, const char *resource, const cJSON *amount);
/* "3/8": the item's `used`, out of its member `total`. Nothing where both are 0. */
void cell_use(GString *out, const cJSON *item, const char *total, const char *resource);
/* So many columns, filled in proportion. */
void cell_bar(GString *out, double part, double whole, int columns);
/* The text as one word of a shell's. */
void cell_shell_word(GString *out, const char *text);
/* The number, or 0 if it is anything else. */
double cell_number(const cJSON *value);
