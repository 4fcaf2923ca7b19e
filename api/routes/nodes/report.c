#include "api/routes/nodes/report.h"

#include <string.h>

#include "api/fields/amounts.h"
#include "api/fields/constraints.h"
#include "api/routes/bodies.h"
#include "base/json/write.h"
#include "base/secret.h"
#include "base/text.h"
#include "protocol/capability.h"
#include "protocol/http/read.h"
#include "protocol/image_reference.h"

enum { INTERVAL_MAX_MS = 10000, LABELS_MAX = 1024, LABEL_VALUES_MAX = 1024 };
enum { ONLY_USERS_MAX = 64, CAPABILITIES_MAX = 1024, IMAGES_MAX = 64, GPU_PROBLEMS_MAX = 128 };

int64_t report_interval_ms(int64_t node_timeout_ms)
{
    return MIN(node_timeout_ms / 3, INTERVAL_MAX_MS);
}

static bool read_resources(G_GNUC_UNUSED const struct json_field *field, const cJSON *value, void *place,
                           struct error *error)
{
    struct node_report *report = place;
    struct bound_setting capacity = {0};
    if (!amounts_read(value, AMOUNTS_OF_NODE, report->kinds, &capacity, error))
        return false;
    report->resources = capacity.amounts;
    report->beat.resources = &report->resources;
    return true;
}

static bool read_label(const cJSON *member, struct label *label, struct error *error)
{
    static const struct json_field bounds = {.most = LABEL_VALUES_MAX};
    *label = (struct label){.name = member->string, .is_list = cJSON_IsArray(member)};
    if (!constraints_check_label(label->name, error))
        return false;
    if (label->is_list)
        return json_read_texts(&bounds, member, &label->values, error);
    if (!cJSON_IsString(member))
        return json_refuse(member, error, "a string or an array of strings");
    label->values = g_new0(const char *, 2);
    label->values[0] = member->valuestring;
    return true;
}

static bool read_labels(G_GNUC_UNUSED const struct json_field *field, const cJSON *value, void *place,
                        struct error *error)
{
    struct heartbeat *beat = place;
    if (!cJSON_IsObject(value) || cJSON_GetArraySize(value) > LABELS_MAX)
        return json_refuse(value, error, "an object of at most %d labels", LABELS_MAX);
    struct label *labels = g_new(struct label, cJSON_GetArraySize(value));
    beat->labels = labels;
    beat->has_labels = true;
    JSON_EACH(member, value)
        if (!read_label(member, &labels[beat->label_count++], error))
            return json_blame(value, member, error);
    return true;
}

/* Those of a later release are left out. What stays is in the order of the enum, each name once. */
static bool read_capabilities(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    struct node_report *report = place;
    g_autofree const char **names = NULL;
    if (!json_read_texts(field, value, &names, error))
        return false;
    capability_set known = 0;
    for (const char **name = names; *name; name++)
        known |= capability_find(*name);
    report->beat.capabilities = capability_names(known, report->capabilities);
    return true;
}

static bool read_images(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    if (!json_read_texts(field, value, place, error))
        return false;
    struct image_reference reference;
    JSON_EACH(item, value)
        if (!image_reference_parse(item->valuestring, &reference, error))
            return json_blame(value, item, error);
    return true;
}

/* An object that gives attempts' ids a text each. */
static bool read_pairs(const cJSON *value, void *place, bool (*is_valid)(const char *text), const char *form,
                       struct error *error)
{
    if (!cJSON_IsObject(value))
        return json_refuse(value, error, "an object whose keys are attempts' ids");
    const char **pair = *(const char ***)place = g_new0(const char *, 2 * cJSON_GetArraySize(value) + 1);
    JSON_EACH(member, value) {
        if (!cJSON_IsString(member) || !is_valid(member->valuestring)) {
            json_refuse(member, error, "%s", form);
            return json_blame(value, member, error);
        }
        *pair++ = member->string;
        *pair++ = member->valuestring;
    }
    return true;
}

static bool read_digests(G_GNUC_UNUSED const struct json_field *field, const cJSON *value, void *place,
                         struct error *error)
{
    return read_pairs(value, place, image_is_digest, "sha256: and 64 hexadecimal digits", error);
}

static bool is_hash(const char *text)
{
    size_t length = strspn(text, "0123456789abcdef");
    return length == (size_t)2 * SECRET_HASH_SIZE && !text[length];
}

static bool read_credentials(G_GNUC_UNUSED const struct json_field *field, const cJSON *value, void *place,
                             struct error *error)
{
    return read_pairs(value, place, is_hash, "64 hexadecimal digits", error);
}

/* An attempt's id, and the fields of its status. */
const struct json_field *finish_fields(void)
{
    static struct json_field *table;
    if (g_once_init_enter(&table)) {
        GArray *rows = g_array_new(TRUE, FALSE, sizeof(struct json_field));
        struct json_field row = {"id", json_read_text, JSON_AT(struct finish_report, id), .required = true};
        g_array_append_val(rows, row);
        for (const struct protocol_field *field = TASK_STATUS_FIELDS; field->type; field++) {
            row = task_status_json_field(field, offsetof(struct finish_report, outcome));
            if (row.name)
                g_array_append_val(rows, row);
        }
        g_once_init_leave(&table, (void *)g_array_free(rows, FALSE));
    }
    return table;
}

static bool read_finished(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    struct heartbeat *beat = place;
    if (!json_read_array(field, value, &value, error))
        return false;
    struct finish_report *finished = g_new(struct finish_report, cJSON_GetArraySize(value));
    beat->finished = finished;
    JSON_EACH(item, value) {
        struct finish_report *finish = &finished[beat->finished_count++];
        *finish = (struct finish_report){.outcome.exit_code = NO_EXIT_CODE};
        if (!json_read_known_fields(item, finish_fields(), finish, error))
            return json_blame(value, item, error);
    }
    return true;
}

static bool read_updated(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    static const struct json_field fields[] = {
        {"id", json_read_text, JSON_AT(struct update_receipt, id), .required = true},
        {"time_limit", json_read_duration, JSON_AT(struct update_receipt, time_limit_ms)},
        {"last_signal", json_read_integer, JSON_AT(struct update_receipt, last_signal), .most = JSON_INTEGER_MAX},
        {NULL},
    };
    struct heartbeat *beat = place;
    if (!json_read_array(field, value, &value, error))
        return false;
    struct update_receipt *updated = g_new(struct update_receipt, cJSON_GetArraySize(value));
    beat->updated = updated;
    JSON_EACH(item, value) {
        struct update_receipt *receipt = &updated[beat->updated_count++];
        *receipt = (struct update_receipt){.time_limit_ms = NEVER};
        if (!json_read_known_fields(item, fields, receipt, error))
            return json_blame(value, item, error);
    }
    return true;
}

#define BEAT(member) JSON_AT(struct node_report, beat.member)

const struct json_field report_fields[] = {
    {"running", json_read_texts, BEAT(running)},
    {"stopping", json_read_texts, BEAT(stopping)},
    {"finished", read_finished, JSON_AT(struct node_report, beat)},
    {"updated", read_updated, JSON_AT(struct node_report, beat)},
    {"seq", json_read_integer, BEAT(sequence), .most = JSON_INTEGER_MAX},
    {"session", json_read_text, BEAT(session), .least = 1, .most = TEXT_NAME_MAX},
    {"cluster", json_read_text, JSON_AT(struct node_report, cluster)},
    {"wait", json_read_duration, JSON_AT(struct node_report, wait_ms)},
    {"resources", read_resources},
    {"labels", read_labels, JSON_AT(struct node_report, beat)},
    {"only_users", json_read_texts, BEAT(only_users), .most = ONLY_USERS_MAX},
    {"gpu_models", json_read_texts, BEAT(gpus.models), .most = GPU_DEVICES_MAX},
    {"unusable_gpus", amounts_read_devices, BEAT(gpus.unusable)},
    {"gpu_problems", json_read_texts, BEAT(gpus.problems), .most = GPU_PROBLEMS_MAX},
    {"capabilities", read_capabilities, .most = CAPABILITIES_MAX},
    {"address", json_read_name, BEAT(address), .detail = TEXT_NAME_MARKS ":[]%"},
    {"version", json_read_text, BEAT(version), .most = TEXT_NAME_MAX},
    {"images", read_images, BEAT(images), .most = IMAGES_MAX},
    {"pulling", json_read_texts, BEAT(pulling)},
    {"digests", read_digests, BEAT(digests)},
    {"credentials", read_credentials, BEAT(credentials)},
    {NULL},
};

bool report_read(struct call *call, struct node_report *report)
{
    *report = (struct node_report){.beat = {.name = call->parameters[0], .sequence = -1}};
    /* The draft is large, and most heartbeats do without it. */
    if (json_get(call->body, "resources")) {
        report->kinds = g_new(struct kinds_draft, 1);
        *report->kinds = kinds_draft(call->model);
    }
    if (!text_is_name(report->beat.name, TEXT_NAME_MARKS))
        return error_invalid(call->error, "name", "a node's name is 1 to %d letters, digits and marks among \"%s\"",
                             TEXT_NAME_MAX, TEXT_NAME_MARKS);
    if (!json_read_known_fields(call->body, report_fields, report, call->error))
        return false;
    if (report->cluster && strcmp(report->cluster, call->cluster_id) != 0)
        return error_set_code(
            call->error, ERROR_CONFLICT, "wrong_cluster",
            "the node belongs to cluster %.64s, and this is %s; check the agent's --server, or give it "
            "a new --data-dir to join this one",
            report->cluster, call->cluster_id);
    report->wait_ms = MIN(report->wait_ms, report_interval_ms(call->node_timeout_ms));
    return true;
}

void report_release(struct node_report *report)
{
    struct heartbeat *beat = &report->beat;
    for (size_t index = 0; index < beat->label_count; index++)
        g_free(beat->labels[index].values);
    for (size_t index = 0; index < beat->finished_count; index++)
        task_status_clear((struct task_status *)&beat->finished[index].outcome);
    g_free((struct label *)beat->labels);
    g_free((struct finish_report *)beat->finished);
    g_free((struct update_receipt *)beat->updated);
    g_free(beat->only_users);
    g_free(beat->gpus.models);
    g_free(beat->gpus.problems);
    g_free(beat->running);
    g_free(beat->stopping);
    g_free(beat->images);
    g_free(beat->pulling);
    g_free(beat->digests);
    g_free(beat->credentials);
    g_free(report->kinds);
}

struct node *report_apply(struct call *call, const struct node_report *report)
{
    if (!heartbeat_check(call->model, &report->beat, call->error)) {
        if (strcmp(call->error->code, "stale_heartbeat") == 0) {
            call->answer = json_object();
            json_put(call->answer, "seq", json_integer(node_find(call->model, report->beat.name)->sequence));
        }
        return NULL;
    }
    if (report->beat.resources)
        kinds_adopt(call->model, report->kinds);
    return heartbeat_apply(call->model, &report->beat, call->node_timeout_ms);
}
