/* A job's record is written when a user changes the job, when its dependencies are decided and when a service's
 * update ends; never for a change of its tasks. */
#include <string.h>

#include "service/model/core/changes.h"
#include "service/model/core/record_type.h"
#include "service/model/job/dependency.h"
#include "service/model/job/details.h"
#include "service/model/job/index.h"
#include "service/model/job/job.h"
#include "service/model/job/number.h"
#include "service/model/job/refresh.h"
#include "service/model/job/request.h"
#include "service/model/job/retention.h"
#include "service/model/job/service.h"
#include "service/model/job/singleton.h"
#include "service/model/job/start.h"
#include "service/model/lifecycle/purge.h"
#include "service/model/queue/account.h"
#include "service/model/queue/queue.h"
#include "service/model/record/types.h"
#include "service/model/services/scale.h"
#include "service/model/task/attempt.h"
#include "service/model/task/pairing.h"
#include "service/model/task/rerun.h"
#include "service/model/task/reservation.h"
#include "service/model/task/update.h"

enum {
    TAG_QUEUE = 1,
    TAG_USER,
    TAG_REQUEST,
    TAG_DETAILS,
    TAG_SUBMITTED_AT,
    TAG_CANCELLED_AT,
    TAG_READY_SINCE,
    TAG_TRIMMED,
    /* The settings have the tags from here to 20, and from 32 on. */
    TAG_DEPENDENCIES = 21,
    TAG_RERUN,
    TAG_SERVICE,
    TAG_PRIVATE_NAME,
    TAG_START_AT,
    TAG_PAIRING,
    TAG_NUMBER,
    TAG_CANCELLED_BY,
    TAG_AWAITS_TURN,
};

static void write_key(GString *out, const void *object)
{
    char text[ID_TEXT_SIZE];
    g_string_append(out, id_format(((const struct job *)object)->id, text));
}

static bool is_beyond_first_version(const struct request *request, const struct packed_details *details)
{
    for (struct codec_reader field = codec_read(packed_inline(details)); codec_next(&field);)
        if (field.tag > JOB_TAG_INHERITED_ENV) /* the last that the first release knows */
            return true;
    return details->text_count > 0 || request->has_topology;
}

static enum record_version version(const void *object)
{
    const struct job *job = object;
    const struct job_settings *settings = &job->settings;
    bool is_beyond = is_beyond_first_version(job->request, &job->details) || !dependency_is_plain(job) ||
                     settings->ends_with_first || settings->credential || settings->singleton;
    for (guint index = 0; index < service_count_earlier(job); index++) {
        const struct revision *earlier = service_earlier(job, index);
        is_beyond |= is_beyond_first_version(earlier->request, &earlier->details);
    }
    return is_beyond || job_start_at_ms(job) ? RECORD_VERSION_SECOND : RECORD_VERSION_FIRST;
}

static void encode(GString *out, const void *object)
{
    const struct job *job = object;
    codec_put_text(out, TAG_QUEUE, job->account->queue->path);
    codec_put_text(out, TAG_USER, job->account->user);
    codec_put_bytes(out, TAG_REQUEST, job->request->encoded->str, job->request->encoded->len);
    packed_encode(out, TAG_DETAILS, &job->details);
    codec_put_number(out, TAG_SUBMITTED_AT, job->submitted_at_ms);
    codec_put_unless(out, TAG_CANCELLED_AT, job->cancelled_at_ms, 0);
    codec_put_unless(out, TAG_NUMBER, (int64_t)job->number, 0);
    if (job->cancelled_by)
        codec_put_text(out, TAG_CANCELLED_BY, g_quark_to_string(job->cancelled_by));
    codec_put_unless(out, TAG_AWAITS_TURN, job_awaits_turn(job), false);
    /* Once a job has tasks, their records tell a follower when it became ready. A load takes it to have always waited.
     */
    if (job->ready > 0 && job_count_task_objects(job) == 0 && !job_pairing(job))
        codec_put_unless(out, TAG_READY_SINCE, job->ready_since_ms, job->submitted_at_ms);
    codec_put_unless(out, TAG_START_AT, job_start_at_ms(job), 0);
    codec_put_unless(out, TAG_TRIMMED, job->is_purged, false);
    fields_encode(&JOB_FIELDS, JOB_SETTINGS, out, &job->settings);
    dependency_encode(out, TAG_DEPENDENCIES, job);
    rerun_encode(out, TAG_RERUN, job);
    pairing_encode(out, TAG_PAIRING, job);
    service_encode(out, TAG_SERVICE, job);
    /* A reader works it out from the script, unless a service may have lost that, or it may be long and shared. */
    if (job_is_service(job) || job->details.text_count > 0)
        codec_put_unless(out, TAG_PRIVATE_NAME, job->has_private_name, false);
}

struct job_record {
    const char *queue, *user, *cancelled_by;
    uint64_t number;
    int64_t submitted_at_ms, cancelled_at_ms, ready_since_ms, start_at_ms;
    struct bytes request, details, dependencies, rerun, pairing, service;
    bool is_purged, has_private_name, awaits_turn;
    struct job_settings settings;
};

static bool decode(struct bytes value, struct job_record *fields)
{
    *fields = (struct job_record){.settings = job_settings_default()};
    struct codec_reader field = codec_read(value);
    while (codec_next(&field)) {
        if (field.tag == TAG_QUEUE)
            fields->queue = codec_text(&field);
        else if (field.tag == TAG_USER)
            fields->user = codec_text(&field);
        else if (field.tag == TAG_REQUEST)
            fields->request = field.bytes;
        else if (field.tag == TAG_DETAILS)
            fields->details = field.bytes;
        else if (field.tag == TAG_SUBMITTED_AT)
            fields->submitted_at_ms = record_time(&field);
        else if (field.tag == TAG_CANCELLED_AT)
            fields->cancelled_at_ms = record_time(&field);
        else if (field.tag == TAG_CANCELLED_BY)
            fields->cancelled_by = codec_text(&field);
        else if (field.tag == TAG_NUMBER)
            fields->number = (uint64_t)codec_number(&field, 1, NUMBER_MAX);
        else if (field.tag == TAG_AWAITS_TURN)
            fields->awaits_turn = field.number;
        else if (field.tag == TAG_READY_SINCE)
            fields->ready_since_ms = record_time(&field);
        else if (field.tag == TAG_START_AT)
            fields->start_at_ms = record_time(&field);
        else if (field.tag == TAG_TRIMMED)
            fields->is_purged = field.number;
        else if (field.tag == TAG_PRIVATE_NAME)
            fields->has_private_name = field.number;
        else if (field.tag == TAG_DEPENDENCIES)
            fields->dependencies = field.bytes;
        else if (field.tag == TAG_RERUN)
            fields->rerun = field.bytes;
        else if (field.tag == TAG_PAIRING)
            fields->pairing = field.bytes;
        else if (field.tag == TAG_SERVICE)
            fields->service = field.bytes;
        else
            fields_take(&JOB_FIELDS, JOB_SETTINGS, &field, &fields->settings);
    }
    return !field.damaged && fields->queue && fields->user && job_details_are_sound(fields->details);
}

static struct job *create(struct model *model, struct id id, const struct job_record *fields)
{
    struct request *request = request_decode(model, fields->request);
    if (!request)
        return NULL;
    struct job *job = g_new0(struct job, 1);
    job->id = id;
    job->number = fields->number;
    job->request = request;
    job->account = account_acquire(model, queue_intern(model, fields->queue), fields->user);
    job->settings = fields->settings;
    job_index(model, job);
    return rerun_apply(job, fields->rerun) ? job : NULL;
}

/* The leader released the reservations before it changed the request, but their deletions come last in a commit. */
static bool follow_request(struct model *model, struct job *job, const struct job_record *fields)
{
    const GString *known = job->request->encoded;
    if (known->len == fields->request.length && memcmp(known->str, fields->request.data, known->len) == 0)
        return true;
    struct request *request = request_decode(model, fields->request);
    if (!request)
        return false;
    if (job->run)
        LIST_EACH(struct reservation, reservation, &job->run->reservations, of_job)
            reservation_discard(model, reservation);
    job_set_request(model, job, request);
    request_release(model, request);
    return true;
}

static bool follow_service(struct model *model, struct job *job, const struct job_record *fields)
{
    service_set_count(model, job, fields->settings.count);
    return service_apply(model, job, fields->service);
}

static bool follow_details(struct model *model, struct job *job, const struct job_record *fields)
{
    struct packed_details details;
    if (!packed_decode(model, job->account->quota, fields->details, &details))
        return false;
    const struct upload *held = job->upload_held_in ? retention_upload_of(job) : NULL;
    job_set_details(model, job, details);
    if (held && held != retention_upload_of(job))
        return false;
    job->has_private_name = fields->has_private_name;
    if (details.text_count == 0)
        job_hide_name_from_script(job);
    return true;
}

/* For a new job that has its details. */
static bool take_indices(struct job *job)
{
    const char *text = job_given_indices(job);
    if (!text)
        return true;
    const struct indices *indices = job_ensure_extras(job)->indices = indices_parse(text, &(struct error){0});
    return indices && indices->count == job->settings.count && job_is_sweep(job);
}

static bool apply(struct model *model, const char *key, struct bytes value)
{
    struct id id;
    struct job_record fields;
    if (!id_parse(key, &id) || !decode(value, &fields))
        return false;
    /* Only a load leaves the index unsorted, and a load gives each job once: looking would sort it for every job. */
    struct job *job = model->jobs_unsorted ? NULL : job_find_even_purged(model, id);
    bool is_new = !job;
    if (is_new && !(job = create(model, id, &fields)))
        return false;
    if (job->settings.kind != fields.settings.kind || !follow_request(model, job, &fields) ||
        (job_is_service(job) && !follow_service(model, job, &fields)))
        return false;
    if (job->settings.count != fields.settings.count || job->settings.tier != fields.settings.tier ||
        !dependency_apply(model, job, fields.dependencies) || !follow_details(model, job, &fields) ||
        (is_new && !take_indices(job)))
        return false;

    bool has_new_limit = job->settings.time_limit_ms != fields.settings.time_limit_ms;
    job->settings = fields.settings;
    if (has_new_limit)
        update_follow_time_limit(model, job);
    job->submitted_at_ms = fields.submitted_at_ms;
    job->cancelled_at_ms = fields.cancelled_at_ms;
    job->cancelled_by = fields.cancelled_by ? g_quark_from_string(fields.cancelled_by) : 0;
    if (job->number != fields.number)
        job_set_number(model, job, fields.number);
    singleton_set_waiting(model, job, fields.awaits_turn);
    job->is_purged = fields.is_purged;
    start_set(model, job, fields.start_at_ms);
    if (!pairing_apply(model, job, fields.pairing))
        return false;
    if (job->cancelled_at_ms)
        attempt_stop_cancelled(model, job);
    if (job_count_task_objects(job) > 0 || job_pairing(job)) {
        job_refresh(model, job);
    } else {
        job->ready_since_ms = MAX(fields.ready_since_ms, MAX(fields.submitted_at_ms, fields.start_at_ms));
        job_refresh_since(model, job, job->ready_since_ms);
    }
    return true;
}

static void erase(struct model *model, const char *key)
{
    struct id id;
    struct job *job = id_parse(key, &id) ? job_find_even_purged(model, id) : NULL;
    if (job)
        job_remove(model, job);
}

static void each(struct model *model, object_visitor *visit, void *context)
{
    job_walk_before(model, 0); /* sorts them */
    for (guint index = 0; index < model->jobs->len; index++) {
        const struct job *job = g_array_index(model->jobs, struct job_entry, index).job;
        if (job)
            visit(context, job);
    }
}

/* The user's name, the numbers and the tags take far less than the other half. */
static bool is_small(const void *object)
{
    const struct job *job = object;
    size_t bytes =
        (size_t)packed_own_bytes(&job->details) + job->request->encoded->len + strlen(job->account->queue->path);
    return !job->extras && bytes < RECORD_UNIT_BYTES / 2;
}

const struct record_type JOB_RECORD = {"jobs", write_key, encode, apply, erase, each, is_small, version};
