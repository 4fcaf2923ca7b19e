#include "service/model/services/revision.h"

#include "service/model/core/changes.h"
#include "service/model/job/refresh.h"
#include "service/model/job/retention.h"
#include "service/model/task/reservation.h"

/* Puts the current revision last among the earlier ones. The job has no details until unshelve(). */
static void shelve_current(struct service *service)
{
    struct job *job = service->job;
    struct revision current = {service->revision, request_retain(job->request), job->details};
    job->details = (struct packed_details){0};
    g_array_append_val(service->earlier, current);
}

/* Takes one of the earlier revisions, and makes it the job's. */
static void unshelve(struct model *model, struct service *service, const struct revision *shelved)
{
    struct revision revision = *shelved;
    struct job *job = service->job;
    g_array_remove_index(service->earlier, (guint)(shelved - (const struct revision *)(void *)service->earlier->data));
    service->revision = revision.number;
    job_set_details(model, job, revision.details);
    job_hide_name_from_script(job);
    if (revision.request != job->request)
        reservation_release_all(model, job);
    job_set_request(model, job, revision.request);
    request_release(model, revision.request);
}

static void note_new_revision(struct model *model, struct service *service, char *rollback_cause)
{
    g_free(service->rollback_cause);
    service->rollback_cause = rollback_cause;
    service_request_review(model, service->job);
    changes_note(model, RECORD_JOB, service->job, &service->job->stored);
}

/* A revision that is still kept keeps its number, so that going back to it restarts nothing that runs it. */
static const struct revision *shelve_wanted(struct model *model, struct service *service, const struct job_spec *spec)
{
    struct request *request = job_spec_request(model, spec);
    for (guint index = 0; index < service->earlier->len; index++) {
        const struct revision *known = &g_array_index(service->earlier, struct revision, index);
        if (known->request == request && job_details_equal(&known->details, &spec->details)) {
            request_release(model, request);
            return known;
        }
    }
    struct revision wanted = {++service->last_revision, request,
                              job_details_pack(model, service->job->account->user, &spec->details)};
    g_array_append_val(service->earlier, wanted);
    return revision_find(service, wanted.number);
}

void service_change(struct model *model, struct job *job, const struct job_spec *spec)
{
    struct service *service = job_service(job);
    uint32_t before = service->revision;
    shelve_current(service);
    unshelve(model, service, shelve_wanted(model, service, spec));
    if (service->revision != before)
        note_new_revision(model, service, NULL);
    job_refresh(model, job);
}

static char *describe_failure(const struct attempt *attempt)
{
    const struct task_status *outcome = &attempt->outcome;
    GString *cause = g_string_new(NULL);
    g_string_printf(cause, "revision %u failed in task %u on %s: ", attempt->revision, attempt->task->index,
                    attempt->node_name);
    if (outcome->reason == REASON_EXITED && outcome->signal)
        g_string_append_printf(cause, "killed by signal %d", outcome->signal);
    else if (outcome->reason == REASON_EXITED && outcome->exit_code != NO_EXIT_CODE)
        g_string_append_printf(cause, "exit code %d", outcome->exit_code);
    else
        g_string_append(cause, END_REASON_NAMES[outcome->reason]);
    return g_string_free(cause, FALSE);
}

void revision_roll_back_if_at_fault(struct model *model, const struct attempt *attempt)
{
    struct service *service = job_service(attempt->task->job);
    /* Every revision meets the time limit sooner or later. */
    if (!service || attempt->revision != service->revision || service->revision == service->stable_revision ||
        attempt->stop_reason != REASON_NONE || attempt->outcome.reason == REASON_TIME_LIMIT)
        return;
    shelve_current(service);
    unshelve(model, service, revision_find(service, service->stable_revision));
    note_new_revision(model, service, describe_failure(attempt));
}

static bool has_live_attempt_with(const struct job *job, uint32_t revision)
{
    if (job->run)
        LIST_EACH(struct attempt, attempt, &job->run->attempts, of_job)
            if (attempt->revision == revision)
                return true;
    return false;
}

void revision_forget_unused(struct model *model, struct service *service)
{
    for (guint index = service->earlier->len; index-- > 0;) {
        struct revision *revision = &g_array_index(service->earlier, struct revision, index);
        if (revision->number == service->stable_revision || has_live_attempt_with(service->job, revision->number))
            continue;
        revision_release(model, revision);
        g_array_remove_index(service->earlier, index);
        changes_note(model, RECORD_JOB, service->job, &service->job->stored);
        retention_count_bytes(service->job);
    }
    shared_text_collect(model);
}

uint32_t service_count_outdated(const struct job *job)
{
    const struct service *service = job_service(job);
    uint32_t outdated = 0;
    if (job->run && service->earlier->len > 0)
        LIST_EACH(struct attempt, attempt, &job->run->attempts, of_job)
            outdated += attempt->revision != service->revision;
    return outdated;
}
