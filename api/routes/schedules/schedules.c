/* The routes of schedules. */
#include <string.h>

#include "api/handler/lookup.h"
#include "api/handler/query.h"
#include "api/handler/route.h"
#include "api/routes/bodies.h"
#include "api/routes/schedules/firing.h"
#include "api/routes/schedules/jobs.h"
#include "base/json/read.h"
#include "base/json/write.h"
#include "base/text.h"
#include "base/units.h"
#include "service/model/user/quota.h"
#include "service/model/user/upload.h"

enum { RUNS_SHOWN = 5 };

struct schedule_form {
    struct schedule_settings settings;
    const cJSON *jobs;
};

#define SETTING(member) JSON_AT(struct schedule_form, settings.member)

const struct json_field schedule_fields[] = {
    {"cron", json_read_text, SETTING(cron), .required = true},
    {"time_zone", json_read_text, SETTING(time_zone)},
    {"overlap", json_read_choice, SETTING(overlap), .detail = OVERLAP_NAMES},
    {"job", json_read_any, JSON_AT(struct schedule_form, jobs), .required = true},
    {"name"},
    {"user"},
    {"next_runs"},
    {"last_run"},
    {"last_jobs"},
    {NULL},
};

static cJSON *next_runs_json(const struct schedule_settings *settings, int64_t after_ms)
{
    struct error ignored;
    int64_t times_ms[RUNS_SHOWN];
    int count = firing_times(settings, after_ms, times_ms, RUNS_SHOWN, &ignored);
    cJSON *array = json_array();
    for (int index = 0; index < count; index++)
        json_append(array, json_time(times_ms[index]));
    return array;
}

static cJSON *last_run_json(const struct schedule *schedule)
{
    if (!schedule->fired_at_ms)
        return json_null();
    cJSON *object = json_object();
    json_put(object, "at", json_time(schedule->fired_at_ms));
    json_put(object, "outcome", json_text(FIRING_OUTCOME_NAMES[schedule->outcome]));
    json_put(object, "error", json_text(schedule->error));
    return object;
}

static cJSON *ids_json(struct job_batch jobs)
{
    cJSON *array = json_array();
    char text[ID_TEXT_SIZE];
    for (struct id id = jobs.first; id.counter - jobs.first.counter < jobs.count; id.counter++)
        json_append(array, json_text(id_format(id, text)));
    return array;
}

static cJSON *schedule_json(const struct call *call, const struct schedule *schedule, int64_t from_ms)
{
    const struct schedule_settings *settings = &schedule->settings;
    cJSON *object = json_object();
    json_put(object, "name", json_text(schedule->name));
    json_put(object, "user", json_text(settings->user));
    json_put(object, "cron", json_text(settings->cron));
    json_put(object, "time_zone", json_text(settings->time_zone));
    json_put(object, "overlap", json_text(OVERLAP_NAMES[settings->overlap]));
    json_put(object, "job", schedule_jobs_json(call, settings));
    json_put(object, "next_runs", next_runs_json(settings, from_ms));
    json_put(object, "last_run", last_run_json(schedule));
    json_put(object, "last_jobs", ids_json(schedule->jobs));
    return object;
}

static bool list_schedules(struct call *call)
{
    int64_t from_ms = call->model->now_ms;
    struct page page;
    if (!query_time(call, "from", &from_ms) || !page_read(call, &page))
        return false;
    GTreeNode *entry = page_first_name(&page, call->model->schedules);
    for (; entry && !page_is_full(&page); entry = g_tree_node_next(entry))
        page_add(&page, schedule_json(call, g_tree_node_value(entry), from_ms), g_tree_node_key(entry));
    return page_finish(&page);
}

static bool get_schedule(struct call *call)
{
    int64_t from_ms = call->model->now_ms;
    const struct schedule *schedule = lookup_schedule(call);
    if (!schedule || !query_time(call, "from", &from_ms))
        return false;
    call->answer = schedule_json(call, schedule, from_ms);
    return true;
}

static bool check_owner(struct call *call, const struct schedule *schedule, const char *action)
{
    return call_acts_for(call, schedule->settings.user) ||
           error_set(call->error, ERROR_FORBIDDEN, "the schedule belongs to %s; only they or an admin may %s",
                     schedule->settings.user, action);
}

/* An admin who edits a user's schedule does not lend it an admin's rights. */
static void choose_rights(const struct call *call, const struct schedule *old, struct schedule_settings *settings)
{
    bool is_anothers = old && strcmp(old->settings.user, call->caller.user) != 0;
    struct caller owner = is_anothers ? firing_caller(&old->settings) : call->caller;
    settings->user = owner.user;
    settings->queue = owner.queue;
    settings->is_admin = owner.is_admin;
}

/* What a schedule's jobs name. */
struct named_uploads {
    GString *keys;
    int64_t added_bytes;
};

static void list_uploads(const struct submission *submission, struct named_uploads *uploads)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (const struct job_spec *spec = submission->specs; spec < submission->specs + submission->count; spec++) {
        const char *digest = spec->details.upload;
        struct upload *upload = digest ? upload_find(submission->admission.model, spec->user, digest) : NULL;
        if (!upload || !g_hash_table_add(seen, upload))
            continue;
        g_string_append_printf(uploads->keys, "%s%s", uploads->keys->len ? " " : "", upload->key);
        uploads->added_bytes += upload_added_bytes(upload, upload->size_bytes);
    }
}

static bool check_jobs(struct call *call, const struct schedule_form *form, struct named_uploads *uploads)
{
    struct admission admission = admission_of(call);
    admission.caller = firing_caller(&form->settings);
    __attribute__((cleanup(submission_release))) struct submission submission;
    if (!submission_read(&submission, admission, form->jobs, call->error))
        return error_within(call->error, "job");
    for (size_t index = 0; index < submission.count; index++)
        if (submission.specs[index].settings.kind == JOB_SERVICE && form->settings.overlap != OVERLAP_SKIP)
            return error_invalid(call->error, "overlap",
                                 "a service keeps its name until it has ended, so its schedule must \"skip\"");
    list_uploads(&submission, uploads);
    return true;
}

/* `old` may be NULL. */
static bool check_size(const struct admission *admission, const struct schedule_settings *settings,
                       int64_t upload_bytes, const struct schedule *old, struct error *error)
{
    int64_t bytes = schedule_stored_bytes(settings);
    if (bytes > ADMISSION_RECORD_MIB_MAX * UNITS_MIB)
        return error_invalid(
            error, "job", "with the inherited_env that they keep, the jobs would take over %d MiB; clear some with {}",
            ADMISSION_RECORD_MIB_MAX);
    return admission_check_room(admission, bytes + upload_bytes - (old ? schedule_stored_bytes(&old->settings) : 0),
                                error);
}

static bool put_schedule(struct call *call)
{
    const char *name = call->parameters[0];
    if (!text_is_name(name, TEXT_NAME_MARKS))
        return error_invalid(call->error, "name", "a schedule's name is 1 to %d letters, digits and _ . @ -",
                             TEXT_NAME_MAX);
    const struct schedule *old = schedule_find(call->model, name);
    if (old && !check_owner(call, old, "change it"))
        return false;
    struct schedule_form form = {.settings.time_zone = "UTC"};
    choose_rights(call, old, &form.settings);
    g_autoptr(GString) keys = g_string_new(NULL);
    struct named_uploads uploads = {keys};
    int64_t due_at_ms = NEVER;
    if (!json_read_fields(call->body, schedule_fields, &form, call->error) ||
        firing_times(&form.settings, call->model->now_ms, &due_at_ms, 1, call->error) < 0 ||
        !check_jobs(call, &form, &uploads))
        return false;
    if (old && old->due_at_ms <= call->model->now_ms)
        due_at_ms = old->due_at_ms;

    g_autofree char *jobs = schedule_jobs_text(call, form.jobs, form.settings.user, old);
    form.settings.jobs = jobs;
    form.settings.uploads = keys->len ? keys->str : NULL;
    struct admission admission = admission_of(call);
    if (!check_size(&admission, &form.settings, uploads.added_bytes, old, call->error))
        return false;
    call->status = old ? 200 : 201;
    call->answer = schedule_json(call, schedule_put(call->model, name, &form.settings, due_at_ms), call->model->now_ms);
    admission_make_room(&admission);
    return true;
}

static bool delete_schedule(struct call *call)
{
    struct schedule *schedule = lookup_schedule(call);
    if (!schedule || !check_owner(call, schedule, "delete it") || !query_refuse_body(call))
        return false;
    call->answer = schedule_json(call, schedule, call->model->now_ms);
    schedule_delete(call->model, schedule);
    return true;
}

const struct route schedule_routes[] = {
    {"GET", "/v1/schedules", ROUTE_READERS, list_schedules, "from limit after"},
    {"GET", "/v1/schedules/{name}", ROUTE_READERS, get_schedule, "from"},
    {"PUT", "/v1/schedules/{name}", ROUTE_USERS, put_schedule},
    {"DELETE", "/v1/schedules/{name}", ROUTE_USERS, delete_schedule},
    {NULL},
};
