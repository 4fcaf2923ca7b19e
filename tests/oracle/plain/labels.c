/* Constraints, dedicated nodes, and nodes for some users only. */
#include <string.h>

#include "oracle/plain/topology.h"

/* The histories' names have no brand but NVIDIA, and none of their constraints is in lower case. */
bool plain_names_model(const struct constraint *constraint, const char *model)
{
    const char *rest = model + (g_str_has_prefix(model, "NVIDIA-") ? strlen("NVIDIA-") : 0);
    g_autofree char *words = g_strconcat("-", rest, "-", NULL);
    for (const char **value = constraint->values; *value; value++) {
        g_autofree char *run = g_strconcat("-", *value, "-", NULL);
        if (g_str_equal(*value, model) || strstr(words, run))
            return true;
    }
    return false;
}

static bool has_any(const struct plain_node *host, const struct constraint *constraint)
{
    bool is_model = g_str_equal(constraint->label, LABEL_GPU_MODEL);
    for (const char *const *model = labels_find(host->node->labels, LABEL_GPU_MODEL); is_model && model && *model;
         model++)
        if (plain_names_model(constraint, *model))
            return true;
    for (const char **value = constraint->values; *value; value++)
        if (plain_has_value(host, constraint->label, *value))
            return true;
    return false;
}

static int64_t count_tasks_on(const struct view *view, const char *label, const char *value)
{
    int64_t tasks = 0;
    const struct plain_job *job = view->job;
    for (guint index = 0; index < job->attempts->len; index++) {
        const struct claim *claim = job->attempts->pdata[index];
        tasks += view->stance != STANCE_ALONE && plain_has_value(claim->host, label, value);
    }
    if (view->stance == STANCE_PREEMPTING && job->reserved[RESERVATION_PREEMPTION] > 0)
        PLAIN_EACH(claim, view->census->claims, view->census->claim_count)
            if (claim->owner == job && claim->kind == CLAIM_PREEMPTION && plain_has_value(claim->host, label, value))
                tasks += claim->tasks;
    return tasks;
}

static bool is_below_limit(const struct view *view, const struct plain_node *host, const struct constraint *constraint,
                           const struct plain_place *planned, size_t count)
{
    const char *const *values = labels_find(host->node->labels, constraint->label);
    for (const char *const *value = values; value && *value; value++) {
        int64_t tasks = count_tasks_on(view, constraint->label, *value);
        for (size_t index = 0; index < count; index++)
            tasks += plain_has_value(planned[index].host, constraint->label, *value);
        if (tasks >= constraint->limit)
            return false;
    }
    return values != NULL;
}

static bool holds(const struct view *view, const struct plain_node *host, const struct constraint *constraint,
                  const struct plain_place *planned, size_t count)
{
    switch (constraint->rule) {
    case CONSTRAINT_LIMIT:
        return is_below_limit(view, host, constraint, planned, count);
    case CONSTRAINT_SAME:
        return plain_joins_the_others(view, host, constraint->label, planned, count);
    case CONSTRAINT_NEAR:
        return true;
    default:
        return has_any(host, constraint) == (constraint->rule == CONSTRAINT_IN);
    }
}

bool plain_labels_admit(const struct view *view, const struct plain_node *host, const struct plain_place *planned,
                        size_t count)
{
    const struct request *request = view->job->job->request;
    const char *const *users = (const char *const *)host->node->only_users;
    if (users && !g_strv_contains(users, view->job->job->account->user))
        return false;
    bool is_welcome = !labels_find(host->node->labels, LABEL_DEDICATED);
    for (uint32_t index = 0; index < request->constraint_count; index++) {
        const struct constraint *constraint = &request->constraints[index];
        if (!holds(view, host, constraint, planned, count))
            return false;
        is_welcome |= constraint->rule == CONSTRAINT_IN && strcmp(constraint->label, LABEL_DEDICATED) == 0;
    }
    return is_welcome;
}
