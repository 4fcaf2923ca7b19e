/* A job as it is submitted: the table of its fields, and what makes each valid on its own. */
#pragma once

#include "service/model/job.h"
#include "json/read.h"

/* Its texts point into the JSON. The spec's name and lists are its own, until job_fields_release(). */
struct job_form {
    struct job_spec spec;
    const char *queue;                                /* NULL when absent, like spec.user */
    const cJSON *resources, *after, *health, *update; /* each may be NULL */
};

/* Leaves the spec's queue, resources and dependencies empty, and an absent time limit UNSET. Release the spec after
 * failure too. */
bool job_fields_read(const cJSON *object, struct job_form *form, struct error *error);
void job_fields_release(struct job_spec *spec);

/* Reads the body of a PATCH. The spec gets the settings that the job would have; and its command, and both its
 * environments whole, if the body changes them. Its texts also point into the job. Release the spec after failure too.
 */
bool job_fields_read_change(const cJSON *object, const struct job *job, struct job_form *form, struct error *error);

/* Sets one of the two. `words` is for g_free(), after failure too. */
bool job_fields_read_command(const struct json_field *field, const cJSON *value, const char **text, const char ***words,
                             struct error *error);
