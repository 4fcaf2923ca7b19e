/* What scancel and scontrol act on: the unfinished jobs, elements and steps that ids and filters come to. */
#pragma once

#include "cli/slurm/rows/filter.h"

struct target {
    int64_t number; /* the job's */
    int64_t index;  /* of the element, or else of the job's first task */
    int64_t step;   /* as in struct job_id */
    bool is_whole;  /* all of the job */
    bool is_pending, is_native, has_script, requeues;
    int64_t limit_s; /* REPORT_UNLIMITED for none */
};

struct target_search {
    struct fetch fetch;
    struct filter filter;
    unsigned states;     /* of the rows that are wanted */
    bool keeps_elements; /* an array is not made one target even if all of it is wanted */
    GArray *targets;     /* newest job first */

    /* Of the job whose rows are being visited. */
    int64_t number;
    guint first_target;
    bool can_be_whole;
};

void targets_init(struct target_search *search, struct slurm_call *call);
void targets_clear(struct target_search *search);
typedef struct target_search target_search_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(target_search_t, targets_clear)

/* For the `ids` of its fetch, in place of the targets that it had. */
bool targets_find(struct target_search *search, struct error *error);

/* As "12", "12_3" or "12.0". Free it. */
char *target_name(const struct target *target);
/* The path of its job if it is whole, or else of its task; and then `rest`. Free it. */
char *target_path(const struct target *target, const char *rest);
char *target_task_path(const struct target *target, const char *rest);
