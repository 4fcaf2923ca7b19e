#include "service/model/job/spec.h"

static void copy_constraints(struct job_spec *spec, const struct request *request)
{
    struct constraint *copies = g_memdup2(request->constraints, request->constraint_count * sizeof *copies);
    for (uint32_t index = 0; index < request->constraint_count; index++) {
        const char **values = copies[index].values;
        copies[index].values = g_memdup2(values, (g_strv_length((char **)values) + 1) * sizeof *values);
    }
    spec->constraints = copies;
    spec->constraint_count = request->constraint_count;
}

struct job_spec job_spec_of(const struct job *job)
{
    g_autofree struct job_details *details = job_details(job); /* its lists pass to the spec */
    struct job_spec spec = {.queue = job->account->queue,
                            .user = job->account->user,
                            .resources = job->request->resources,
                            .settings = job->settings,
                            .details = *details};
    copy_constraints(&spec, job->request);
    if (job_service(job))
        spec.service = job_service(job)->settings;
    return spec;
}

void job_spec_release(struct job_spec *spec)
{
    for (size_t index = 0; index < spec->constraint_count; index++)
        g_free(spec->constraints[index].values);
    g_free((struct constraint *)spec->constraints);
    g_free((struct dependency *)spec->after);
    fields_clear(&JOB_FIELDS, JOB_DETAILS, &spec->details);
}
