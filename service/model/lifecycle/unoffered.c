#include "service/model/lifecycle/unoffered.h"

#include "service/model/core/changes.h"
#include "service/model/core/kinds.h"
#include "service/model/job/index.h"
#include "service/model/job/job.h"
#include "service/model/job/refresh.h"
#include "service/model/job/request.h"
#include "service/model/job/retention.h"
#include "service/model/job/service.h"
#include "service/model/queue/past_use.h"
#include "service/model/task/reservation.h"

/* A percentage of every resource names none in particular. */
static resource_set named_by(const struct bound_setting *bound)
{
    return bound->percent == RESOURCES_ALL ? 0 : bound->named;
}

/* Those of the kinds that a node offers or a queue names. */
static resource_set offered_kinds(const struct model *model, resource_set asked)
{
    resource_set found = resources_present(&model->capacity);
    for (GTreeNode *entry = g_tree_node_first(model->queues); entry && asked & ~found;
         entry = g_tree_node_next(entry)) {
        const struct queue_settings *settings = &((const struct queue *)g_tree_node_value(entry))->settings;
        found |= named_by(&settings->min) | named_by(&settings->max) | named_by(&settings->user_limit.max) |
                 settings->inheritable.defaults.named;
    }
    /* Some nodes, such as lost ones, are not in the capacity. */
    for (GTreeNode *entry = g_tree_node_first(model->nodes); entry && asked & ~found; entry = g_tree_node_next(entry))
        found |= resources_present(&((const struct node *)g_tree_node_value(entry))->capacity);
    return found & asked;
}

/* `abandoned` has the kinds that no node offers and no queue names. */
static bool is_out_of_step(const struct model *model, const struct request *request, resource_set abandoned)
{
    for (uint32_t index = 0; index < request->unoffered_count; index++) {
        int kind = kinds_find(&model->kinds, request_unoffered(request, index)->label);
        if (kind >= 0 && !(abandoned & RESOURCE_BIT(kind)))
            return true;
    }
    return request->asked & abandoned;
}

static struct request *rewrite(struct model *model, const struct request *request, resource_set abandoned)
{
    static const char *no_values[] = {NULL};
    struct resources resources = request->resources;
    g_autofree struct constraint *constraints =
        g_new(struct constraint, request->constraint_count + RESOURCE_KINDS_MAX);
    size_t count = 0;
    for (uint32_t index = 0; index < request->constraint_count; index++) {
        const struct constraint *constraint = &request->constraints[index];
        int kind = constraint_is_unoffered(constraint) ? kinds_find(&model->kinds, constraint->label) : -1;
        if (kind >= 0)
            resources.amount[kind] = MIN(constraint->limit, RESOURCE_AMOUNT_MAX);
        else
            constraints[count++] = *constraint;
    }
    BITS_EACH(kind, resources_present(&resources) & abandoned) {
        constraints[count++] =
            (struct constraint){model->kinds.name[kind], CONSTRAINT_IN, no_values, resources.amount[kind]};
        resources.amount[kind] = 0;
    }
    return request_intern(model, &resources, constraints, count);
}

static bool has_live_attempt_with(const struct job *job, const struct request *request)
{
    if (job->run)
        LIST_EACH(struct attempt, attempt, &job->run->attempts, of_job)
            if (attempt->request == request)
                return true;
    return false;
}

struct request_review {
    resource_set abandoned;
    resource_set held; /* by live attempts, whose requests cannot change */
};

/* The request for the job to have instead, or NULL. */
static struct request *replacement(struct model *model, struct request_review *review, struct job *job,
                                   const struct request *request)
{
    if (!is_out_of_step(model, request, review->abandoned))
        return NULL;
    if (has_live_attempt_with(job, request)) {
        review->held |= request->asked;
        return NULL;
    }
    changes_note(model, RECORD_JOB, job, &job->stored);
    return rewrite(model, request, review->abandoned);
}

static void bring_in_step(struct model *model, struct request_review *review, struct job *job)
{
    const struct service *service = job_service(job);
    for (guint index = 0; service && index < service->earlier->len; index++) {
        struct revision *revision = &g_array_index(service->earlier, struct revision, index);
        struct request *request = replacement(model, review, job, revision->request);
        if (request) {
            request_release(model, revision->request);
            revision->request = request;
            retention_count_bytes(job);
        }
    }
    struct request *request = replacement(model, review, job, job->request);
    if (request) {
        reservation_release_all(model, job);
        job_set_request(model, job, request);
        request_release(model, request);
        job_refresh(model, job);
    }
}

/* There are far fewer requests than jobs. */
static bool any_is_out_of_step(const struct model *model, resource_set abandoned)
{
    GHashTableIter iterator;
    gpointer request;
    for (g_hash_table_iter_init(&iterator, model->requests); g_hash_table_iter_next(&iterator, NULL, &request);)
        if (is_out_of_step(model, request, abandoned))
            return true;
    return false;
}

/* Returns whether it got to the oldest job. */
static bool walk_on(struct model *model, struct request_review *review, size_t most_changes)
{
    struct job_walk walk = job_walk_before(model, model->unoffered_walk_before);
    for (struct job *job; (job = job_walk_next(&walk));) {
        bring_in_step(model, review, job);
        if (changes_count(model) >= most_changes) {
            model->unoffered_walk_before = job->id.counter;
            return false;
        }
    }
    return true;
}

static void free_kinds(struct model *model, resource_set kinds)
{
    BITS_EACH(kind, kinds)
        model->kinds.name[kind][0] = '\0';
    past_use_forget_kinds(model, kinds);
    if (kinds)
        changes_note(model, RECORD_KINDS, &model->kinds, &model->stored_kinds);
}

void unoffered_advance(struct model *model, size_t most_changes)
{
    if (model->unoffered_walk_before == 0 || changes_count(model) >= most_changes)
        return;
    bool is_whole = model->unoffered_walk_before == UINT64_MAX;
    struct request_review review = {.abandoned = kinds_custom(model) & ~offered_kinds(model, kinds_custom(model))};
    if (any_is_out_of_step(model, review.abandoned) && !walk_on(model, &review, most_changes))
        return;
    model->unoffered_walk_before = is_whole ? 0 : UINT64_MAX;
    if (is_whole)
        free_kinds(model, review.abandoned & ~review.held);
}
