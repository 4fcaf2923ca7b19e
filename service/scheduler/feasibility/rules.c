#include "service/scheduler/feasibility/rules.h"

#include <string.h>

#include "base/text.h"

static bool has_any(const char *const *values, const char *const *wanted)
{
    for (; values && *values; values++)
        if (text_index(*values, wanted) >= 0)
            return true;
    return false;
}

static bool asks_for_dedicated(const struct request *request, const char *const *values)
{
    for (uint32_t index = 0; index < request->constraint_count; index++) {
        const struct constraint *constraint = &request->constraints[index];
        if (constraint->rule == CONSTRAINT_IN && strcmp(constraint->label, LABEL_DEDICATED) == 0 &&
            has_any(values, constraint->values))
            return true;
    }
    return false;
}

enum refusal rules_check_request(const struct request *request, const struct node *node)
{
    const char *const *dedicated = labels_find(node->labels, LABEL_DEDICATED);
    if (dedicated && !asks_for_dedicated(request, dedicated))
        return REFUSAL_DEDICATED;

    enum refusal refusal = request->unoffered_count ? REFUSAL_UNOFFERED : REFUSAL_NONE;
    for (uint32_t index = 0; index < request->constraint_count - request->unoffered_count; index++) {
        const struct constraint *constraint = &request->constraints[index];
        const char *const *values = labels_find(node->labels, constraint->label);
        if (constraint->rule == CONSTRAINT_LIMIT
                ? !values
                : has_any(values, constraint->values) != (constraint->rule == CONSTRAINT_IN))
            return REFUSAL_CONSTRAINT;
        if (constraint->rule == CONSTRAINT_LIMIT && constraint->limit == 0)
            refusal = REFUSAL_LIMIT;
    }
    return refusal;
}

enum refusal rules_check_job(const struct job *job, const struct node *node)
{
    return node_takes_user(node, job->account->user) ? rules_check_request(job->request, node) : REFUSAL_USER;
}
