#include "oracle/plain/images.h"

#include <string.h>

#include "service/model/job/details.h"

/* The histories spell every image in full. */
static bool has_image(const struct plain_node *host, const char *image)
{
    return host->node->images && g_strv_contains((const char *const *)host->node->images, image);
}

static bool has_labels_of(const struct node *one, const struct node *other)
{
    PLAIN_EACH(label, other->labels->items, other->labels->count) {
        const char *const *values = labels_find(one->labels, label->name);
        if (strcmp(label->name, "host") != 0 && !(values && g_strv_equal(values, label->values)))
            return false;
    }
    return true;
}

/* A node's score also depends on which other requests it would take. */
static bool is_any_host_named(const struct model *model)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, model->requests);
    for (void *pointer; g_hash_table_iter_next(&each, NULL, &pointer);) {
        const struct request *request = pointer;
        PLAIN_EACH(constraint, request->constraints, request->constraint_count)
            if (strcmp(constraint->label, "host") == 0 && constraint->values[0])
                return true;
    }
    return false;
}

static bool have_like_gpus(const struct node *one, const struct node *other)
{
    if ((one->disabled_gpus | one->unusable_gpus) != (other->disabled_gpus | other->unusable_gpus))
        return false;
    if (!one->gpu_models || !other->gpu_models)
        return one->gpu_models == other->gpu_models;
    return g_strv_equal((const char *const *)one->gpu_models, (const char *const *)other->gpu_models);
}

/* Neither may be reserved. */
static bool are_twins(const struct plain_node *one, const struct plain_node *other)
{
    if (one->claim_count != other->claim_count || !have_like_gpus(one->node, other->node) ||
        memcmp(&one->node->capacity, &other->node->capacity, sizeof one->node->capacity) != 0 ||
        !has_labels_of(one->node, other->node) || !has_labels_of(other->node, one->node))
        return false;
    for (size_t index = 0; index < one->claim_count; index++) {
        const struct claim *first = &one->claims[index], *second = &other->claims[index];
        if (!first->attempt || !second->attempt || first->request != second->request || first->gpus != second->gpus)
            return false;
    }
    return true;
}

bool plain_passes_over_image(const struct census *census, const struct plain_job *job, enum stance stance,
                             struct plain_place place)
{
    const char *image = job_image(job->job);
    bool avoids_nodes = job->failures->len + job->bad_nodes->len > 0;
    if (!image || has_image(place.host, image) || job->step > 1 || job->job->request->has_topology || avoids_nodes ||
        is_any_host_named(census->model))
        return false;
    PLAIN_EACH(host, census->nodes, census->node_count)
        if (has_image(host, image) && are_twins(host, place.host) &&
            plain_allows(census, job, stance, &(struct plain_place){host, place.gpus}, 1))
            return true;
    return false;
}
