/* A job as it is submitted: the table of its fields, and what makes each valid on its own. */
#pragma once

#include "service/model/job.h"
#include "json/read.h"

/* Its texts point into the JSON. The spec's name and lists are its own, until job_fields_release(). */
struct job_form {
    struct job_spec spec;
    const char *queue;      /* NULL when absent, like spec.user */
    const cJSON *resources; /* or NULL */
};

/* Leaves spec.queue and spec.resources empty, and an absent time limit UNSET. Release the spec after failure too. */
bool job_fields_read(const cJSON *object, struct job_form *form, struct error *error);
void job_fields_release(struct job_spec *spec);

/* Changes the settings that the body of a PATCH names. */
bool job_fields_read_change(const cJSON *object, struct job_settings *settings, struct error *error);
