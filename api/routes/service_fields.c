#include "api/routes/service_fields.h"

#include "api/routes/bodies.h"
#include "base/units.h"
#include "json/write.h"

enum { HEALTH_INTERVAL_MIN_MS = 10, HEALTH_FAILURES_MAX = 1000000 };

static bool read_check(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    struct job_details *details = place;
    if (!job_fields_read_command(field, value, &details->health_text, &details->health_command, error))
        return false;
    return !job_command_is_script(details->health_text) ||
           error_invalid(error, NULL,
                         "a check cannot be a script; give a shell command, or a program and its arguments");
}

#define SERVICE(member) JSON_AT(struct job_spec, service.member)

const struct json_field health_fields[] = {
    {"command", read_check, JSON_AT(struct job_spec, details), .required = true},
    {"interval", json_read_duration, SERVICE(health_interval_ms), .least = HEALTH_INTERVAL_MIN_MS,
     .most = UNITS_DURATION_MAX_MS},
    {"failures", json_read_integer, SERVICE(health_failures), .least = 1, .most = HEALTH_FAILURES_MAX},
    {NULL},
};

const struct json_field update_fields[] = {
    {"batch", json_read_integer, SERVICE(batch), .least = 1, .most = JOB_COUNT_MAX},
    {"healthy_after", json_read_duration, SERVICE(healthy_after_ms), .most = UNITS_DURATION_MAX_MS},
    {NULL},
};

static bool read_part(const char *name, const cJSON *object, const struct json_field *fields, struct job_spec *spec,
                      struct error *error)
{
    if (!object)
        return true;
    if (spec->settings.kind != JOB_SERVICE)
        return error_invalid(error, name, "only a service has \"%s\"; add \"kind\": \"service\", or leave it out",
                             name);
    return json_read_fields(object, fields, spec, error) || error_within(error, "%s", name);
}

bool service_fields_read(struct job_form *form, struct error *error)
{
    struct job_spec *spec = &form->spec;
    spec->service = service_settings_default();
    if (spec->settings.kind == JOB_SERVICE && !spec->settings.requeue)
        return error_invalid(error, "requeue", "a service is restarted however it ends; leave this out");
    return read_part("health", form->health, health_fields, spec, error) &&
           read_part("update", form->update, update_fields, spec, error);
}

cJSON *service_health_json(const struct job *job, const struct job_details *details, bool as_words)
{
    const struct service *service = job_service(job);
    const char *text = details->health_text, *const shell[] = {"/bin/sh", "-c", text, NULL};
    if (!service || (!text && !details->health_command[0]))
        return json_null();
    cJSON *object = json_object();
    json_put(object, "command",
             text && !as_words ? json_text(text) : json_texts(text ? shell : details->health_command));
    json_put(object, "interval", json_thousandths(service->settings.health_interval_ms));
    json_put(object, "failures", json_integer(service->settings.health_failures));
    return object;
}

cJSON *service_update_json(const struct job *job)
{
    const struct service *service = job_service(job);
    if (!service)
        return json_null();
    cJSON *object = json_object();
    json_put(object, "batch", json_integer(service->settings.batch));
    json_put(object, "healthy_after", json_thousandths(service->settings.healthy_after_ms));
    return object;
}

static const char *rollout_state(const struct service *service, uint32_t outdated)
{
    if (service->rollback_cause)
        return outdated > 0 ? "rolling_back" : "rolled_back";
    return outdated > 0 || service->revision != service->stable_revision ? "rolling" : "complete";
}

cJSON *service_rollout_json(const struct job *job)
{
    const struct service *service = job_service(job);
    if (!service)
        return json_null();
    uint32_t outdated = service_count_outdated(job);
    cJSON *object = json_object();
    json_put(object, "state", json_text(rollout_state(service, outdated)));
    json_put(object, "revision", json_integer(service->revision));
    json_put(object, "outdated", json_integer(outdated));
    json_put(object, "message", json_text(service->rollback_cause));
    return object;
}
