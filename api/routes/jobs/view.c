#include "api/routes/jobs/view.h"

#include "api/fields/amounts.h"
#include "api/fields/constraints.h"
#include "api/fields/fields.h"
#include "api/routes/jobs/after.h"
#include "base/json/write.h"
#include "service/model/services/revision.h"
#include "service/model/task/prediction.h"

/* Most jobs print in less. */
enum { JOB_TEXT_ROOM = 2000 };

void job_view_print_counts(GString *out, struct task_counts counts)
{
    json_print_open(out, '{');
    json_print_integer(json_key(out, "pending"), counts.pending);
    json_print_integer(json_key(out, "running"), counts.running);
    json_print_integer(json_key(out, "succeeded"), counts.succeeded);
    json_print_integer(json_key(out, "failed"), counts.failed);
    json_print_integer(json_key(out, "cancelled"), counts.cancelled);
    json_print_close(out, '}');
}

static const char *rollout_state(const struct service *service, uint32_t outdated)
{
    if (service->rollback_cause)
        return outdated > 0 ? "rolling_back" : "rolled_back";
    return outdated > 0 || service->revision != service->stable_revision ? "rolling" : "complete";
}

static void print_rollout(GString *out, const struct job_view *view)
{
    const struct service *service = job_service(view->job);
    if (!service) {
        json_print_null(out);
        return;
    }
    uint32_t outdated = service_count_outdated(service->job);
    json_print_open(out, '{');
    json_print_text(json_key(out, "state"), rollout_state(service, outdated));
    json_print_integer(json_key(out, "revision"), service->revision);
    json_print_integer(json_key(out, "outdated"), outdated);
    json_print_text(json_key(out, "message"), service->rollback_cause);
    json_print_close(out, '}');
}

const char *job_view_name(const struct call *call, const struct job *job)
{
    return job->has_private_name && !call_acts_for(call, job->account->user) ? job_public_name(job)
                                                                             : job_given_name(job);
}

/* Whether it holds resources only until its tasks have obeyed an order to stop. */
static bool is_stopping(const struct job *job)
{
    if (job_live(job) == 0)
        return false;
    LIST_EACH(struct attempt, attempt, &job->run->attempts, of_job)
        if (attempt->stop_reason == REASON_NONE)
            return false;
    return true;
}

static void print_id(GString *out, const struct job_view *view)
{
    char id[ID_TEXT_SIZE];
    json_print_word(out, id_format(view->job->id, id));
}

static void print_state(GString *out, const struct job_view *view)
{
    json_print_word(out, JOB_STATE_NAMES[view->progress.state]);
}

static void print_reason(GString *out, const struct job_view *view)
{
    json_print_text(out, dependency_has_failed(view->job) ? "dependency_failed" : NULL);
}

static void print_tasks(GString *out, const struct job_view *view)
{
    job_view_print_counts(out, view->progress.tasks);
}

static void print_stopping(GString *out, const struct job_view *view)
{
    if (view->progress.tasks.running > 0 && is_stopping(view->job))
        json_print_bool(out, true);
}

static void print_skipped(GString *out, const struct job_view *view)
{
    if (job_rerun(view->job))
        json_print_integer(out, job_count_skipped(view->job));
}

static void print_number(GString *out, const struct job_view *view)
{
    if (view->job->number)
        json_print_integer(out, (int64_t)view->job->number);
    else
        json_print_null(out);
}

static void print_cancelled_by(GString *out, const struct job_view *view)
{
    json_print_text(out, view->job->cancelled_by ? g_quark_to_string(view->job->cancelled_by) : NULL);
}

static void print_steps(GString *out, const struct job_view *view)
{
    if (job_steps(view->job))
        json_print_integer(out, job_steps(view->job)->count);
}

static void print_user(GString *out, const struct job_view *view)
{
    json_print_text(out, view->job->account->user);
}

static void print_queue(GString *out, const struct job_view *view)
{
    json_print_text(out, view->job->account->queue->path);
}

static void print_resources(GString *out, const struct job_view *view)
{
    amounts_print_request(out, &view->call->model->kinds, view->job->request);
}

static void print_constraints(GString *out, const struct job_view *view)
{
    if (view->job->request->constraint_count > 0)
        json_print_and_free(out, constraints_json(view->job->request));
    else
        json_print_texts(out, NULL);
}

static void print_after(GString *out, const struct job_view *view)
{
    if (job_dependencies(view->job))
        json_print_and_free(out, after_json(view->call->model, view->job));
    else
        json_print_texts(out, NULL);
}

static void print_rerun_of(GString *out, const struct job_view *view)
{
    char id[ID_TEXT_SIZE];
    json_print_text(out, job_rerun(view->job) ? id_format(job_rerun(view->job)->original, id) : NULL);
}

static void print_start_at(GString *out, const struct job_view *view)
{
    json_print_time(out, job_start_at_ms(view->job));
}

static void print_submitted_at(GString *out, const struct job_view *view)
{
    json_print_time(out, view->job->submitted_at_ms);
}

static void print_expected_run_time(GString *out, const struct job_view *view)
{
    int64_t run_ms = view->job->is_unfinished ? prediction_run_ms(view->job) : NEVER;
    if (run_ms == NEVER)
        json_print_null(out);
    else
        json_print_real(out, (double)run_ms / 1000);
}

static void print_expected_end(GString *out, const struct job_view *view)
{
    bool runs = view->progress.tasks.running > 0;
    int64_t end_ms = runs ? prediction_job_end_ms(view->job, view->call->model->now_ms) : NEVER;
    json_print_time(out, end_ms == NEVER ? 0 : end_ms);
}

static void print_finished_at(GString *out, const struct job_view *view)
{
    json_print_time(out, view->progress.finished_at_ms);
}

/* How many rows say how it stands, and how many come before those of its table of fields. */
enum { STATE_MEMBERS = 6, LEADING_MEMBERS = 11 };

const struct job_member JOB_MEMBERS[] = {
    {"id", print_id},
    {"state", print_state},
    {"reason", print_reason},
    {"tasks", print_tasks},
    {"stopping", print_stopping},
    {"skipped", print_skipped},
    {"number", print_number},
    {"cancelled_by", print_cancelled_by},
    {"steps", print_steps},
    {"user", print_user},
    {"queue", print_queue},
    {"resources", print_resources},
    {"constraints", print_constraints},
    {"after", print_after},
    {"rerun_of", print_rerun_of},
    {"rollout", print_rollout},
    {"start_at", print_start_at},
    {"submitted_at", print_submitted_at},
    {"expected_run_time", print_expected_run_time},
    {"expected_end", print_expected_end},
    {"finished_at", print_finished_at},
    {NULL},
};

struct job_view job_view_of(const struct call *call, const struct job *job)
{
    return (struct job_view){call, job, {job_state(job), job_counts(job), job->finished_at_ms}};
}

void job_view_print_member(GString *out, const struct job_view *view, const struct job_member *member)
{
    size_t begun = out->len, keyed = json_key(out, member->name)->len;
    member->print(out, view);
    if (out->len == keyed)
        g_string_truncate(out, begun);
}

void job_view_print_state(GString *out, const struct job *job)
{
    struct job_view view = job_view_of(NULL, job);
    for (int at = 0; at < STATE_MEMBERS; at++)
        job_view_print_member(out, &view, &JOB_MEMBERS[at]);
}

cJSON *job_view_json(const struct call *call, const struct job *job)
{
    return job_view_as_of(call, job, job_view_of(call, job).progress);
}

cJSON *job_view_as_of(const struct call *call, const struct job *job, struct job_progress progress)
{
    struct service *service = job_service(job);
    g_autoptr(job_details_t) details = job_details(job);
    details->name = job_view_name(call, job);
    struct field_values values = {&JOB_FIELDS, {(void *)&job->settings, details, service ? &service->settings : NULL}};
    struct job_view view = {call, job, progress};
    g_autoptr(GString) out = g_string_sized_new(JOB_TEXT_ROOM);
    json_print_open(out, '{');
    for (const struct job_member *member = JOB_MEMBERS; member->name; member++) {
        if (member == &JOB_MEMBERS[LEADING_MEMBERS])
            fields_print(out, values, NULL, call_acts_for(call, job->account->user));
        job_view_print_member(out, &view, member);
    }
    json_print_close(out, '}');
    return json_printed(out);
}

static void put_count(cJSON *object, const char *objection, uint32_t nodes)
{
    if (nodes > 0)
        json_put_copy(object, objection, json_integer(nodes));
}

static cJSON *tally_json(const struct resource_kinds *kinds, const struct node_tally *tally)
{
    cJSON *object = json_object();
    json_put(object, "total", json_integer(tally->total));
    for (int rule = 0; rule < REFUSAL_COUNT; rule++)
        if (NODE_RULES[rule].name)
            put_count(object, NODE_RULES[rule].name, tally->refused[rule]);
    for (unsigned kind = 0; kind < RESOURCE_KINDS_MAX; kind++) {
        g_autofree char *objection = g_strconcat("insufficient_", kinds->name[kind], NULL);
        put_count(object, objection, tally->insufficient[kind]);
    }
    g_autofree char *unoffered = g_strconcat("insufficient_", tally->unoffered_name, NULL);
    put_count(object, unoffered, tally->refused[REFUSAL_UNOFFERED]);
    put_count(object, "reserved", tally->reserved);
    put_count(object, "fits", tally->fits);
    return object;
}

cJSON *job_view_why(const struct resource_kinds *kinds, const struct why *why)
{
    cJSON *object = json_object();
    json_put(object, "reason", json_text(why->reason == WHY_NOTHING_WAITS ? NULL : WHY_REASON_NAMES[why->reason]));
    json_put(object, "message", json_text(why->message));
    json_put(object, "never", json_bool(why->is_never));
    json_put(object, "nodes", tally_json(kinds, &why->nodes));
    json_put(object, "estimated_start", amounts_time_json(why->estimated_start_ms));
    cJSON *past_use = json_put(object, "past_use", json_object());
    json_put(past_use, "user", amounts_mean_json(kinds, why->user_past_use, 0));
    json_put(past_use, "queue", amounts_mean_json(kinds, why->queue_past_use, 0));
    return object;
}
