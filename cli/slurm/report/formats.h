/* The ways in which users name a report's columns and its order. Each function adds to what the report has. */
#pragma once

#include "cli/slurm/command.h"
#include "cli/slurm/report/report.h"

/* By its `name`, in any case; or NULL. */
const struct report_field *formats_find(const struct report *report, const char *name);

/* For squeue and sinfo: --format, as in "%.18i %j", or --Format, as in "jobid:.18,name"; with neither, `usual`, which
 * is of the first sort. Then --sort, as in "P,-t", or `usual_order`. A field that is unknown is reported and passed
 * over, as scripts written for other releases rely on. */
void formats_read(struct report *report, const struct slurm_call *call, const char *usual, const char *usual_order);
void formats_read_order(struct report *report, const struct slurm_call *call, const char *order);

/* For sacct: "jobid,jobname%-30", in which a name may be cut short. With a `delimiter` the columns have no widths. */
bool formats_read_account(struct report *report, const char *names, const char *delimiter, struct error *error);
/* Its fields, in the order of their names. Free the array. */
GPtrArray *formats_account_fields(const struct report *report);

/* For scontrol: text in which "{Name}" stands for a field, and "{Name: Key=}" for " Key=" and the field if it has a
 * value. */
void formats_read_template(struct report *report, const char *template);

/* Calls `show`, once or as often as --iterate says, after the date if that or `is_dated` asks for one. */
bool formats_repeat(struct slurm_call *call, bool is_dated, bool (*show)(void *context, struct error *error),
                    void *context, struct error *error);
