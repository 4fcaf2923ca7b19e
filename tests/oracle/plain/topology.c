#include "oracle/plain/topology.h"

bool plain_has_value(const struct plain_node *host, const char *label, const char *value)
{
    const char *const *values = labels_find(host->node->labels, label);
    return values && g_strv_contains(values, value);
}

/* Whether the labels would admit the node if the job had no task anywhere. */
static bool is_admitted_alone(const struct view *view, const struct plain_node *host)
{
    return plain_labels_admit(&(struct view){view->census, view->job, STANCE_ALONE}, host, NULL, 0);
}

/* `hosts` has a node once for each task there. */
static int count_on(const GPtrArray *hosts, const char *label, const char *value)
{
    int tasks = 0;
    for (guint index = 0; index < hosts->len; index++)
        tasks += plain_has_value(hosts->pdata[index], label, value);
    return tasks;
}

static int most_on_a_value_of(const GPtrArray *hosts, const struct plain_node *host, const char *label)
{
    int most = 0;
    for (const char *const *value = labels_find(host->node->labels, label); value && *value; value++)
        most = MAX(most, count_on(hosts, label, *value));
    return most;
}

static bool has_a_commonest_value(const GPtrArray *hosts, const struct plain_node *host, const char *label)
{
    int own = most_on_a_value_of(hosts, host, label);
    for (guint index = 0; index < hosts->len; index++)
        if (most_on_a_value_of(hosts, hosts->pdata[index], label) > own)
            return false;
    return labels_find(host->node->labels, label) != NULL;
}

static void add_claims(const struct view *view, GPtrArray *hosts, unsigned claim_kinds)
{
    bool is_service = job_is_service(view->job->job);
    PLAIN_EACH(claim, view->census->claims, view->census->claim_count) {
        if (claim->owner != view->job || !(claim_kinds & 1U << claim->kind) ||
            (is_service && (claim->host->node->draining || !is_admitted_alone(view, claim->host))))
            continue;
        for (uint32_t task = 0; task < claim->tasks; task++)
            g_ptr_array_add(hosts, claim->host);
    }
}

static bool could_go_on_beside(const struct view *view, const GPtrArray *hosts)
{
    const struct request *request = view->job->job->request;
    PLAIN_EACH(host, view->census->nodes, view->census->node_count) {
        bool could = host->takes_tasks && plain_fits_when_empty(view->census, view->job, host);
        PLAIN_EACH(constraint, request->constraints, request->constraint_count)
            could &= constraint->rule != CONSTRAINT_SAME || has_a_commonest_value(hosts, host, constraint->label);
        if (could)
            return true;
    }
    return false;
}

/* For a job with no live task: where it has evicted, or else last succeeded, while it could go on there. */
static void add_the_past(const struct view *view, GPtrArray *hosts)
{
    const struct job_run *run = view->job->job->run;
    PLAIN_EACH(claim, view->census->claims, view->census->claim_count)
        for (uint32_t task = 0; claim->owner == view->job && claim->kind == CLAIM_PREEMPTION && task < claim->tasks;
             task++)
            g_ptr_array_add(hosts, claim->host);
    if (hosts->len == 0 && run && run->last_success)
        PLAIN_EACH(host, view->census->nodes, view->census->node_count)
            if (g_str_equal(host->node->name, run->last_success->attempt->node_name))
                g_ptr_array_add(hosts, host);
    if (hosts->len > 0 && !could_go_on_beside(view, hosts))
        g_ptr_array_set_size(hosts, 0);
}

bool plain_joins_the_others(const struct view *view, const struct plain_node *host, const char *label,
                            const struct plain_place *planned, size_t count)
{
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    if (view->stance != STANCE_ALONE) {
        if (view->job->live == 0 && !view->job->job->settings.gang)
            add_the_past(view, hosts);
        add_claims(view, hosts, CLAIMS_LIVE | (view->stance == STANCE_PREEMPTING ? 1U << CLAIM_PREEMPTION : 0));
    }
    for (size_t index = 0; index < count; index++)
        g_ptr_array_add(hosts, planned[index].host);
    return has_a_commonest_value(hosts, host, label);
}

static GPtrArray *list_of_domains(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
}

GPtrArray *plain_split(const GPtrArray *domain, const char *label)
{
    GPtrArray *parts = list_of_domains();
    g_autoptr(GHashTable) by_value = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint index = 0; index < domain->len; index++) {
        struct plain_node *host = domain->pdata[index];
        const char *const *values = labels_find(host->node->labels, label);
        for (values = values ? values : labels_find(host->node->labels, "host"); *values; values++) {
            if (!g_hash_table_contains(by_value, *values)) {
                g_ptr_array_add(parts, g_ptr_array_new());
                g_hash_table_insert(by_value, (gpointer)*values, parts->pdata[parts->len - 1]);
            }
            g_ptr_array_add(g_hash_table_lookup(by_value, *values), host);
        }
    }
    return parts;
}

GPtrArray *plain_domains(const struct census *census, const struct plain_job *job)
{
    GPtrArray *domains = list_of_domains();
    g_ptr_array_add(domains, g_ptr_array_new());
    PLAIN_EACH(host, census->nodes, census->node_count)
        g_ptr_array_add(domains->pdata[0], host);
    PLAIN_EACH(constraint, job->job->request->constraints, job->job->request->constraint_count) {
        if (constraint->rule != CONSTRAINT_SAME)
            continue;
        g_autoptr(GPtrArray) outer = domains;
        domains = list_of_domains();
        for (guint index = 0; index < outer->len; index++)
            g_ptr_array_extend_and_steal(domains, plain_split(outer->pdata[index], constraint->label));
    }
    return domains;
}
