#include "cli/slurm/rows/row.h"

#include "base/units.h"

#include <string.h>

enum { OUT_OF_MEMORY_SIGNAL = 125 };

const struct row_state_name ROW_STATES[] = {
    {"PENDING", "PD"},
    {"RUNNING", "R"},
    {"COMPLETING", "CG"},
    {"COMPLETED", "CD"},
    {"CANCELLED", "CA"},
    {"FAILED", "F"},
    {"TIMEOUT", "TO"},
    {"NODE_FAIL", "NF"},
    {"PREEMPTED", "PR"},
    {"OUT_OF_MEMORY", "OOM"},
    {"REQUEUED", "RQ"},
    {"SUSPENDED", "S"},
    {"BOOT_FAIL", "BF"},
    {"DEADLINE", "DL"},
    {"CONFIGURING", "CF"},
    {"RESIZING", "RS"},
    {"RESV_DEL_HOLD", "RD"},
    {"REQUEUE_FED", "RF"},
    {"REQUEUE_HOLD", "RH"},
    {"REVOKED", "RV"},
    {"SIGNALING", "SI"},
    {"SPECIAL_EXIT", "SE"},
    {"STAGE_OUT", "SO"},
    {"STOPPED", "ST"},
    {NULL},
};

bool row_read_states(const char *list, unsigned *states, struct error *error)
{
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    *states = 0;
    for (char **name = names; *name; name++) {
        const struct row_state_name *state = ROW_STATES;
        while (state->name && g_ascii_strcasecmp(*name, state->name) && g_ascii_strcasecmp(*name, state->code))
            state++;
        if (state->name || g_ascii_strcasecmp(*name, "all") == 0)
            *states |= state->name ? 1U << (state - ROW_STATES) : ~0U;
        else if (**name)
            return error_invalid(error, NULL, "Invalid job state specified: %s", *name);
    }
    return true;
}

static bool says(const cJSON *object, const char *key, const char *text)
{
    return g_str_equal(json_get_text(object, key, ""), text);
}

void row_job_init(struct row_job *job, const cJSON *json)
{
    const char *indices = json_get_text(json, "indices", NULL);
    struct error ignored;
    *job = (struct row_job){json, allocation_of(json), indices ? indices_parse(indices, &ignored) : NULL,
                            json_get_integer(json, "number", 0), 1};
    if (job->allocation.is_array && !says(json, "kind", "service"))
        job->numbers = json_get_integer(json, "count", 1);
}

void row_job_clear(struct row_job *job)
{
    g_free(job->indices);
}

uint32_t row_job_index(const struct row_job *job, uint32_t position)
{
    return job->indices ? indices_at(job->indices, position) : position;
}

uint32_t row_job_position(const struct row_job *job, uint32_t index)
{
    return job->indices ? indices_position(job->indices, index) : index;
}

/* Of a task, a step, an attempt, or a job none of whose tasks has run. */
static enum row_state state_of(const cJSON *subject)
{
    static const struct {
        const char *key, *text;
        enum row_state state;
    } SIGNS[] = {
        {"state", "pending", ROW_PENDING},      {"state", "assigned", ROW_RUNNING},
        {"state", "running", ROW_RUNNING},      {"state", "stopping", ROW_COMPLETING},
        {"state", "succeeded", ROW_COMPLETED},  {"state", "cancelled", ROW_CANCELLED},
        {"reason", "time_limit", ROW_TIMEOUT},  {"reason", "out_of_memory", ROW_OUT_OF_MEMORY},
        {"reason", "lost", ROW_NODE_FAIL},      {"reason", "drained", ROW_NODE_FAIL},
        {"reason", "preempted", ROW_PREEMPTED}, {"reason", "requeued", ROW_REQUEUED},
    };
    for (size_t at = 0; at < G_N_ELEMENTS(SIGNS); at++)
        if (says(subject, SIGNS[at].key, SIGNS[at].text))
            return SIGNS[at].state;
    return ROW_FAILED;
}

static void take_status(struct row *row, const cJSON *subject)
{
    row->signal = row->state == ROW_OUT_OF_MEMORY ? OUT_OF_MEMORY_SIGNAL : json_get_integer(subject, "signal", 0);
    row->exit_code = row->signal ? 0 : json_get_integer(subject, "exit_code", row->state == ROW_FAILED);
}

/* A job that was stopped has no status of its own; its script's row has that. */
static void take_end(struct row *row, const cJSON *task)
{
    row->ended_at_ms = json_get_time(task, "finished_at", 0);
    if (row->state == ROW_FAILED || row->state == ROW_OUT_OF_MEMORY)
        take_status(row, task);
}

static void add_use(struct row *row, const cJSON *subject)
{
    row->cpu_ms += json_get_thousandths(subject, "cpu_seconds", 0);
    row->peak_memory_bytes = MAX(row->peak_memory_bytes, json_get_integer(subject, "peak_memory", 0));
}

static void take_nodes(struct row *row, int64_t nodes)
{
    const struct allocation *allocation = &row->job->allocation;
    row->nodes = nodes;
    row->cpus = nodes * allocation->cpus_per_node;
    row->gpus = nodes * allocation->gpus_per_node;
    row->memory_mib = nodes * allocation->memory_per_node_mib;
}

struct row row_of_task(const struct row_job *job, uint32_t position, const cJSON *task, const char **host)
{
    const cJSON *subject = task ? task : job->json;
    struct row row = {.job = job,
                      .number = job->number + MIN(position, job->numbers - 1),
                      .index = row_job_index(job, position),
                      .step = JOB_ID_NO_STEP,
                      .state = state_of(subject),
                      .is_held = says(job->json, "wait_reason", "held") || json_get_bool(task, "held"),
                      .cancelled_by = json_get_text(subject, "cancelled_by", NULL),
                      .submitted_at_ms = json_get_time(job->json, "submitted_at", 0),
                      .hosts = host,
                      .tasks = job->allocation.tasks};
    take_nodes(&row, job->allocation.nodes);
    if (!task && row.state == ROW_FAILED)
        row.state = ROW_CANCELLED;
    row.restarts = json_get_integer(task, "attempt", -1) + (row.state == ROW_PENDING);
    row.restarts = MAX(row.restarts, 0);
    if (row.state == ROW_PENDING)
        return row;
    *host = json_get_text(task, "node", NULL);
    row.host_count = *host != NULL;
    row.started_at_ms = json_get_time(task, "assigned_at", 0);
    add_use(&row, task);
    if (row.state >= ROW_COMPLETED)
        take_end(&row, subject);
    return row;
}

/* The member whose end says how the gang's came about. */
static const cJSON *culprit_of(const cJSON *members)
{
    JSON_EACH(member, members)
        if (says(member, "state", "failed") && !says(member, "reason", "gang_broken"))
            return member;
    return json_first(members);
}

struct row row_of_gang(const struct row_job *job, const cJSON *members, GPtrArray *hosts)
{
    const char *host;
    struct row row = row_of_task(job, 0, NULL, &host);
    const cJSON *first = json_first(members);
    bool is_waiting = row.state == ROW_PENDING;
    row.restarts = MAX(json_get_integer(first, "attempt", -1) + is_waiting, 0);
    if (is_waiting || !first)
        return row;
    JSON_EACH(member, members) {
        if (json_get(member, "node"))
            g_ptr_array_add(hosts, (char *)json_get_text(member, "node", NULL));
        if (row.state == ROW_RUNNING && says(member, "state", "stopping"))
            row.state = ROW_COMPLETING;
        add_use(&row, member);
    }
    row.hosts = (const char **)hosts->pdata;
    row.host_count = hosts->len;
    row.started_at_ms = json_get_time(first, "assigned_at", 0);
    if (says(job->json, "state", "failed")) {
        const cJSON *culprit = culprit_of(members);
        row.state = MAX(state_of(culprit), ROW_CANCELLED);
        take_end(&row, culprit);
        row.ended_at_ms = json_get_time(job->json, "finished_at", row.ended_at_ms);
    }
    return row;
}

struct row row_of_attempt(const struct row *row, const cJSON *attempt, const char **host)
{
    struct row earlier = *row;
    *host = json_get_text(attempt, "node", "");
    earlier.hosts = host;
    earlier.host_count = 1;
    earlier.state = state_of(attempt);
    earlier.cancelled_by = NULL;
    earlier.restarts = json_get_integer(attempt, "number", 0);
    earlier.started_at_ms = json_get_time(attempt, "assigned_at", 0);
    earlier.exit_code = earlier.signal = earlier.cpu_ms = earlier.peak_memory_bytes = 0;
    add_use(&earlier, attempt);
    take_end(&earlier, attempt);
    return earlier;
}

/* A step begins as its job does, but for what is its own. */
static struct row part_of(const struct row *row, int64_t step, const char *name, const cJSON *subject)
{
    struct row part = *row;
    part.step = step;
    part.step_name = name;
    part.cancelled_by = NULL;
    part.exit_code = part.signal = part.cpu_ms = part.peak_memory_bytes = 0;
    add_use(&part, subject);
    return part;
}

struct row row_of_script(const struct row *row, const cJSON *task)
{
    struct row script = part_of(row, JOB_ID_BATCH_STEP, "batch", task);
    script.tasks = 1;
    script.host_count = MIN(script.host_count, 1);
    take_nodes(&script, 1);
    if (row->state == ROW_TIMEOUT || row->state == ROW_NODE_FAIL || row->state == ROW_PREEMPTED)
        script.state = ROW_CANCELLED;
    if (script.state >= ROW_COMPLETED)
        take_status(&script, task);
    return script;
}

struct row row_of_step(const struct row *row, const cJSON *step, GPtrArray *hosts)
{
    struct row part = part_of(row, json_get_integer(step, "number", 0), json_get_text(step, "name", ""), step);
    part.state = state_of(step);
    part.submitted_at_ms = json_get_time(step, "created_at", 0);
    part.started_at_ms = json_get_time(step, "started_at", 0);
    part.ended_at_ms = json_get_time(step, "finished_at", 0);
    part.tasks = json_get_integer(step, "processes", 1);
    take_nodes(&part, 0);
    JSON_EACH(member, json_get(step, "members")) {
        g_ptr_array_add(hosts, (char *)json_get_text(member, "node", ""));
        part.nodes++;
        part.cpus += json_get_integer(member, "cpu", 0);
        part.gpus += cJSON_GetArraySize(json_get(member, "gpus"));
        part.memory_mib += json_get_integer(member, "memory", 0) / UNITS_MIB;
    }
    part.hosts = (const char **)hosts->pdata;
    part.host_count = hosts->len;
    if (part.state >= ROW_COMPLETED)
        take_status(&part, step);
    return part;
}

bool row_has_script(const struct row *row)
{
    const char *maker = row->job->allocation.maker;
    return !maker || g_str_equal(maker, "sbatch");
}
