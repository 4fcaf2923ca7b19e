/* A job's details: its name, command, environment and other texts, which the scheduler never reads. A job keeps them
 * encoded, so a detail that is absent costs no memory, and a waiting job is two small allocations. */
#pragma once

#include "service/model/job/job.h"

/* The details that are looked at without decoding the rest. */
enum { JOB_TAG_NAME = 1, JOB_TAG_COMMAND_TEXT = 2, JOB_TAG_LABEL = 4, JOB_TAG_PORT = 8, JOB_TAG_INHERITED_ENV = 11 };

struct job_details {
    const char *name;
    struct command_line command, health_check;
    const char **labels, **env, **inherited_env, **ports;
    const char *cwd, *output;
};

/* Its texts point into the job. */
struct job_details *job_details(const struct job *job);
/* For what job_details() and attempt_details() return. */
void job_details_free(struct job_details *details);
typedef struct job_details job_details_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(job_details_t, job_details_free)

/* A script is private to its user, where a plain command is public, as it is in `ps`. `command_text` may be NULL. */
bool job_command_is_script(const char *command_text);
/* The start of the command, as one line. Free it. */
char *job_default_name(const struct job_details *details);

/* These allocate nothing, for filters. NULL when absent. */
const char *job_given_name(const struct job *job);
const char *job_label(const struct job *job, const char *name);
/* The name for those who may not see the job's script. */
const char *job_public_name(const struct job *job);

/* ---- Only for the model */

void job_details_encode(GString *out, const struct job_details *details);
bool job_details_are_sound(struct bytes encoded);
/* For bytes that are sound. Its texts point into them. */
struct job_details *job_details_decode(struct bytes encoded);
/* Copies the bytes, and sets the members of the job that follow from them. */
void job_set_details(struct job *job, struct bytes details);
void job_drop_inherited_env(struct job *job);
