#include "api/handler/query.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/json/read.h"
#include "base/json/write.h"
#include "base/text.h"
#include "base/units.h"

enum { PAGE_USUAL = 100, PAGE_MAX = 10000, PAGE_BYTES_MAX = 16 << 20, PAGE_WORK_MAX = 300000 };

bool query_bool(struct call *call, const char *name, bool *value)
{
    static const char *const spellings[] = {"false", "true", "0", "1", NULL};
    const char *text = call_query(call, name);
    int index = text ? text_index(text, spellings) : *value;
    if (index < 0)
        return error_invalid(call->error, name, "expected true or false, but got \"%.64s\"", text);
    *value = index % 2;
    return true;
}

bool query_integer(struct call *call, const char *name, int64_t least, int64_t most, int64_t *value)
{
    const char *text = call_query(call, name);
    return !text || g_ascii_string_to_signed(text, 10, least, most, value, NULL) ||
           error_invalid(call->error, name,
                         "expected a whole number from %" PRId64 " to %" PRId64 ", but got \"%.64s\"", least, most,
                         text);
}

bool query_duration(struct call *call, const char *name, int64_t *duration_ms)
{
    const char *text = call_query(call, name);
    return !text || units_parse_duration(text, duration_ms, call->error) || error_within(call->error, "%s", name);
}

bool query_time(struct call *call, const char *name, int64_t *wall_ms)
{
    const char *text = call_query(call, name);
    if (!text || !*text)
        return true;
    /* The "+" of an offset is a space in a query that was not escaped. */
    g_autofree char *time =
        strchr(text, 'T') ? g_strdelimit(g_strdup(text), " ", '+') : g_strconcat(text, "T00:00:00Z", NULL);
    return (clock_parse(time, wall_ms) && *wall_ms >= 0) ||
           error_invalid(
               call->error, name,
               "expected a date or a time since 1970, such as 2026-03-01 or 2026-03-01T09:20:00Z, but got \"%.64s\"",
               text);
}

static bool choose(struct call *call, const char *name, const char *text, const char *const *names, int *index)
{
    *index = text_index(text, names);
    if (*index >= 0)
        return true;
    g_autofree char *choices = g_strjoinv(", ", (char **)names);
    return error_invalid(call->error, name, "expected one of %s, but got \"%.64s\"", choices, text);
}

bool query_choice(struct call *call, const char *name, const char *const *names, int *index)
{
    const char *text = call_query(call, name);
    return !text || choose(call, name, text, names, index);
}

bool query_choices(struct call *call, const char *name, const char *const *names, unsigned *bits)
{
    const char *text = call_query(call, name);
    if (!text || !*text)
        return true;
    g_auto(GStrv) chosen = g_strsplit(text, ",", -1);
    *bits = 0;
    for (char **choice = chosen; *choice; choice++) {
        int index;
        if (!choose(call, name, *choice, names, &index))
            return false;
        *bits |= 1U << index;
    }
    return true;
}

bool query_refuse_body(struct call *call)
{
    static const struct json_field none[] = {{NULL}};
    return json_read_fields(call->body, none, NULL, call->error);
}

bool page_read(struct call *call, struct page *page)
{
    const char *after = call_query(call, "after");
    *page = (struct page){.after = after && *after ? after : NULL, .room = PAGE_USUAL, .call = call};
    return query_integer(call, "limit", 1, PAGE_MAX, &page->room);
}

bool page_read_number(const struct page *page, int64_t most, int64_t *after)
{
    return !page->after || g_ascii_string_to_signed(page->after, 10, 0, most, after, NULL) ||
           error_invalid(page->call->error, "after", "\"%.64s\" is no cursor of this list; pass a page's \"next\"",
                         page->after);
}

GTreeNode *page_first_name(const struct page *page, GTree *tree)
{
    return page->after ? g_tree_upper_bound(tree, page->after) : g_tree_node_first(tree);
}

bool page_is_full(struct page *page)
{
    if (page->room == 0)
        page->room = -1;
    return page->room < 0;
}

void page_add(struct page *page, cJSON *item, const char *cursor)
{
    if (!page->items)
        page->items = json_array();
    page->bytes += strlen(json_append(page->items, json_compact(item))->valuestring);
    page->room = page->bytes < PAGE_BYTES_MAX ? page->room - 1 : 0;
    if (page->room == 0)
        page->last_cursor = g_strdup(cursor);
}

void page_add_numbered(struct page *page, cJSON *item, uint64_t cursor)
{
    char text[UNITS_TEXT_SIZE];
    snprintf(text, sizeof text, "%" PRIu64, cursor);
    page_add(page, item, text);
}

bool page_pass_over(struct page *page, size_t work, uint64_t cursor)
{
    page->work += work;
    if (page->work < PAGE_WORK_MAX)
        return true;
    g_free(page->last_cursor);
    page->last_cursor = g_strdup_printf("%" PRIu64, cursor);
    page->room = -1;
    return false;
}

bool page_finish(struct page *page)
{
    cJSON *answer = page->call->answer = json_object();
    json_put(answer, "items", page->items ? page->items : json_array());
    json_put(answer, "next", json_text(page->room < 0 ? page->last_cursor : NULL));
    g_free(page->last_cursor);
    return true;
}
