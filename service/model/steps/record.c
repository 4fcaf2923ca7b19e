/* A step's record, whose key is "JOB.INDEX/NUMBER". */
#include "service/model/job/index.h"
#include "service/model/steps/step.h"

enum { TAG_NAME = 1, TAG_CHOICES, TAG_MEMBER, TAG_SIGNAL, TAG_OUTCOME, TAG_NUMBERS };
enum { MEMBER_INDEX = 1, MEMBER_PROCESSES, MEMBER_CORES, MEMBER_MEMORY, MEMBER_GPUS, MEMBER_NODE };

#define NUMBER(tag, member, limit)                                                     \
    {                                                                                  \
        NULL, tag, PROTOCOL_INTEGER, PROTOCOL_AT(struct step, member), .most = (limit) \
    }

static const struct protocol_field NUMBERS[] = {
    NUMBER(1, attempt, INT32_MAX),
    NUMBER(2, key, INT64_MAX),
    NUMBER(3, version, INT64_MAX / 2),
    NUMBER(4, state, STEP_CANCELLED),
    NUMBER(5, created_at_ms, TIME_MAX_MS),
    NUMBER(6, started_at_ms, TIME_MAX_MS),
    NUMBER(7, finished_at_ms, TIME_MAX_MS),
    NUMBER(8, request.processes, STEP_PROCESSES_MAX),
    NUMBER(9, request.least_members, GANG_COUNT_MAX),
    NUMBER(10, request.most_members, GANG_COUNT_MAX),
    NUMBER(11, request.most_per_member, STEP_PROCESSES_MAX),
    NUMBER(12, request.per_process[STEP_CORES], RESOURCE_AMOUNT_MAX),
    NUMBER(13, request.per_process[STEP_MEMORY], RESOURCE_AMOUNT_MAX),
    NUMBER(14, request.per_process[STEP_GPUS], GPU_DEVICES_MAX),
    NUMBER(15, request.per_member[STEP_CORES], RESOURCE_AMOUNT_MAX),
    NUMBER(16, request.per_member[STEP_MEMORY], RESOURCE_AMOUNT_MAX),
    NUMBER(17, request.per_member[STEP_GPUS], GPU_DEVICES_MAX),
    {NULL, 18, PROTOCOL_BOOL, PROTOCOL_AT(struct step, request.exclusive)},
    {NULL, 19, PROTOCOL_BOOL, PROTOCOL_AT(struct step, request.overlaps)},
    {0},
};

static void write_key(GString *out, const void *object)
{
    const struct step *step = object;
    char task[TASK_ID_TEXT_SIZE];
    g_string_append_printf(out, "%s/%d", id_format_task(step->owner->job->id, step->owner->index, task), step->number);
}

/* `job` is NULL if there is no such job. */
static bool read_key(struct model *model, const char *key, struct job **job, uint32_t *index, int64_t *number)
{
    g_auto(GStrv) parts = g_strsplit(key, "/", 2);
    struct id id;
    if (g_strv_length(parts) != 2 || !id_parse_task(parts[0], &id, index) ||
        !g_ascii_string_to_signed(parts[1], 10, 0, INT32_MAX - 1, number, NULL))
        return false;
    *job = job_find_even_purged(model, id);
    return true;
}

static void encode_member(GString *out, const struct step_member *member)
{
    size_t begun = codec_begin(out, TAG_MEMBER);
    codec_put_unless(out, MEMBER_INDEX, member->index, 0);
    codec_put_unless(out, MEMBER_PROCESSES, member->processes, 0);
    codec_put_unless(out, MEMBER_CORES, member->cores, 0);
    codec_put_unless(out, MEMBER_MEMORY, member->memory_mib, 0);
    codec_put_unless(out, MEMBER_GPUS, (int64_t)member->gpus, 0);
    codec_put_text(out, MEMBER_NODE, member->node);
    codec_end(out, begun);
}

static void encode(GString *out, const void *object)
{
    const struct step *step = object;
    codec_put_text(out, TAG_NAME, step->name);
    size_t begun = codec_begin(out, TAG_NUMBERS);
    for (const struct protocol_field *field = NUMBERS; field->type; field++)
        protocol_encode_field(field, step, out);
    codec_end(out, begun);
    if (step->request.choices)
        codec_put_bytes(out, TAG_CHOICES, step->request.choices->data, step->request.choices->len);
    for (guint at = 0; at < step->members->len; at++)
        encode_member(out, &g_array_index(step->members, struct step_member, at));
    if (step->signals)
        task_signals_encode(step->signals, TAG_SIGNAL, out);
    if (step_has_ended(step)) {
        begun = codec_begin(out, TAG_OUTCOME);
        task_status_encode(&step->outcome, out);
        codec_end(out, begun);
    }
}

static bool take_member(struct step *step, struct bytes value)
{
    uint32_t first = step->owner->index;
    struct step_member member = {0};
    const char *node = "";
    struct codec_reader field = codec_read(value);
    while (codec_next(&field)) {
        if (field.tag == MEMBER_INDEX)
            member.index = (uint32_t)codec_number(&field, 0, UINT32_MAX);
        else if (field.tag == MEMBER_PROCESSES)
            member.processes = (uint32_t)codec_number(&field, 0, STEP_PROCESSES_MAX);
        else if (field.tag == MEMBER_CORES)
            member.cores = codec_number(&field, 0, RESOURCE_AMOUNT_MAX);
        else if (field.tag == MEMBER_MEMORY)
            member.memory_mib = codec_number(&field, 0, (int64_t)RESOURCE_AMOUNT_MAX * (STEP_PROCESSES_MAX + 1));
        else if (field.tag == MEMBER_GPUS)
            member.gpus = (uint64_t)field.number;
        else if (field.tag == MEMBER_NODE)
            node = codec_text(&field);
    }
    if (field.damaged || member.index - first >= job_step(step->owner->job))
        return false;
    member.node = g_ref_string_new_intern(node);
    g_array_append_val(step->members, member);
    return true;
}

static bool take_outcome(struct step *step, struct bytes value)
{
    struct task_status outcome = {0};
    bool is_sound = task_status_decode(value, &outcome) && outcome.reason <= REASON_GANG_ENDED;
    step->outcome = (struct task_status){outcome.reason, outcome.exit_code, outcome.signal, .cpu_ms = outcome.cpu_ms,
                                         .peak_memory_bytes = outcome.peak_memory_bytes};
    task_status_clear(&outcome);
    return is_sound;
}

static void take_field(struct step *step, struct codec_reader *field)
{
    if (field->tag == TAG_NAME) {
        record_text(field, &step->name);
    } else if (field->tag == TAG_NUMBERS) {
        field->damaged |= !protocol_decode(NUMBERS, field->bytes, step);
    } else if (field->tag == TAG_CHOICES && !step->request.choices) {
        step->request.choices =
            g_byte_array_append(g_byte_array_new(), (const guint8 *)field->bytes.data, (guint)field->bytes.length);
    } else if (field->tag == TAG_MEMBER) {
        field->damaged |= !take_member(step, field->bytes);
    } else if (field->tag == TAG_SIGNAL) {
        step->signals = step->signals ? step->signals : g_new0(struct task_signals, 1);
        task_signals_take(step->signals, field);
    } else if (field->tag == TAG_OUTCOME) {
        field->damaged |= !take_outcome(step, field->bytes);
    }
}

static void erase(struct model *model, const char *key)
{
    struct job *job;
    uint32_t index;
    int64_t number;
    struct step *step = read_key(model, key, &job, &index, &number) && job ? step_find(job, index, number) : NULL;
    if (step)
        step_remove(step);
}

/* A leader of the first release purges a job and leaves its steps, so a step without a job is no damage. */
static bool apply(struct model *model, const char *key, struct bytes value)
{
    struct job *job;
    uint32_t index;
    int64_t number;
    if (!read_key(model, key, &job, &index, &number))
        return false;
    if (!job)
        return true;
    erase(model, key);
    struct step *step = step_add(job, index, (int32_t)number);
    struct codec_reader field = codec_read(value);
    while (codec_next(&field))
        take_field(step, &field);
    step_refresh(model, step);
    return !field.damaged && step->name && step->request.processes > 0 && step->request.most_members > 0;
}

static void each(struct model *model, object_visitor *visit, void *context)
{
    struct job_walk walk = job_walk_before(model, UINT64_MAX);
    for (const struct job *job; (job = job_walk_next(&walk));)
        for (struct step *step = step_from(job, 0, 0); step;
             step = step_from(job, step->owner->index, step->number + 1))
            visit(context, step);
}

const struct record_type STEP_RECORD = {"steps", write_key, encode, apply, erase, each};
