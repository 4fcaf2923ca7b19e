#include "api/routes/jobs/admission.h"

#include <inttypes.h>
#include <string.h>

#include "base/secret.h"
#include "base/text.h"
#include "base/units.h"
#include "service/model/queue/bounds.h"
#include "service/model/user/token.h"
#include "service/model/user/upload.h"

struct admission admission_of(const struct call *call)
{
    return (struct admission){call->model, call->caller, call->user_quota_bytes, call->no_room};
}

static bool choose_user(struct job_spec *spec, const struct caller *caller, struct error *error)
{
    if (!spec->user)
        spec->user = caller->user;
    if (caller->is_admin || strcmp(spec->user, caller->user) == 0)
        return true;
    error_set(error, ERROR_FORBIDDEN, "only an admin may submit as another user; leave \"user\" out");
    return error_within(error, "user");
}

static bool may_submit(const struct queue *queue, const struct caller *caller)
{
    const char *const *submitters = (const char *const *)queue->inherited.submitters;
    return caller->is_admin || text_index("*", submitters) >= 0 || text_index(caller->user, submitters) >= 0;
}

static bool check_queue(const struct queue *queue, const char *path, const struct caller *caller, struct error *error)
{
    if (!queue)
        return error_invalid(error, NULL, "there is no queue \"%.300s\"; `berth queues` lists them", path);
    if (!queue_is_leaf(queue))
        return error_invalid(error, NULL, "queue %s only holds other queues; submit to one below it", queue->path);
    if (!may_submit(queue, caller))
        return error_set(error, ERROR_FORBIDDEN,
                         "%s is not among the submitters of queue %s; ask an admin, or choose "
                         "another queue",
                         caller->user, queue->path);
    const struct queue *closed = queue_closed_by(queue);
    return !closed || error_set_code(error, ERROR_CONFLICT, "queue_closed",
                                     "queue %s is closed to new jobs; choose another queue", closed->path);
}

bool admission_choose_queue(const struct admission *admission, struct job_spec *spec, const char *path,
                            struct error *error)
{
    const struct caller *caller = &admission->caller;
    if (!choose_user(spec, caller, error))
        return false;
    path = path ? path : caller->queue ? caller->queue : "default";
    spec->queue = queue_find(admission->model, path);
    return check_queue(spec->queue, path, caller, error) || error_within(error, "queue");
}

bool admission_check_priority(const struct queue *queue, int64_t priority, struct error *error)
{
    return priority <= queue->inherited.max_priority ||
           error_invalid(error, "priority", "queue %s allows a priority of at most %" PRId64, queue->path,
                         queue->inherited.max_priority);
}

bool admission_check_time_limit(const struct queue *queue, int64_t time_limit_ms, struct error *error)
{
    char most[UNITS_TEXT_SIZE];
    return time_limit_ms <= queue->inherited.max_time_limit_ms ||
           error_invalid(error, "time_limit", "queue %s needs a time_limit of at most %s", queue->path,
                         units_format_duration(queue->inherited.max_time_limit_ms, most));
}

static bool check_memory(const struct job_spec *spec, struct error *error)
{
    const struct inheritable *inherited = &spec->queue->inherited;
    bool reserves_memory = (inherited->defaults.named & RESOURCE_BIT(RESOURCE_MEMORY)) &&
                           inherited->defaults.amounts.amount[RESOURCE_MEMORY] > 0;
    return !reserves_memory || spec->resources.amount[RESOURCE_MEMORY] > 0 ||
           error_invalid(error, "resources.memory",
                         "queue %s allows no unlimited memory; submit with an amount, or leave it out for the default",
                         spec->queue->path);
}

/* Only a `min` that is a share of everything names a resource that nothing offers. */
static bool min_suits(const struct job_spec *spec)
{
    resource_set named = queue_min_named(spec->queue);
    bool asks_unoffered =
        spec->constraint_count > 0 && constraint_is_unoffered(&spec->constraints[spec->constraint_count - 1]);
    return queue_min_suits(named, resources_present(&spec->resources)) && (!asks_unoffered || named == RESOURCES_ALL);
}

static bool check_tier(const struct job_spec *spec, struct error *error)
{
    return spec->settings.tier != TIER_PRODUCTION || min_suits(spec) ||
           error_invalid(error, "tier",
                         "production runs within its queue's \"min\", and that of %s must first name a resource that "
                         "the job asks for, and each of its GPUs and custom resources; or submit as preemptible",
                         spec->queue->path);
}

bool admission_check_resources(const struct job_spec *spec, struct error *error)
{
    return check_memory(spec, error) && check_tier(spec, error);
}

static bool check_dedication(const struct job_spec *spec, const struct model *model, struct error *error)
{
    for (size_t index = 0; index < spec->constraint_count; index++) {
        const struct constraint *constraint = &spec->constraints[index];
        if (constraint->rule != CONSTRAINT_IN || strcmp(constraint->label, LABEL_DEDICATED) != 0)
            continue;
        for (const char **path = constraint->values; *path; path++) {
            const struct queue *owner = queue_find(model, *path);
            if (owner && queue_is_within(spec->queue, owner))
                continue;
            error_invalid(error, "in",
                          "nodes dedicated to \"%.300s\" are for that queue and those below it, not for %s", *path,
                          spec->queue->path);
            return error_within(error, "constraints[%zu]", index);
        }
    }
    return true;
}

/* It would be stored, and would reach another task. */
static bool check_variables(const char **pairs, const char *field, const struct model *model, struct error *error)
{
    for (; pairs && *pairs; pairs += 2) {
        if (strcmp(pairs[0], "BERTH_TOKEN") != 0)
            continue;
        unsigned char hash[SECRET_HASH_SIZE];
        secret_hash((struct bytes){pairs[1], strlen(pairs[1])}, hash);
        const struct token *token = token_find_by_hash(model, hash);
        if (token && token->job)
            return error_invalid(error, field,
                                 "BERTH_TOKEN is a task's own, and ends with it; give the job `credential` instead");
    }
    return true;
}

static bool check_upload(const struct job_spec *spec, const struct model *model, struct error *error)
{
    if (!spec->details.upload)
        return true;
    if (spec->details.cwd)
        return error_invalid(error, "cwd", "a job with an upload starts in a copy of that; leave \"cwd\" out");
    const struct upload *upload = upload_find(model, spec->user, spec->details.upload);
    return (upload && upload_is_whole(upload)) ||
           error_invalid(error, "upload", "%s has no whole upload of this digest, or it has expired; send it again",
                         spec->user);
}

bool admission_check(const struct admission *admission, const struct job_spec *spec, struct error *error)
{
    return admission_check_resources(spec, error) &&
           admission_check_priority(spec->queue, spec->settings.priority, error) &&
           admission_check_time_limit(spec->queue, spec->settings.time_limit_ms, error) &&
           check_dedication(spec, admission->model, error) && check_upload(spec, admission->model, error) &&
           check_variables(spec->details.env, "env", admission->model, error) &&
           check_variables(spec->details.inherited_env, "inherited_env", admission->model, error);
}

static bool check_quota(const struct admission *admission, int64_t more_bytes, struct error *error)
{
    const struct caller *caller = &admission->caller;
    if (caller->is_admin)
        return true;
    int64_t active_bytes = quota_active_bytes(admission->model, caller->user);
    if (active_bytes + more_bytes <= admission->user_quota_bytes)
        return true;
    g_autofree char *active = g_format_size_full((guint64)active_bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *more = g_format_size_full((guint64)more_bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *quota = g_format_size_full((guint64)admission->user_quota_bytes, G_FORMAT_SIZE_IEC_UNITS);
    return error_set_code(error, ERROR_CONFLICT, "user_quota",
                          "the unfinished jobs and schedules of %s take %s in the store, and %s more would pass the "
                          "quota of %s; wait for some jobs or cancel them, make one job of many that are alike, or ask "
                          "an admin to raise --user-quota",
                          caller->user, active, more, quota);
}

bool admission_check_room(const struct admission *admission, int64_t more_bytes, struct error *error)
{
    if (more_bytes <= 0)
        return true;
    if (admission->no_room)
        *error = *admission->no_room;
    return check_quota(admission, more_bytes, error) && !admission->no_room;
}

void admission_make_room(const struct admission *admission)
{
    if (!admission->caller.is_admin)
        quota_enforce(admission->model, admission->caller.user, admission->user_quota_bytes);
}
