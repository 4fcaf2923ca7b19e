#include "api/routes/nodes/orders.h"

#include <string.h>

#include "api/fields/amounts.h"
#include "api/fields/output_pattern.h"
#include "api/routes/nodes/environment.h"
#include "api/routes/nodes/report.h"
#include "base/json/write.h"
#include "base/units.h"
#include "protocol/http/print.h"
#include "protocol/http/update.h"

/* Each order repeats its job's command and environment, so many small tasks of one large job would make an answer of
 * gigabytes. Those that do not fit come with the next heartbeat. */
enum { STARTS_BYTES_MAX = 16 << 20 };

static void fill_words(GPtrArray *words, const struct command_line *command)
{
    const char *const shell[] = {"/bin/sh", "-c", command->text, NULL};
    for (const char *const *word = command->text ? shell : command->words; word && *word; word++)
        g_ptr_array_add(words, g_strdup(*word));
}

static void fill_program(struct task_spec *spec, const struct job_details *details)
{
    for (const char **word = details->args; word && *word; word++)
        g_ptr_array_add(spec->args, g_strdup(*word));
    if (job_command_is_script(details->command.text)) {
        spec->script = g_strdup(details->command.text);
        return;
    }
    fill_words(spec->command, &details->command);
    /* The first word after a shell's command is its $0. */
    if (details->command.text && spec->args->len > 0)
        g_ptr_array_add(spec->command, g_strdup(spec->command->pdata[0]));
}

/* Signals that are meant for the job's program must not end it. */
static void fill_holder(struct task_spec *spec)
{
    static const char command[] = "trap '' HUP INT QUIT ABRT USR1 USR2 ALRM TERM XCPU; PATH=$PATH:/usr/bin:/bin; "
                                  "exec sleep 2147483647";
    spec->holds_room = true;
    fill_words(spec->command, &(struct command_line){.text = command});
}

static int64_t given_or_not(int64_t limit, int64_t absent)
{
    return limit == absent ? TASK_SPEC_NOT_GIVEN : limit;
}

static void fill_limits(struct task_spec *spec, const struct job_details *details)
{
    int mask;
    struct error ignored;
    if (details->umask && units_parse_umask(details->umask, &mask, &ignored))
        spec->umask = mask;
    spec->soft_limits[TASK_LIMIT_OPEN_FILES] = given_or_not(details->limits.open_files, 0);
    spec->soft_limits[TASK_LIMIT_LOCKED_MEMORY] = given_or_not(details->limits.locked_memory_bytes, UNSET);
    spec->soft_limits[TASK_LIMIT_STACK] = given_or_not(details->limits.stack_bytes, UNSET);
    spec->soft_limits[TASK_LIMIT_CORE] = given_or_not(details->limits.core_bytes, UNSET);
}

static char *fill_path(const char *pattern, const struct attempt *attempt)
{
    return pattern ? output_pattern_fill(pattern, attempt) : NULL;
}

/* A gang's members start together each time. A rerun adds to what the tasks that it skips have written. */
static void fill_files(struct task_spec *spec, const struct attempt *attempt, const struct job_details *details,
                       const struct gang_members *gang)
{
    const struct job *job = attempt->task->job;
    spec->output = fill_path(details->output, attempt);
    spec->error_output = fill_path(details->error_output, attempt);
    spec->input_file = fill_path(details->input_file, attempt);
    bool is_shared =
        job->settings.count > 1 && !details->mpi &&
        (output_pattern_is_shared(details->output, job) || output_pattern_is_shared(details->error_output, job));
    char id[ID_TEXT_SIZE];
    spec->output_group = is_shared ? g_strdup(id_format(gang ? gang->master->id : job->id, id)) : NULL;
    spec->truncates = details->output_mode == OUTPUT_TRUNCATE && !(is_shared && job_count_skipped(job) > 0);
}

static char *print_resources(const struct model *model, const struct attempt *attempt)
{
    g_autoptr(cJSON) resources = amounts_json(&model->kinds, &attempt->request->resources, 0);
    GString *text = g_string_new(NULL);
    json_print(text, resources);
    return g_string_free(text, FALSE);
}

static struct task_spec *spec_of(const struct model *model, const struct attempt *attempt,
                                 const struct gang_members *gang)
{
    const struct job *job = attempt->task->job;
    const struct service *service = job_service(job);
    g_autoptr(job_details_t) details = attempt_details(attempt);
    char id[TASK_ID_TEXT_SIZE];
    struct task_spec *spec = task_spec_new();
    spec->attempt = g_strdup(id_format(attempt->id, id));
    spec->task = g_strdup(id_format_task(job->id, attempt->task->index, id));
    spec->job = g_strdup(id_format(job->id, id));
    spec->task_index = attempt->task->index;
    spec->attempt_number = attempt->number;
    spec->user = g_strdup(job->account->user);
    if (details->mpi && attempt->task->index > 0)
        fill_holder(spec);
    else
        fill_program(spec, details);
    if (details->mpi && !details->cwd && !details->image)
        spec->link = g_strdup(id_format(gang->master->id, id));
    if (details->mpi && !spec->holds_room)
        spec->mpi_slots = (uint32_t)environment_mpi_slots(attempt);
    spec->wants_credential = job->settings.credential || spec->mpi_slots;
    fill_limits(spec, details);
    environment_fill(spec, attempt, details, gang);
    if (details->input && attempt->task->index == job_index_at(job, 0))
        spec->input = g_strdup(JOB_INPUT_NAMES[details->input]);
    spec->cwd = g_strdup(details->cwd);
    spec->upload = g_strdup(details->upload);
    spec->image = g_strdup(details->image);
    fill_words(spec->mounts, &(struct command_line){.words = details->mounts});
    if (!spec->holds_room)
        fill_files(spec, attempt, details, gang);
    spec->resources_json = print_resources(model, attempt);
    spec->gpus = attempt->gpus;
    spec->time_limit_ms = attempt->time_limit_ms == NEVER ? 0 : MAX(attempt->time_limit_ms, 0);
    spec->kill_signal = job->settings.kill_signal;
    spec->kill_grace_ms = job->settings.kill_grace_ms;
    spec->warn_signal = details->warn.signal;
    spec->warn_before_ms = details->warn.before_ms;
    spec->warns_steps = details->warn.steps;
    if (service) {
        fill_words(spec->health_command, &details->health_check);
        spec->health_interval_ms = service->settings.health_interval_ms;
        spec->health_failures = service->settings.health_failures;
        spec->health_start_period_ms = service->settings.health_start_period_ms;
    }
    return spec;
}

/* Returns the length of the text. */
static size_t put_addresses(cJSON *answer, const struct job *job, struct gang_members *gang)
{
    cJSON *gangs = cJSON_GetObjectItemCaseSensitive(answer, "gangs");
    cJSON *addresses = json_compact(g_steal_pointer(&gang->addresses));
    char id[ID_TEXT_SIZE];
    json_put_copy(gangs ? gangs : json_put(answer, "gangs", json_object()), id_format(job->id, id), addresses);
    return strlen(addresses->valuestring);
}

/* A gang's addresses are in the answer once, however many of its members start. */
static void put_starts(cJSON *answer, const struct model *model, const GPtrArray *attempts)
{
    cJSON *start = json_put(answer, "start", json_array());
    g_autoptr(GHashTable) gangs = g_hash_table_new_full(NULL, NULL, NULL, gang_members_free);
    g_autoptr(GString) text = g_string_new(NULL);
    size_t length = 0;
    for (guint index = 0; attempts && index < attempts->len && length < STARTS_BYTES_MAX; index++) {
        const struct attempt *attempt = attempts->pdata[index];
        struct job *job = attempt->task->job;
        struct gang_members *gang = g_hash_table_lookup(gangs, job);
        if (job->settings.gang && !gang) {
            gang = gang_members_find(attempt);
            g_hash_table_insert(gangs, job, gang);
            length += put_addresses(answer, job, gang);
        }
        struct task_spec *spec = spec_of(model, attempt, gang);
        task_spec_print(spec, g_string_truncate(text, 0));
        task_spec_free(spec);
        json_append(start, cJSON_CreateRaw(text->str));
        length += text->len;
    }
}

static cJSON *stop_json(const char *id, enum end_reason reason, int64_t grace_ms)
{
    cJSON *order = json_object();
    json_put(order, "id", json_text(id));
    json_put(order, "reason", json_text(END_REASON_NAMES[reason]));
    json_put(order, "kill_grace", json_thousandths(grace_ms));
    return order;
}

static void put_updates(cJSON *answer, const GPtrArray *attempts)
{
    cJSON *orders = json_put(answer, "update", json_array());
    for (guint index = 0; index < attempts->len; index++) {
        const struct attempt *attempt = attempts->pdata[index];
        struct task_update update = attempt_update(attempt);
        char id[ID_TEXT_SIZE];
        json_append(orders, task_update_json(id_format(attempt->id, id), &update));
    }
}

cJSON *orders_json(const struct call *call, const struct orders *orders)
{
    cJSON *answer = json_object();
    put_starts(answer, call->model, orders->start);
    if (orders->update)
        put_updates(answer, orders->update);
    cJSON *stop = json_put(answer, "stop", json_array());
    for (guint index = 0; orders->stop && index < orders->stop->len; index++) {
        const struct attempt *attempt = orders->stop->pdata[index];
        char id[ID_TEXT_SIZE];
        json_append(stop, stop_json(id_format(attempt->id, id), attempt->stop_reason, attempt->stop_grace_ms));
    }
    /* Nothing is known of a stray's job, so it gets the usual grace. */
    for (guint index = 0; orders->strays && index < orders->strays->len; index++)
        json_append(stop, stop_json(orders->strays->pdata[index], REASON_LOST, job_settings_default().kill_grace_ms));
    json_put(answer, "interval", json_thousandths(report_interval_ms(call->node_timeout_ms)));
    json_put(answer, "cluster", json_text(call->cluster_id));
    return answer;
}
