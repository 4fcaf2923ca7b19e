/* Numbers: short names for jobs and their tasks, which rise with each submission. A job takes one for each task, so a
 * task's is its job's plus its position. A gang or a service takes one in all.
 *
 * The last number that was given follows from the newest job. Only a purge could lose it, so only a purge writes it to
 * a record of its own.
 *
 * The first release stored no numbers. A new leader gives them to all such jobs at once, counting down from the next
 * job that has one, and then stores them newest first. No job is purged meanwhile, so a leader that takes over halfway
 * arrives at the same. */
#pragma once

#include "service/model/core/record_type.h"

/* JSON's numbers are exact up to here. */
#define NUMBER_MAX (INT64_C(1) << 53)

/* Gives no number up to that one from now on: for those that the store may have lost. */
void numbers_skip_to(struct model *model, uint64_t last_number);
/* Numbers the jobs that have none. numbers_advance() stores those. */
void numbers_complete(struct model *model);
void numbers_advance(struct model *model, size_t most_changes);

/* ---- Only for the model */

/* Call it when the job that has the last is purged. */
void numbers_keep_last(struct model *model);

extern const struct record_type NUMBERS_RECORD;
