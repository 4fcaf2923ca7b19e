/* GET /v1/usage. */
#include "service/model/task/usage.h"
#include "api/handler/route.h"

#include <math.h>
#include <string.h>

#include "api/handler/query.h"
#include "base/clock.h"
#include "base/json/write.h"
#include "base/units.h"

enum { NAMES_MAX = 100 };

/* How many of the API's units one of the model's is. */
static const struct {
    const char *resource;
    double scale;
    bool is_always_listed;
} BUILT_IN[] = {{"cpu", 0.001, true}, {"memory", UNITS_MIB, true}, {"disk", UNITS_MIB}, {"gpu", 0.001, true}};

static double scale_of(const char *resource)
{
    for (size_t index = 0; index < G_N_ELEMENTS(BUILT_IN); index++)
        if (strcmp(BUILT_IN[index].resource, resource) == 0)
            return BUILT_IN[index].scale;
    return 1;
}

static cJSON *seconds_json(const GArray *amounts)
{
    cJSON *object = json_object();
    for (guint index = 0; index < amounts->len; index++) {
        const struct usage_amount *amount = &g_array_index(amounts, struct usage_amount, index);
        double microseconds = round((double)amount->amount_ms * scale_of(amount->resource) * 1e3);
        json_put_copy(object, amount->resource, cJSON_CreateNumber(microseconds / 1e6));
    }
    for (size_t index = 0; index < G_N_ELEMENTS(BUILT_IN); index++)
        if (BUILT_IN[index].is_always_listed && !cJSON_GetObjectItemCaseSensitive(object, BUILT_IN[index].resource))
            json_put(object, BUILT_IN[index].resource, json_integer(0));
    return object;
}

static cJSON *usage_json(const struct usage *usage, unsigned fields)
{
    char date[CLOCK_TEXT_SIZE];
    clock_format(usage->day * USAGE_DAY_MS, date);
    date[strcspn(date, "T")] = '\0';
    const char *values[] = {[USAGE_QUEUE] = usage->queue, [USAGE_USER] = usage->user, [USAGE_DAY] = date};
    cJSON *object = json_object();
    BITS_EACH(field, fields)
        json_put(object, USAGE_FIELD_NAMES[field], json_text(values[field]));
    json_put(object, "resource_seconds", seconds_json(usage->amounts));
    return object;
}

static bool read_names(struct call *call, const char *parameter, GStrv *names)
{
    const char *text = call_query(call, parameter);
    *names = text && *text ? g_strsplit(text, ",", NAMES_MAX + 1) : NULL;
    return !*names || g_strv_length(*names) <= NAMES_MAX ||
           error_invalid(call->error, parameter, "it takes at most %d names; ask for the rest apart", NAMES_MAX);
}

/* Totals are whole days, so the answer covers every day that the span touches. */
static bool get_usage(struct call *call)
{
    int64_t from_ms = 0, to_ms = NEVER;
    unsigned fields = 1U << USAGE_QUEUE | 1U << USAGE_USER;
    g_auto(GStrv) queues = NULL;
    g_auto(GStrv) users = NULL;
    struct page page;
    if (!query_time(call, "from", &from_ms) || !query_time(call, "to", &to_ms) ||
        !query_choices(call, "group_by", USAGE_FIELD_NAMES, &fields) || !read_names(call, "queue", &queues) ||
        !read_names(call, "user", &users) || !page_read(call, &page))
        return false;
    if (to_ms < from_ms)
        return error_invalid(call->error, "to", "it is before \"from\"; swap them");
    int64_t end_day = to_ms > from_ms ? (to_ms - 1) / USAGE_DAY_MS + 1 : 0;
    struct usage_question question = {
        .first_day = from_ms / USAGE_DAY_MS,
        .end_day = end_day,
        .fields = fields,
        .after = page.after,
        .most = (int)page.room + 1, /* one row more than the page takes shows whether there is a next */
        .queues = (const char *const *)queues,
        .users = (const char *const *)users,
    };
    g_autoptr(GTree) rows = usage_report(call->model, question);
    for (GTreeNode *row = g_tree_node_first(rows); row && !page_is_full(&page); row = g_tree_node_next(row))
        page_add(&page, usage_json(g_tree_node_value(row), fields), g_tree_node_key(row));
    return page_finish(&page);
}

const struct route usage_routes[] = {
    {"GET", "/v1/usage", ROUTE_READERS, get_usage, "from to group_by queue user limit after", .is_costly = true},
    {NULL},
};
