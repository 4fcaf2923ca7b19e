#include "api/routes/queue_fields.h"

#include <string.h>

#include "api/routes/amounts.h"
#include "api/routes/bodies.h"
#include "base/text.h"
#include "base/units.h"
#include "service/model/job.h"

#define RATIO_LEAST (1.0 / QUEUE_RATIO_MAX)

/* Every reader here is given the whole form, or a part of its settings. */
struct queue_form {
    struct queue_settings settings;
    struct kinds_draft *kinds;
};

/* A double from 0 to `most`. */
static bool read_ratio(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    double number = value->valuedouble;
    if (!cJSON_IsNumber(value) || number < 0 || number > (double)field->most)
        return json_refuse(value, error, "a number from 0 to %.15g", (double)field->most);
    if (number > 0 && number < RATIO_LEAST)
        return json_refuse(value, error, "0, or at least %g", RATIO_LEAST);
    *(double *)place = number > 0 ? number : 0; /* never -0 */
    return true;
}

static bool read_duration_or_never(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    if (g_strcmp0(cJSON_GetStringValue(value), "never") != 0)
        return json_read_duration(field, value, place, error);
    *(int64_t *)place = NEVER;
    return true;
}

static bool read_protected(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    bool is_protected;
    if (!json_read_bool(field, value, &is_protected, error))
        return false;
    *(int64_t *)place = is_protected;
    return true;
}

/* The place is a bound_setting within the form. */
static bool read_bound(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    const struct queue_form *form = (void *)((char *)place - field->offset);
    return amounts_read(value, AMOUNTS_OF_BOUND, form->kinds, place, error);
}

static bool read_default_resources(G_GNUC_UNUSED const struct json_field *field, const cJSON *value, void *place,
                                   struct error *error)
{
    struct queue_form *form = place;
    struct bound_setting defaults = {0};
    if (!amounts_read(value, AMOUNTS_OF_TASK, form->kinds, &defaults, error))
        return false;
    form->settings.inheritable.defaults_named = defaults.named;
    form->settings.inheritable.defaults = defaults.amounts;
    return true;
}

static bool check_user(const char *name, struct error *error)
{
    return text_is_name(name, TEXT_NAME_MARKS) ||
           error_invalid(error, NULL,
                         "\"%.64s\" is no user's name: that is 1 to %d letters, digits and marks among \"%s\"", name,
                         TEXT_NAME_MAX, TEXT_NAME_MARKS);
}

static bool read_weights(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    struct user_limit *limit = place;
    if (!cJSON_IsObject(value))
        return json_refuse(value, error, "an object such as {\"ann\": 1.5}");
    limit->weights = g_new(struct user_weight, cJSON_GetArraySize(value));
    JSON_EACH(member, value) {
        double weight = 0;
        if (cJSON_IsNull(member))
            continue;
        if (!check_user(member->string, error) || !read_ratio(field, member, &weight, error))
            return json_blame(value, member, error);
        limit->weights[limit->weight_count++] = (struct user_weight){g_strdup(member->string), weight};
    }
    return true;
}

static bool read_submitters(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    g_autofree const char **names = NULL;
    if (!json_read_texts(field, value, &names, error))
        return false;
    for (size_t index = 0; names[index]; index++)
        if (strcmp(names[index], "*") != 0 && !check_user(names[index], error))
            return error_within(error, "[%zu]", index);
    *(char ***)place = g_strdupv((char **)names);
    return true;
}

#define SETTING(member) JSON_AT(struct queue_form, settings.member)
#define INHERITABLE(member) SETTING(inheritable.member)

static const struct json_field user_limit_fields[] = {
    {"min_percent", read_ratio, SETTING(user_limit.min_percent), .most = 100},
    {"factor", read_ratio, SETTING(user_limit.factor), .most = QUEUE_RATIO_MAX},
    {"weights", read_weights, SETTING(user_limit), .most = QUEUE_RATIO_MAX},
    {"max", read_bound, SETTING(user_limit.max)},
    {"max_running_jobs", json_read_integer, SETTING(user_limit.max_running_jobs), .most = INT32_MAX},
    {NULL},
};

static const struct json_field preemption_fields[] = {
    {"after", read_duration_or_never, INHERITABLE(preempt_after_ms)},
    {"share_threshold", read_ratio, INHERITABLE(share_threshold), .most = 1},
    {"hold", json_read_duration, INHERITABLE(hold_ms)},
    {"max_grace", json_read_duration, INHERITABLE(max_grace_ms)},
    {"protected", read_protected, INHERITABLE(is_protected)},
    {NULL},
};

static const struct json_field defaults_fields[] = {
    {"resources", read_default_resources},
    {"time_limit", json_read_duration, INHERITABLE(default_time_limit_ms), .least = 1, .most = UNITS_DURATION_MAX_MS},
    {NULL},
};

const struct json_field queue_fields[] = {
    {"weight", read_ratio, SETTING(weight), .most = QUEUE_RATIO_MAX},
    {"min", read_bound, SETTING(min)},
    {"max", read_bound, SETTING(max)},
    {"policy", json_read_choice, SETTING(policy), .detail = QUEUE_POLICY_NAMES},
    {"share_between", json_read_choice, SETTING(share_between), .detail = SHARE_BETWEEN_NAMES},
    {"max_running_jobs", json_read_integer, SETTING(max_running_jobs), .most = INT32_MAX},
    {"user_limit", json_read_object, .detail = user_limit_fields},
    {"preemption", json_read_object, .detail = preemption_fields},
    {"reserve_after", read_duration_or_never, INHERITABLE(reserve_after_ms)},
    {"defaults", json_read_object, .detail = defaults_fields},
    {"max_time_limit", json_read_duration, INHERITABLE(max_time_limit_ms), .least = 1, .most = UNITS_DURATION_MAX_MS},
    {"max_priority", json_read_integer, INHERITABLE(max_priority), .least = -JOB_PRIORITY_MAX,
     .most = JOB_PRIORITY_MAX},
    {"submitters", read_submitters, INHERITABLE(submitters)},
    {"closed", json_read_bool, SETTING(closed)},
    /* Read-only, and ignored, so that what GET gives can be PUT. */
    {"path"},
    {"used"},
    {"fair_share"},
    {"demand"},
    {"tasks"},
    {"jobs"},
    {"effective"},
    {NULL},
};

bool queue_fields_read(const cJSON *object, struct kinds_draft *kinds, struct queue_settings *settings,
                       struct error *error)
{
    struct queue_form form = {queue_settings_default(), kinds};
    bool valid = json_read_fields(object, queue_fields, &form, error);
    form.settings.user_limit.present = json_get(object, "user_limit") != NULL;
    *settings = form.settings;
    return valid;
}
