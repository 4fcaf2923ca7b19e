#include "api/routes/nodes/orders.h"

#include <string.h>

#include "api/fields/amounts.h"
#include "api/routes/nodes/environment.h"
#include "api/routes/nodes/report.h"
#include "base/json/write.h"
#include "protocol/http/print.h"

/* Each order repeats its job's command and environment, so many small tasks of one large job would make an answer of
 * gigabytes. Those that do not fit come with the next heartbeat. */
enum { STARTS_BYTES_MAX = 16 << 20 };

/* The path with %j, %a, %r and %% replaced. Free it. */
static char *expand_output(const char *pattern, const struct attempt *attempt)
{
    if (!pattern)
        return NULL;
    char id[ID_TEXT_SIZE];
    GString *path = g_string_new(NULL);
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
    return g_string_free(path, FALSE);
}

static void fill_words(GPtrArray *words, const struct command_line *command)
{
    const char *const shell[] = {"/bin/sh", "-c", command->text, NULL};
    for (const char *const *word = command->text ? shell : command->words; word && *word; word++)
        g_ptr_array_add(words, g_strdup(*word));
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
    if (job_command_is_script(details->command.text))
        spec->script = g_strdup(details->command.text);
    else
        fill_words(spec->command, &details->command);
    environment_fill(spec->environment, attempt, details, gang);
    spec->cwd = g_strdup(details->cwd);
    spec->output = expand_output(details->output, attempt);
    spec->resources_json = print_resources(model, attempt);
    spec->gpus = attempt->gpus;
    spec->time_limit_ms = attempt->time_limit_ms == NEVER ? 0 : MAX(attempt->time_limit_ms, 0);
    spec->kill_signal = job->settings.kill_signal;
    spec->kill_grace_ms = job->settings.kill_grace_ms;
    if (service) {
        fill_words(spec->health_command, &details->health_check);
        spec->health_interval_ms = service->settings.health_interval_ms;
        spec->health_failures = service->settings.health_failures;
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
