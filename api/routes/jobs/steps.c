/* The routes of steps. */
#include "api/routes/jobs/steps.h"

#include "api/fields/amounts.h"
#include "api/handler/lookup.h"
#include "api/handler/query.h"
#include "api/request/request.h"
#include "api/routes/bodies.h"
#include "api/routes/jobs/admission.h"
#include "base/json/write.h"
#include "base/secret.h"
#include "base/units.h"
#include "service/model/job/index.h"
#include "service/model/steps/transitions.h"

#include <string.h>

#define MEMORY_BYTES_MAX ((int64_t)RESOURCE_AMOUNT_MAX << MIB_BITS)

enum { MIB_BITS = 20, NUMBER_BITS = 31 };

/* ---- A step's JSON */

static cJSON *integer_unless(int64_t number, int64_t none)
{
    return number == none ? json_null() : json_integer(number);
}

static cJSON *member_json(const struct step_member *member)
{
    cJSON *object = json_object();
    json_put(object, "index", json_integer(member->index));
    json_put(object, "node", json_text(member->node));
    json_put(object, "processes", json_integer(member->processes));
    json_put(object, "cpu", json_integer(member->cores));
    json_put(object, "memory", json_integer(MIN(member->memory_mib, RESOURCE_AMOUNT_MAX) << MIB_BITS));
    json_put(object, "gpus", amounts_devices_json(member->gpus));
    return object;
}

static cJSON *signals_json(const struct task_signals *signals)
{
    cJSON *array = json_array();
    for (unsigned at = 0; signals && at < signals->count; at++) {
        cJSON *item = json_append(array, json_object());
        json_put(item, "number", json_integer(signals->items[at].number));
        json_put(item, "signal", json_integer(signals->items[at].signal));
    }
    return array;
}

static cJSON *step_json(const struct step *step)
{
    const struct task_status *outcome = &step->outcome;
    char id[TASK_ID_TEXT_SIZE];
    cJSON *object = json_object();
    json_put(object, "task", json_text(id_format_task(step->owner->job->id, step->owner->index, id)));
    json_put(object, "index", json_integer(step->owner->index));
    json_put(object, "number", json_integer(step->number));
    json_put(object, "attempt", json_integer(step->attempt));
    json_put(object, "version", json_integer(step->version));
    json_put(object, "name", json_text(step->name));
    json_put(object, "state", json_text(STEP_STATE_NAMES[step->state]));
    json_put(object, "reason", json_text(outcome->reason ? END_REASON_NAMES[outcome->reason] : NULL));
    json_put(object, "processes", json_integer(step->request.processes));
    cJSON *members = json_put(object, "members", json_array());
    for (guint at = 0; at < step->members->len; at++)
        json_append(members, member_json(&g_array_index(step->members, struct step_member, at)));
    json_put(object, "signals", signals_json(step->signals));
    json_put(object, "created_at", json_time(step->created_at_ms));
    json_put(object, "started_at", json_time(step->started_at_ms));
    json_put(object, "finished_at", json_time(step->finished_at_ms));
    json_put(object, "exit_code", integer_unless(outcome->exit_code, NO_EXIT_CODE));
    json_put(object, "signal", integer_unless(outcome->signal, 0));
    json_put(object, "cpu_seconds", outcome->cpu_ms ? json_thousandths(outcome->cpu_ms) : json_null());
    json_put(object, "peak_memory", integer_unless(outcome->peak_memory_bytes, 0));
    return object;
}

/* ---- Finding steps */

/* The job of the first parameter, and the index of the steps that it names. */
static struct job *find_owner(struct call *call, uint32_t *index)
{
    struct job *job = lookup_task(call, index);
    if (!job && !strchr(call->parameters[0], '.') && (job = lookup_job(call)))
        *index = job_index_at(job, 0);
    if (job)
        *index = step_owner_index(job, *index);
    return job;
}

static struct step *find_step(struct call *call)
{
    uint32_t index;
    guint64 number;
    const struct job *job = find_owner(call, &index);
    struct step *step = job && g_ascii_string_to_unsigned(call->parameters[1], 10, 0, INT32_MAX, &number, NULL)
                            ? step_find(job, index, (uint32_t)number)
                            : NULL;
    if (job && !step)
        error_set(call->error, ERROR_NOT_FOUND, "there is no step \"%.300s\"; `berth steps` lists those that are kept",
                  call->parameters[1]);
    return step;
}

static struct step *find_own_step(struct call *call)
{
    struct step *step = find_step(call);
    return step && lookup_check_owner(call, step->owner->job, "change its steps") ? step : NULL;
}

/* Of the one that is named, or of "all": those that are in one of the states. */
static GPtrArray *choose_steps(struct call *call, unsigned states)
{
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    if (!g_str_equal(call->parameters[1], "all")) {
        struct step *step = find_own_step(call);
        if (step && states & 1U << step->state)
            g_ptr_array_add(steps, step);
        return step ? g_steal_pointer(&steps) : NULL;
    }
    uint32_t index;
    const struct job *job = find_owner(call, &index);
    if (!job || !lookup_check_owner(call, job, "change its steps"))
        return NULL;
    const struct task_steps *owner = task_steps_find(job, index);
    if (owner)
        LIST_EACH(struct step, step, &owner->unfinished, unfinished)
            if (states & 1U << step->state)
                g_ptr_array_add(steps, step);
    return g_steal_pointer(&steps);
}

/* ---- Reading */

/* The cursor has the index above the number. */
static bool list_steps(struct call *call)
{
    const struct job *job = lookup_job(call);
    unsigned states = ~0U;
    int64_t after = -1, task = -1;
    struct page page;
    if (!job || !query_integer(call, "task", 0, TASK_INDEX_MAX, &task) ||
        !query_choices(call, "state", STEP_STATE_NAMES, &states) || !page_read(call, &page) ||
        !page_read_number(&page, ((int64_t)TASK_INDEX_MAX << NUMBER_BITS) + INT32_MAX - 1, &after))
        return false;
    int64_t index = task < 0 ? -1 : (int64_t)step_owner_index(job, (uint32_t)task);
    for (int64_t next = MAX(after + 1, MAX(index, 0) << NUMBER_BITS);; next++) {
        const struct step *step = step_from(job, (uint32_t)(next >> NUMBER_BITS), (uint32_t)(next & INT32_MAX));
        if (!step || (index >= 0 && step->owner->index != index))
            break;
        next = (int64_t)step->owner->index << NUMBER_BITS | step->number;
        bool is_wanted = states & 1U << step->state;
        if (is_wanted ? page_is_full(&page) : !page_pass_over(&page, 4, (uint64_t)next))
            break;
        if (is_wanted)
            page_add_numbered(&page, step_json(step), (uint64_t)next);
    }
    return page_finish(&page);
}

size_t steps_print_page(GString *out, const struct job *job)
{
    enum { WORK_PER_STEP = 100, WORK_PER_MEMBER = 30, WORK_MAX = 100000 };
    const struct step *step = step_from(job, 0, 0);
    if (!step) {
        json_print_null(out);
        return 0;
    }
    size_t work = 0;
    char cursor[UNITS_TEXT_SIZE];
    json_print_open(out, '{');
    json_print_open(json_key(out, "items"), '[');
    for (; step && work < WORK_MAX; step = step_from(job, step->owner->index, (uint32_t)step->number + 1)) {
        json_print_and_free(json_item(out), step_json(step));
        units_format_integer((int64_t)step->owner->index << NUMBER_BITS | step->number, cursor);
        work += WORK_PER_STEP + WORK_PER_MEMBER * (size_t)step->members->len;
    }
    json_print_close(out, ']');
    json_print_text(json_key(out, "next"), step ? cursor : NULL);
    json_print_close(out, '}');
    return work;
}

/* What a request for a step waits to see change. */
struct watch {
    uint32_t index, number;
    int64_t version;
};

static bool get_step(struct call *call)
{
    int64_t wait_ms = 0, version = -1;
    const struct step *step = find_step(call);
    if (!step || !query_duration(call, "wait", &wait_ms) || !query_integer(call, "version", 0, INT64_MAX, &version))
        return false;
    *(struct watch *)api_request_of(call)->state = (struct watch){step->owner->index, step->number, step->version};
    bool has_news = version < 0 ? step_has_ended(step) : version != step->version;
    if (has_news || !call_wait(call, step->owner->job->id, wait_ms))
        call->answer = step_json(step);
    return true;
}

static bool has_changed(struct api_request *request)
{
    const struct watch *watch = request->state;
    const struct job *job = job_find(request->call.model, request->call.wait_job);
    const struct step *step = job ? step_find(job, watch->index, watch->number) : NULL;
    return !step || step->version != watch->version;
}

static void serve_step(struct api_request *request);

static void send_or_wait(struct api_request *request)
{
    const struct call *call = &request->call;
    if (call->wait_ms > 0)
        api_request_wait(request, long_poll_key_of_job(call->wait_job), call->wait_ms, has_changed, serve_step);
    else
        api_request_send(request);
}

static void serve_step(struct api_request *request)
{
    request->state = request->state ? request->state : g_new(struct watch, 1);
    request->free_state = g_free;
    api_request_read(request, get_step, send_or_wait);
}

/* ---- Making one */

struct step_body {
    struct step_spec spec;
    const cJSON *on, *not_on;
};

#define REQUEST(member) JSON_AT(struct step_body, spec.request.member)

const struct json_field step_fields[] = {
    {"name", json_read_text, JSON_AT(struct step_body, spec.name), .most = STEP_NAME_MAX, .required = true},
    {"processes", json_read_integer, REQUEST(processes), .least = 1, .most = STEP_PROCESSES_MAX},
    {"least_members", json_read_integer, REQUEST(least_members), .least = 1, .most = GANG_COUNT_MAX},
    {"most_members", json_read_integer, REQUEST(most_members), .least = 1, .most = GANG_COUNT_MAX},
    {"most_per_member", json_read_integer, REQUEST(most_per_member), .least = 1, .most = STEP_PROCESSES_MAX},
    {"on", json_read_array, JSON_AT(struct step_body, on), .most = GANG_COUNT_MAX},
    {"not_on", json_read_array, JSON_AT(struct step_body, not_on), .most = GANG_COUNT_MAX},
    {"cpu", json_read_integer, REQUEST(per_process[STEP_CORES]), .most = RESOURCE_AMOUNT_MAX},
    {"memory", json_read_integer, REQUEST(per_process[STEP_MEMORY]), .most = MEMORY_BYTES_MAX},
    {"gpu", json_read_integer, REQUEST(per_process[STEP_GPUS]), .most = GPU_DEVICES_MAX},
    {"member_cpu", json_read_integer, REQUEST(per_member[STEP_CORES]), .most = RESOURCE_AMOUNT_MAX},
    {"member_memory", json_read_integer, REQUEST(per_member[STEP_MEMORY]), .most = MEMORY_BYTES_MAX},
    {"member_gpu", json_read_integer, REQUEST(per_member[STEP_GPUS]), .most = GPU_DEVICES_MAX},
    {"exclusive", json_read_bool, REQUEST(exclusive)},
    {"overlap", json_read_bool, REQUEST(overlaps)},
    {NULL},
};

static bool read_choices(const cJSON *indices, enum step_choice choice, uint32_t first, GByteArray *choices,
                         struct error *error)
{
    JSON_EACH(item, indices) {
        uint32_t index;
        const struct json_field member = {.size = sizeof index, .most = TASK_INDEX_MAX};
        if (!json_read_integer(&member, item, &index, error) || index - first >= choices->len)
            return error_invalid(error, indices->string, "expected indices of members, from %u to %u", first,
                                 first + choices->len - 1);
        if (choices->data[index - first] == STEP_MUST_USE && choice != STEP_MUST_USE)
            return error_invalid(error, indices->string, "member %u is in `on` too", index);
        choices->data[index - first] = (uint8_t)choice;
    }
    return true;
}

/* Unless it is told otherwise, a step spreads over as many members as it may use, with a process in each. */
static void complete(struct step_request *request, const GByteArray *choices)
{
    int32_t usable = 0;
    for (guint at = 0; at < choices->len; at++)
        usable += choices->data[at] != STEP_MUST_AVOID;
    usable = CLAMP(usable, 1, request->most_members);
    request->processes = request->processes ? request->processes : usable;
    request->least_members = request->least_members ? request->least_members : MIN(usable, request->processes);
    int64_t *const memories[] = {&request->per_process[STEP_MEMORY], &request->per_member[STEP_MEMORY]};
    for (size_t at = 0; at < G_N_ELEMENTS(memories); at++)
        *memories[at] = (*memories[at] + (1 << MIB_BITS) - 1) >> MIB_BITS;
}

static int64_t key_of(const char *text)
{
    unsigned char hash[SECRET_HASH_SIZE] = {0};
    int64_t key;
    if (text)
        secret_hash((struct bytes){text, strlen(text)}, hash);
    memcpy(&key, hash, sizeof key);
    return key & INT64_MAX;
}

static bool create_step(struct call *call)
{
    uint32_t index;
    struct job *job = find_owner(call, &index);
    struct step_body body = {
        .spec = {.key = key_of(call->idempotency_key),
                 .request = {.most_members = GANG_COUNT_MAX, .most_per_member = STEP_PROCESSES_MAX}}};
    if (!job || !lookup_check_owner(call, job, "start steps in it") ||
        !json_read_fields(call->body, step_fields, &body, call->error))
        return false;
    g_autoptr(GByteArray) choices = g_byte_array_new_take(g_malloc0(job_step(job)), job_step(job));
    if (!read_choices(body.on, STEP_MUST_USE, index, choices, call->error) ||
        !read_choices(body.not_on, STEP_MUST_AVOID, index, choices, call->error))
        return false;
    complete(&body.spec.request, choices);
    body.spec.request.choices = body.on || body.not_on ? choices : NULL;

    struct admission admission = admission_of(call);
    struct error no_room;
    uint32_t members = MIN(job_step(job), (uint32_t)body.spec.request.processes);
    body.spec.no_room =
        admission_check_room(&admission, step_bytes(body.spec.name, members), &no_room) ? NULL : &no_room;
    const struct step *step = step_create(call->model, job, index, &body.spec, call->error);
    if (!step)
        return false;
    admission_make_room(&admission);
    call->status = 201;
    call->answer = step_json(step);
    return true;
}

/* ---- Changing them */

static bool renew_step(struct call *call)
{
    struct step *step = find_own_step(call);
    if (!step || !query_refuse_body(call))
        return false;
    step_renew(call->model, step);
    call->answer = step_json(step);
    return true;
}

const struct json_field step_end_fields[] = {
    {"reason", json_read_choice, JSON_AT(struct task_status, reason), .detail = END_REASON_NAMES},
    {"exit_code", json_read_integer, JSON_AT(struct task_status, exit_code), .most = UINT8_MAX},
    {"signal", json_read_integer, JSON_AT(struct task_status, signal), .least = 1, .most = UINT8_MAX},
    {"cpu_seconds", json_read_thousandths, JSON_AT(struct task_status, cpu_ms), .most = INT64_C(1) << 49},
    {"peak_memory", json_read_integer, JSON_AT(struct task_status, peak_memory_bytes), .most = MEMORY_BYTES_MAX},
    {NULL},
};

static bool end_step(struct call *call)
{
    struct step *step = find_own_step(call);
    struct task_status outcome = {.exit_code = NO_EXIT_CODE};
    if (!step || !json_read_fields(call->body, step_end_fields, &outcome, call->error))
        return false;
    outcome.reason = outcome.reason ? outcome.reason : REASON_EXITED;
    int given = (outcome.exit_code != NO_EXIT_CODE) + (outcome.signal != 0);
    if (given > 1 || (given == 0 && outcome.reason == REASON_EXITED))
        return error_invalid(call->error, "exit_code", "give either this or a signal");
    step_finish(call->model, step, &outcome);
    call->answer = step_json(step);
    return true;
}

static bool answer_with(struct call *call, const GPtrArray *steps)
{
    call->answer = json_object();
    cJSON *items = json_put(call->answer, "items", json_array());
    for (guint at = 0; at < steps->len; at++)
        json_append(items, json_compact(step_json(steps->pdata[at])));
    json_put(call->answer, "next", json_null());
    return true;
}

static bool signal_steps(struct call *call)
{
    int signal;
    g_autoptr(GPtrArray) steps = choose_steps(call, 1U << STEP_RUNNING);
    if (!steps || !json_read_fields(call->body, signal_fields, &signal, call->error))
        return false;
    for (guint at = 0; at < steps->len; at++)
        step_signal(call->model, steps->pdata[at], signal);
    return answer_with(call, steps);
}

static bool cancel_steps(struct call *call)
{
    g_autoptr(GPtrArray) steps = choose_steps(call, 1U << STEP_PENDING | 1U << STEP_RUNNING);
    if (!steps || !query_refuse_body(call))
        return false;
    steps_cancel(call->model, steps);
    return answer_with(call, steps);
}

const struct route step_routes[] = {
    {"GET", "/v1/jobs/{id}/steps", ROUTE_READERS, list_steps, "task state limit after", .admits_tasks = true},
    {"POST", "/v1/tasks/{id}/steps", ROUTE_USERS, create_step, .admits_tasks = true},
    {"GET", "/v1/tasks/{id}/steps/{number}", ROUTE_READERS, get_step, "wait version", serve_step, .admits_tasks = true},
    {"DELETE", "/v1/tasks/{id}/steps/{number}", ROUTE_USERS, cancel_steps, .admits_tasks = true},
    {"POST", "/v1/tasks/{id}/steps/{number}/signal", ROUTE_USERS, signal_steps, .admits_tasks = true},
    {"POST", "/v1/tasks/{id}/steps/{number}/renew", ROUTE_USERS, renew_step, .admits_tasks = true},
    {"POST", "/v1/tasks/{id}/steps/{number}/end", ROUTE_USERS, end_step, .admits_tasks = true},
    {NULL},
};
