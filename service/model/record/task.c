/* A task's record holds its attempts, oldest first. */
#include "service/model/task/task.h"
#include "service/model/core/record_type.h"
#include "service/model/job/index.h"
#include "service/model/job/job.h"
#include "service/model/job/refresh.h"
#include "service/model/job/request.h"
#include "service/model/job/retention.h"
#include "service/model/job/service.h"
#include "service/model/node/node.h"
#include "service/model/record/types.h"
#include "service/model/task/counting.h"
#include "service/model/task/pairing.h"
#include "service/model/task/suspect.h"
#include "service/model/task/update.h"

enum {
    TAG_ATTEMPT = 1,
    TAG_END,
    TAG_ENDED_AT,
    TAG_FAILURES,
    TAG_RETRY_AT,
    TAG_CANCEL_WANTED,
    TAG_MOVING,
    TAG_UNDECIDED,
    TAG_HELD,
    TAG_CANCELLED_BY
};
enum {
    TAG_ORIGIN = 1,
    TAG_COUNTER,
    TAG_NUMBER,
    TAG_NODE,
    TAG_ADDRESS,
    TAG_GPUS,
    TAG_GANG_PORT,
    TAG_TIME_LIMIT,
    TAG_ASSIGNED_AT,
    TAG_STARTED_AT,
    TAG_FINISHED_AT,
    TAG_STOP_REASON,
    TAG_STOP_GRACE,
    TAG_STOPPED_AT,
    TAG_DISPLACED,
    TAG_INTERRUPTED,
    TAG_REASON,
    TAG_EXIT_CODE,
    TAG_SIGNAL,
    TAG_PEAK_MEMORY,
    TAG_MESSAGE,
    TAG_REVISION,
    TAG_PORT,
    TAG_SHELTER,
    TAG_STRIKES,
    TAG_STRIKES_VERSION,
    TAG_OUTAGE,
    TAG_PULLING,
    TAG_IMAGE_DIGEST,
    TAG_RELIED_ON,
    TAG_SENT_SIGNAL,
    TAG_OUTPUT_TAIL,
    TAG_CPU,
    TAG_GPU_UTILISATION,
};

static void write_key(GString *out, const void *object)
{
    const struct task *task = object;
    char text[TASK_ID_TEXT_SIZE];
    g_string_append(out, id_format_task(task->job->id, task->index, text));
}

static void put_attempts(GString *out, const struct attempt *attempt)
{
    if (!attempt)
        return;
    put_attempts(out, attempt->previous);
    size_t begun = codec_begin(out, TAG_ATTEMPT);
    codec_put_number(out, TAG_ORIGIN, (int64_t)attempt->id.origin);
    codec_put_number(out, TAG_COUNTER, (int64_t)attempt->id.counter);
    codec_put_unless(out, TAG_NUMBER, attempt->number, 0);
    codec_put_text(out, TAG_NODE, attempt->node_name);
    codec_put_text(out, TAG_ADDRESS, attempt->address);
    codec_put_unless(out, TAG_GPUS, (int64_t)attempt->gpus, 0);
    codec_put_unless(out, TAG_GANG_PORT, attempt->gang_port, 0);
    codec_put_unless(out, TAG_TIME_LIMIT, attempt->time_limit_ms, NEVER);
    codec_put_number(out, TAG_ASSIGNED_AT, attempt->assigned_at_ms);
    codec_put_unless(out, TAG_STARTED_AT, attempt->started_at_ms, 0);
    codec_put_unless(out, TAG_FINISHED_AT, attempt->finished_at_ms, 0);
    codec_put_unless(out, TAG_STOP_REASON, attempt->stop_reason, REASON_NONE);
    codec_put_unless(out, TAG_STOP_GRACE, attempt->stop_grace_ms, 0);
    codec_put_unless(out, TAG_STOPPED_AT, attempt->stopped_at_ms, 0);
    codec_put_unless(out, TAG_DISPLACED, attempt->displaced, false);
    codec_put_unless(out, TAG_INTERRUPTED, attempt->interrupted, false);
    codec_put_unless(out, TAG_REASON, attempt->outcome.reason, REASON_NONE);
    codec_put_unless(out, TAG_EXIT_CODE, attempt->outcome.exit_code, NO_EXIT_CODE);
    codec_put_unless(out, TAG_SIGNAL, attempt->outcome.signal, 0);
    codec_put_unless(out, TAG_PEAK_MEMORY, attempt->outcome.peak_memory_bytes, 0);
    codec_put_unless(out, TAG_CPU, attempt->outcome.cpu_ms, 0);
    codec_put_unless(out, TAG_GPU_UTILISATION, attempt->outcome.gpu_utilisation, 0);
    codec_put_text(out, TAG_MESSAGE, attempt->outcome.message);
    codec_put_text(out, TAG_OUTPUT_TAIL, attempt->outcome.output_tail);
    codec_put_unless(out, TAG_OUTAGE, attempt->outcome.is_outage, false);
    codec_put_unless(out, TAG_REVISION, attempt->revision, 0);
    codec_put_unless(out, TAG_SHELTER, attempt->shelter_depth, 0);
    codec_put_unless(out, TAG_RELIED_ON, attempt->relied_on_s, 0);
    codec_put_unless(out, TAG_STRIKES, attempt->strikes, 0);
    codec_put_unless(out, TAG_STRIKES_VERSION, attempt->strikes_version, 0);
    codec_put_unless(out, TAG_PULLING, attempt->is_pulling, false);
    codec_put_text(out, TAG_IMAGE_DIGEST, attempt->image_digest);
    for (unsigned index = 0; index < attempt->port_count; index++)
        codec_put_number(out, TAG_PORT, attempt->ports[index]);
    task_signals_encode(attempt->signals, TAG_SENT_SIGNAL, out);
    codec_end(out, begun);
}

static void encode(GString *out, const void *object)
{
    const struct task *task = object;
    put_attempts(out, task->attempt);
    codec_put_unless(out, TAG_END, task->end, TASK_PENDING);
    codec_put_unless(out, TAG_ENDED_AT, task->ended_at_ms, 0);
    codec_put_unless(out, TAG_FAILURES, task->failures, 0);
    codec_put_unless(out, TAG_RETRY_AT, task->retry_at_ms, 0);
    codec_put_unless(out, TAG_CANCEL_WANTED, task->cancel_wanted, false);
    codec_put_unless(out, TAG_MOVING, task->is_moving, false);
    codec_put_unless(out, TAG_UNDECIDED, task->is_undecided, false);
    codec_put_unless(out, TAG_HELD, task->is_held, false);
    if (task->cancelled_by)
        codec_put_text(out, TAG_CANCELLED_BY, g_quark_to_string(task->cancelled_by));
}

static enum end_reason take_reason(struct codec_reader *field)
{
    return (enum end_reason)codec_number(field, REASON_NONE, REASON_GANG_ENDED);
}

static void take_ending(struct codec_reader *field, struct attempt *attempt)
{
    if (field->tag == TAG_FINISHED_AT)
        attempt->finished_at_ms = record_time(field);
    else if (field->tag == TAG_STOP_REASON)
        attempt->stop_reason = take_reason(field);
    else if (field->tag == TAG_STOP_GRACE)
        attempt->stop_grace_ms = (int32_t)codec_number(field, 0, INT32_MAX);
    else if (field->tag == TAG_STOPPED_AT)
        attempt->stopped_at_ms = record_time(field);
    else if (field->tag == TAG_DISPLACED)
        attempt->displaced = field->number;
    else if (field->tag == TAG_INTERRUPTED)
        attempt->interrupted = field->number;
    else if (field->tag == TAG_REASON)
        attempt->outcome.reason = take_reason(field);
    else if (field->tag == TAG_EXIT_CODE)
        attempt->outcome.exit_code = (int32_t)codec_number(field, INT32_MIN, INT32_MAX);
    else if (field->tag == TAG_SIGNAL)
        attempt->outcome.signal = (int32_t)codec_number(field, INT32_MIN, INT32_MAX);
    else if (field->tag == TAG_PEAK_MEMORY)
        attempt->outcome.peak_memory_bytes = field->number;
    else if (field->tag == TAG_CPU)
        attempt->outcome.cpu_ms = codec_number(field, 0, INT64_MAX);
    else if (field->tag == TAG_GPU_UTILISATION)
        attempt->outcome.gpu_utilisation = (int32_t)codec_number(field, 0, INT32_MAX);
    else if (field->tag == TAG_MESSAGE)
        record_text(field, (char **)&attempt->outcome.message);
    else if (field->tag == TAG_OUTPUT_TAIL)
        record_text(field, (char **)&attempt->outcome.output_tail);
    else if (field->tag == TAG_OUTAGE)
        attempt->outcome.is_outage = field->number;
    else if (field->tag == TAG_RELIED_ON)
        attempt->relied_on_s = (uint32_t)codec_number(field, 0, UINT32_MAX);
    else if (field->tag == TAG_STRIKES)
        attempt->strikes = (uint8_t)codec_number(field, 0, UINT8_MAX);
    else if (field->tag == TAG_STRIKES_VERSION)
        attempt->strikes_version = (uint32_t)codec_number(field, 0, UINT32_MAX);
}

static void take_port(struct codec_reader *field, struct attempt *attempt)
{
    field->damaged |= attempt->port_count == attempt->task->job->port_count;
    attempt->ports = g_renew(uint16_t, attempt->ports, attempt->port_count + 1);
    attempt->ports[attempt->port_count++] = (uint16_t)codec_number(field, 1, UINT16_MAX);
}

static void take_sent_signal(struct codec_reader *field, struct attempt *attempt)
{
    if (!attempt->signals)
        attempt->signals = g_new0(struct task_signals, 1);
    task_signals_take(attempt->signals, field);
}

/* Shares the node's own copy where it has one. */
static char *share_text(char *known, const char *text)
{
    if (!text)
        return NULL;
    return g_strcmp0(known, text) == 0 ? g_ref_string_acquire(known) : g_ref_string_new(text);
}

static struct attempt *take_attempt(const struct model *model, struct codec_reader *outer, struct task *task)
{
    struct attempt *attempt = g_new(struct attempt, 1);
    *attempt = (struct attempt){.task = task, .time_limit_ms = NEVER, .outcome.exit_code = NO_EXIT_CODE};
    const char *node_name = "", *address = NULL;
    struct codec_reader field = codec_read(outer->bytes);
    while (codec_next(&field)) {
        if (field.tag == TAG_ORIGIN)
            attempt->id.origin = (uint64_t)field.number;
        else if (field.tag == TAG_COUNTER)
            attempt->id.counter = (uint64_t)field.number;
        else if (field.tag == TAG_NUMBER)
            attempt->number = (uint32_t)codec_number(&field, 0, UINT32_MAX);
        else if (field.tag == TAG_NODE)
            node_name = codec_text(&field);
        else if (field.tag == TAG_ADDRESS)
            address = codec_text(&field);
        else if (field.tag == TAG_GPUS)
            attempt->gpus = (uint64_t)field.number;
        else if (field.tag == TAG_GANG_PORT)
            attempt->gang_port = (uint16_t)codec_number(&field, 0, UINT16_MAX);
        else if (field.tag == TAG_TIME_LIMIT)
            attempt->time_limit_ms = record_duration(&field);
        else if (field.tag == TAG_ASSIGNED_AT)
            attempt->assigned_at_ms = record_time(&field);
        else if (field.tag == TAG_STARTED_AT)
            attempt->started_at_ms = record_time(&field);
        else if (field.tag == TAG_REVISION)
            attempt->revision = (uint32_t)codec_number(&field, 0, UINT32_MAX);
        else if (field.tag == TAG_SHELTER)
            attempt->shelter_depth = (uint8_t)codec_number(&field, 0, QUEUE_DEPTH_MAX);
        else if (field.tag == TAG_PULLING)
            attempt->is_pulling = field.number;
        else if (field.tag == TAG_IMAGE_DIGEST)
            attempt_set_image_digest(attempt, codec_text(&field));
        else if (field.tag == TAG_PORT)
            take_port(&field, attempt);
        else if (field.tag == TAG_SENT_SIGNAL)
            take_sent_signal(&field, attempt);
        else
            take_ending(&field, attempt);
    }
    attempt->has_updates = attempt->signals || attempt->time_limit_ms != task->job->settings.time_limit_ms;
    const struct revision *earlier = revision_find(job_service(task->job), attempt->revision);
    attempt->request = request_retain(earlier ? earlier->request : task->job->request);
    const struct node *node = node_find(model, node_name);
    attempt->node_name = share_text(node ? node->name : NULL, node_name);
    attempt->address = share_text(node ? node->address : NULL, address);
    outer->damaged |= field.damaged;
    return attempt;
}

/* Reads into a task of its own, whose attempts already point to `owner`. */
static bool decode(const struct model *model, struct bytes value, struct task *owner, struct task *read)
{
    int attempts = 0;
    struct codec_reader field = codec_read(value);
    while (codec_next(&field)) {
        if (field.tag == TAG_ATTEMPT) {
            struct attempt *attempt = take_attempt(model, &field, owner);
            attempt->previous = read->attempt;
            read->attempt = attempt;
            field.damaged |= ++attempts > TASK_ATTEMPTS_KEPT;
        } else if (field.tag == TAG_END) {
            read->end = (enum task_state)codec_number(&field, TASK_SUCCEEDED, TASK_CANCELLED);
        } else if (field.tag == TAG_ENDED_AT) {
            read->ended_at_ms = record_time(&field);
        } else if (field.tag == TAG_FAILURES) {
            read->failures = (uint32_t)codec_number(&field, 0, INT32_MAX);
        } else if (field.tag == TAG_RETRY_AT) {
            read->retry_at_ms = record_time(&field);
        } else if (field.tag == TAG_CANCEL_WANTED) {
            read->cancel_wanted = field.number;
        } else if (field.tag == TAG_MOVING) {
            read->is_moving = field.number;
        } else if (field.tag == TAG_UNDECIDED) {
            read->is_undecided = field.number;
        } else if (field.tag == TAG_HELD) {
            read->is_held = field.number;
        } else if (field.tag == TAG_CANCELLED_BY) {
            read->cancelled_by = g_quark_from_string(codec_text(&field));
        }
    }
    const struct attempt *newest = read->attempt;
    field.damaged |= read->is_undecided && (read->end != TASK_PENDING || !newest || !suspect_could_not_run(newest));
    if (field.damaged || !newest || newest->outcome.reason != REASON_NONE)
        return !field.damaged;
    const struct attempt *namesake = attempt_find(model, newest->id);
    return read->end == TASK_PENDING && node_find(model, newest->node_name) && (!namesake || namesake->task == owner);
}

/* An attempt that stays live keeps its object, so that observers see it neither end nor begin. */
static void carry_over(struct model *model, struct attempt *live, struct attempt *read)
{
    live->started_at_ms = read->started_at_ms;
    live->is_pulling = read->is_pulling;
    attempt_set_image_digest(live, read->image_digest);
    live->displaced = read->displaced;
    live->interrupted = read->interrupted;
    update_follow_signals(model, live, g_steal_pointer(&read->signals));
    if (read->stop_reason != REASON_NONE && live->stop_reason == REASON_NONE)
        attempt_mark_stopping(model, live, read->stop_reason, read->stop_grace_ms, read->stopped_at_ms);
    /* The job's cancellation is applied first, and may have stopped what an earlier order had stopped already. */
    if (read->stop_reason != REASON_NONE) {
        live->stop_reason = read->stop_reason;
        live->stop_grace_ms = read->stop_grace_ms;
        live->stopped_at_ms = read->stopped_at_ms;
    }
    attempt_free(model, read);
}

static void replace_attempts(struct model *model, struct task *task, struct attempt *read)
{
    struct attempt *live = task_is_live(task) ? task->attempt : NULL;
    bool is_live = read && read->outcome.reason == REASON_NONE;
    if (live && is_live && id_equal(live->id, read->id)) {
        carry_over(model, live, read);
        return;
    }
    if (live)
        attempt_vacate(model, live);
    attempt_free(model, task->attempt);
    task->attempt = read;
    if (!is_live)
        return;
    attempt_occupy(model, read, node_find(model, read->node_name));
    const struct job *job = task->job;
    if (job->cancelled_at_ms && read->stop_reason == REASON_NONE)
        attempt_mark_stopping(model, read, REASON_CANCELLED, job->settings.kill_grace_ms, job->cancelled_at_ms);
}

static struct job *find_owner(struct model *model, const char *key, uint32_t *index)
{
    struct id id;
    struct job *job = id_parse_task(key, &id, index) ? job_find_even_purged(model, id) : NULL;
    if (!job || !(job_is_service(job) ? *index < JOB_COUNT_MAX : job_has_task(job, *index)) ||
        job_skips_task(job, *index))
        return NULL;
    return job;
}

static bool apply(struct model *model, const char *key, struct bytes value)
{
    uint32_t index;
    struct job *job = find_owner(model, key, &index);
    if (!job)
        return false;
    struct task *task = task_ensure(job, index), read = {0};
    if (!decode(model, value, task, &read)) {
        attempt_free(model, read.attempt);
        return false;
    }
    task_uncount(model, task);
    replace_attempts(model, task, read.attempt);
    task->end = read.end;
    task->ended_at_ms = read.ended_at_ms;
    task->failures = read.failures;
    task->retry_at_ms = read.retry_at_ms;
    task->cancel_wanted = read.cancel_wanted;
    task->is_moving = read.is_moving;
    task->is_undecided = read.is_undecided;
    task->is_held = read.is_held;
    task->cancelled_by = read.cancelled_by;
    task_count(model, task);

    for (const struct attempt *attempt = task->attempt; attempt; attempt = attempt->previous) {
        job->run->placed_at_ms = MAX(job->run->placed_at_ms, attempt->assigned_at_ms);
        job->run->displaced |= attempt->displaced;
        suspect_take_strikes(attempt);
    }
    ANNOUNCE(model, task_changed, task);
    job_refresh(model, job);
    if (task->end != TASK_PENDING)
        pairing_follow_end(model, job, index);
    return true;
}

static void erase(struct model *model, const char *key)
{
    uint32_t index;
    struct job *job = find_owner(model, key, &index);
    struct task *task = job ? task_find(job, index) : NULL;
    if (!task)
        return;
    job->is_purged = true;
    g_hash_table_remove(job->run->tasks, GUINT_TO_POINTER(index));
    task_discard(model, task);
    retention_track(model, job, !job->is_unfinished);
}

struct task_visit {
    object_visitor *visit;
    void *context;
};

static void visit_tasks(void *context, const void *object)
{
    const struct task_visit *outer = context;
    const struct job *job = object;
    guint left = job->run ? g_hash_table_size(job->run->tasks) : 0;
    for (uint32_t position = 0; left > 0; position++) {
        const struct task *task = task_find(job, job_index_at(job, position));
        if (task) {
            outer->visit(outer->context, task);
            left--;
        }
    }
}

static void each(struct model *model, object_visitor *visit, void *context)
{
    JOB_RECORD.each(model, visit_tasks, &(struct task_visit){visit, context});
}

/* Only a history of attempts, or the tail of one's output, makes a task large. */
static bool is_small(const void *object)
{
    const struct task *task = object;
    return !task->attempt || (!task->attempt->previous && !task->attempt->outcome.output_tail);
}

/* The first release knows no later reason, and would start a task that is held. */
static enum record_version version(const void *object)
{
    if (((const struct task *)object)->is_held)
        return RECORD_VERSION_SECOND;
    for (const struct attempt *attempt = ((const struct task *)object)->attempt; attempt; attempt = attempt->previous)
        if (attempt->stop_reason > REASON_REPLACED)
            return RECORD_VERSION_SECOND;
    return RECORD_VERSION_FIRST;
}

const struct record_type TASK_RECORD = {"tasks", write_key, encode, apply, erase, each, is_small, version};
