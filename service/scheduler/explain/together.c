#include "service/scheduler/explain/together.h"

#include "service/scheduler/placement/topology_search.h"

static gint compare_texts(gconstpointer one, gconstpointer other)
{
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

static void say_level(const struct constraint *level, const struct spread *spread, GString *message)
{
    g_autoptr(GPtrArray) values = spread_values_in_use(spread, level);
    g_ptr_array_sort(values, compare_texts);
    if (values->len == 0)
        g_string_append_printf(message, ", on one value of %s", level->label);
    else
        g_string_append_printf(message, ", on %s=", level->label);
    for (guint at = 0; at < values->len; at++)
        g_string_append_printf(message, "%s%s", at > 0 ? "," : "", (const char *)values->pdata[at]);
}

static void say_roomiest(struct cluster *cluster, const struct reservation_view *view, struct spread *spread,
                         GString *message)
{
    g_autoptr(domain_t) whole = topology_search_survey(cluster, view, spread);
    struct levels levels = levels_of(view->job->request, whole);
    g_autoptr(GPtrArray) domains = domain_split_down(whole, &levels, levels.same_count, 1, spread);
    const struct domain *roomiest = NULL;
    for (guint at = 0; at < domains->len; at++)
        if (!roomiest || ((const struct domain *)domains->pdata[at])->room > roomiest->room)
            roomiest = domains->pdata[at];
    if (roomiest)
        g_string_append_printf(message, " (%s=%s has the most room, for %" G_GINT64_FORMAT ")",
                               levels.items[levels.same_count - 1]->label, roomiest->value, roomiest->room);
}

void together_explain(struct cluster *cluster, const struct reservation_view *view, struct spread *spread,
                      GString *message)
{
    const struct request *request = view->job->request;
    for (uint32_t index = 0; index < request->constraint_count; index++)
        if (request->constraints[index].rule == CONSTRAINT_SAME)
            say_level(&request->constraints[index], spread, message);
    if (request->has_same && job_step(view->job) > 1)
        say_roomiest(cluster, view, spread, message);
}
