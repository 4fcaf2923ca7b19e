#include "api/routes/nodes/orders.h"

#include <string.h>

#include "api/fields/amounts.h"
#include "api/routes/nodes/environment.h"
#include "api/routes/nodes/report.h"
#include "base/json/write.h"
#include "base/units.h"

/* Each order repeats its job's command and environment, so many small tasks of one large job would make an answer of
 * gigabytes. Those that do not fit come with the next heartbeat. */
enum { STARTS_BYTES_MAX = 16 << 20 };

/* The path with %j, %a, %r and %% replaced. */
static cJSON *output_json(const char *pattern, const struct attempt *attempt)
{
    if (!pattern)
        return json_null();
    char id[ID_TEXT_SIZE];
    g_autoptr(GString) path = g_string_new(NULL);
    for (const char *at = pattern; *at; at++) {
        if (at[0] != '%' || at[1] == '\0' || !strchr("jar%", at[1]))
            g_string_append_c(path, *at);
        else if (*++at == 'j')
            g_string_append(path, id_format(attempt->task->job->id, id));
        else if (*at == '%')
            g_string_append_c(path, '%');
        else
            g_string_append_printf(path, "%u", *at == 'a' ? attempt->task->index : attempt->number);
    }
    return json_text(path->str);
}

static cJSON *words_json(const struct command_line *command)
{
    const char *const shell[] = {"/bin/sh", "-c", command->text, NULL};
    return json_texts(command->text ? shell : command->words);
}

static void put_command(cJSON *order, const struct command_line *command)
{
    bool is_script = job_command_is_script(command->text);
    json_put(order, "command", is_script ? json_array() : words_json(command));
    json_put(order, "script", json_text(is_script ? command->text : NULL));
}

static cJSON *health_json(const struct service *service, const struct command_line *check)
{
    if (!service || (!check->text && !check->words))
        return json_null();
    cJSON *object = json_object();
    json_put(object, "command", words_json(check));
    json_put(object, "interval", json_thousandths(service->settings.health_interval_ms));
    json_put(object, "failures", json_integer(service->settings.health_failures));
    return object;
}

static cJSON *start_json(const struct model *model, const struct attempt *attempt, const struct gang_members *gang)
{
    const struct job *job = attempt->task->job;
    g_autoptr(job_details_t) details = attempt_details(attempt);
    char id[TASK_ID_TEXT_SIZE];
    cJSON *order = json_object();
    json_put(order, "id", json_text(id_format(attempt->id, id)));
    json_put(order, "task", json_text(id_format_task(job->id, attempt->task->index, id)));
    json_put(order, "job", json_text(id_format(job->id, id)));
    json_put(order, "index", json_integer(attempt->task->index));
    json_put(order, "attempt", json_integer(attempt->number));
    json_put(order, "user", json_text(job->account->user));
    put_command(order, &details->command);
    json_put(order, "env", environment_json(attempt, details, gang));
    json_put(order, "cwd", json_text(details->cwd));
    json_put(order, "output", output_json(details->output, attempt));
    json_put(order, "resources", amounts_json(&model->kinds, &attempt->request->resources, 0));
    json_put(order, "gpus", amounts_devices_json(attempt->gpus));
    json_put(order, "time_limit", amounts_duration_json(attempt->time_limit_ms));
    json_put(order, "kill_signal", json_text(units_signal_name(job->settings.kill_signal)));
    json_put(order, "kill_grace", json_thousandths(job->settings.kill_grace_ms));
    json_put(order, "health", health_json(job_service(job), &details->health_check));
    return order;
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
        length += strlen(json_append(start, json_compact(start_json(model, attempt, gang)))->valuestring);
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

cJSON *orders_json(const struct call *call, const struct orders *orders)
{
    cJSON *answer = json_object();
    put_starts(answer, call->model, orders->start);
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
