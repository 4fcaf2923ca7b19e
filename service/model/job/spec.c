#include "service/model/job/spec.h"

/* Without those for capabilities, which follow from the spec's fields. */
static void copy_constraints(struct job_spec *spec, const struct request *request)
{
    struct constraint *copies = g_new(struct constraint, request->constraint_count);
    spec->constraints = copies;
    for (uint32_t index = 0; index < request->constraint_count; index++) {
        struct constraint copy = request->constraints[index];
        if (constraint_is_capability(&copy))
            continue;
        copy.values = g_memdup2(copy.values, (g_strv_length((char **)copy.values) + 1) * sizeof *copy.values);
        copies[spec->constraint_count++] = copy;
    }
}

struct job_spec job_spec_of(const struct job *job)
{
    g_autofree struct job_details *details = job_details(job); /* its lists pass to the spec */
    struct job_spec spec = {.queue = job->account->queue,
                            .user = job->account->user,
                            .resources = job->request->resources,
                            .settings = job->settings,
                            .start_at_ms = job_start_at_ms(job),
                            .details = *details};
    copy_constraints(&spec, job->request);
    if (job_service(job))
        spec.service = job_service(job)->settings;
    return spec;
}

struct request *job_spec_request(struct model *model, const struct job_spec *spec)
{
    capability_set needs = fields_needs(&JOB_FIELDS, JOB_SETTINGS, &spec->settings) |
                           fields_needs(&JOB_FIELDS, JOB_DETAILS, &spec->details);
    if (spec->settings.kind == JOB_SERVICE)
        needs |= fields_needs(&JOB_FIELDS, JOB_SERVICE_SETTINGS, &spec->service);
    if (!needs)
        return request_intern(model, &spec->resources, spec->constraints, spec->constraint_count);

    const char *names[CAPABILITY_COUNT][2] = {{NULL}};
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(struct constraint));
    BITS_EACH(capability, needs) {
        names[capability][0] = CAPABILITY_NAMES[capability];
        g_array_append_vals(all, &(struct constraint){LABEL_CAPABILITY, CONSTRAINT_IN, names[capability]}, 1);
    }
    g_array_append_vals(all, spec->constraints, (guint)spec->constraint_count);
    return request_intern(model, &spec->resources, (struct constraint *)(void *)all->data, all->len);
}

void job_spec_release(struct job_spec *spec)
{
    for (size_t index = 0; index < spec->constraint_count; index++)
        g_free(spec->constraints[index].values);
    g_free((struct constraint *)spec->constraints);
    g_free((struct dependency *)spec->after);
    fields_clear(&JOB_FIELDS, JOB_DETAILS, &spec->details);
}
