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

static bool is_dedicated_to_others(const struct request *request, const struct node *node)
{
    const char *const *owners = labels_find(node->labels, LABEL_DEDICATED);
    for (uint32_t index = 0; owners && index < request->constraint_count; index++) {
        const struct constraint *constraint = &request->constraints[index];
        if (constraint->rule == CONSTRAINT_IN && strcmp(constraint->label, LABEL_DEDICATED) == 0 &&
            has_any(owners, constraint->values))
            return false;
    }
    return owners != NULL;
}

/* It is a capability too, but a newer agent is seldom the mend. */
static bool cannot_run_images(const struct request *request, const struct node *node)
{
    return request->needs_images && !has_any(labels_find(node->labels, LABEL_CAPABILITY),
                                             (const char *[]){CAPABILITY_NAMES[CAPABILITY_IMAGES], NULL});
}

static bool lacks_a_capability(const struct request *request, const struct node *node)
{
    return request_lacks_capability(request, node->labels);
}

static bool meets(const struct constraint *constraint, const struct node *node)
{
    const char *const *values = labels_find_matches(node->labels, constraint->label);
    if (constraint->rule == CONSTRAINT_IN || constraint->rule == CONSTRAINT_NOT_IN)
        return has_any(values, constraint->values) == (constraint->rule == CONSTRAINT_IN);
    return values || constraint->rule == CONSTRAINT_NEAR;
}

static bool breaks_a_constraint(const struct request *request, const struct node *node)
{
    for (uint32_t index = 0; index < request->constraint_count - request->unoffered_count; index++)
        if (!meets(&request->constraints[index], node))
            return true;
    return false;
}

static bool has_limit_of_zero(const struct request *request, const struct node *node G_GNUC_UNUSED)
{
    for (uint32_t index = 0; index < request->constraint_count; index++)
        if (request->constraints[index].rule == CONSTRAINT_LIMIT && request->constraints[index].limit == 0)
            return true;
    return false;
}

static bool asks_for_unoffered(const struct request *request, const struct node *node G_GNUC_UNUSED)
{
    return request->unoffered_count > 0;
}

const struct node_rule NODE_RULES[REFUSAL_COUNT] = {
    [REFUSAL_UNAVAILABLE] = {"unavailable", "unavailable"},
    [REFUSAL_USER] = {"other_users",
                      "only for other users (an agent that is not root needs --run-as to take everyone's tasks)"},
    [REFUSAL_CANNOT_RUN] = {"cannot_run", "where the job's tasks keep ending with exit code 126 or 127"},
    [REFUSAL_DEDICATED] = {"dedicated", "dedicated to others", is_dedicated_to_others, .is_indexed = true},
    [REFUSAL_IMAGES] = {"no_images", "that cannot run images (an agent needs root, skopeo and umoci; see its log)",
                        cannot_run_images, .is_indexed = true},
    [REFUSAL_CAPABILITY] = {"capability", "with an agent or keeper too old for the job (upgrade them)",
                            lacks_a_capability, .is_indexed = true},
    [REFUSAL_CONSTRAINT] = {"constraint", "ruled out by a constraint", breaks_a_constraint, .is_indexed = true},
    [REFUSAL_SAME] = {"same", "away from the job's other tasks"},
    [REFUSAL_LIMIT] = {"limit", "at the job's limit", has_limit_of_zero, .is_indexed = true},
    [REFUSAL_PLANNED_DRAIN] = {"planned_drain",
                               "with a planned drain, open only to tasks whose time limits end before it"},
    [REFUSAL_UNOFFERED] = {.refuses = asks_for_unoffered, .is_indexed = true},
};

enum refusal rules_check_request(const struct request *request, const struct node *node)
{
    /* Unrolled, the calls through the table are direct, and can be inlined. */
#pragma GCC unroll 32
    for (int rule = 0; rule < REFUSAL_COUNT; rule++)
        if (NODE_RULES[rule].refuses && NODE_RULES[rule].refuses(request, node))
            return (enum refusal)rule;
    return REFUSAL_NONE;
}

enum refusal rules_check_job(const struct job *job, const struct node *node)
{
    return node_takes_user(node, job->account->user) ? rules_check_request(job->request, node) : REFUSAL_USER;
}

bool rules_are_all_indexed(void)
{
    for (int rule = 0; rule < REFUSAL_COUNT; rule++)
        if (NODE_RULES[rule].refuses && !NODE_RULES[rule].is_indexed)
            return false;
    return true;
}
