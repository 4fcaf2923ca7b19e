/* Query parameters, and lists that come a page at a time.
 * A parameter that is absent leaves its result alone. A bad one is a 422 that names it. */
#pragma once

#include "api/handler/call.h"

bool query_bool(struct call *call, const char *name, bool *value);
bool query_integer(struct call *call, const char *name, int64_t least, int64_t most, int64_t *value);
bool query_duration(struct call *call, const char *name, int64_t *duration_ms);
/* RFC 3339, or a date, which is its midnight in UTC. An empty one is absent. */
bool query_time(struct call *call, const char *name, int64_t *wall_ms);
/* The index of one of `names`, a list that ends with NULL. */
bool query_choice(struct call *call, const char *name, const char *const *names, int *index);
/* Any of `names` with commas between, as one bit for each index. */
bool query_choices(struct call *call, const char *name, const char *const *names, unsigned *bits);
/* For a route that takes no fields: refuses any in the body. */
bool query_refuse_body(struct call *call);

/* Filled with `if (page_is_full(&page)) break; page_add(&page, ...);` for each item past `after`.
 * It is full at `limit` items, or with the item that takes it past 16 MiB. A list with a filter also pays for what it
 * passes over, with page_pass_over(), so that a filter that matches nothing cannot hold up the loop. */
struct page {
    const char *after; /* the cursor of the last item seen, or NULL */

    int64_t room;
    size_t bytes, work;
    struct call *call;
    cJSON *items;
    char *last_cursor;
};

/* Reads `limit` and `after`. */
bool page_read(struct call *call, struct page *page);
/* Where a page starts in a list whose cursors are numbers up to `most`. */
bool page_read_number(const struct page *page, int64_t most, int64_t *after);
/* Where a page starts in a tree whose keys are names, which serve as cursors. */
GTreeNode *page_first_name(const struct page *page, GTree *tree);

/* Ask only when there is another item: after true, the answer has a `next`. */
bool page_is_full(struct page *page);
/* Takes the item. */
void page_add(struct page *page, cJSON *item, const char *cursor);
void page_add_numbered(struct page *page, cJSON *item, uint64_t cursor);
/* Counts the work of looking at an item that is not wanted, in steps of about 50 ns. False once the page has done
 * enough: it then ends, with this cursor as its `next`. */
bool page_pass_over(struct page *page, size_t work, uint64_t cursor);
/* Makes the page the call's answer, and returns true. */
bool page_finish(struct page *page);
