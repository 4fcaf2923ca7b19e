#include "service/model/job/indices.h"

#include <string.h>

#include "service/model/core/state.h"

/* Ranges that interleave, such as 0-98:2 and 1-99:2, are taken apart an index at a time. */
enum { SPLITS_MAX = 4096 };

/* A range as it is written, less what has been taken from it. */
struct written_range {
    int64_t first, last, step;
    struct heap_link link;
};

static struct written_range *range_of(const struct heap_link *link)
{
    return link ? CONTAINER_OF(link, struct written_range, link) : NULL;
}

static bool begins_before(const struct heap_link *one, const struct heap_link *other)
{
    return range_of(one)->first < range_of(other)->first;
}

static bool take_number(const char **text, int64_t *number)
{
    const char *start = *text;
    for (*number = 0; g_ascii_isdigit(**text) && *number <= TASK_INDEX_MAX; ++*text)
        *number = *number * 10 + g_ascii_digit_value(**text);
    return *text > start && *number <= TASK_INDEX_MAX;
}

static bool take_mark(const char **text, char mark)
{
    bool is_there = **text == mark;
    *text += is_there;
    return is_there;
}

static bool take_range(const char **text, struct written_range *range)
{
    *range = (struct written_range){.step = 1};
    if (!take_number(text, &range->first))
        return false;
    range->last = range->first;
    if (take_mark(text, '-') &&
        (!take_number(text, &range->last) || (take_mark(text, ':') && !take_number(text, &range->step))))
        return false;
    return range->last >= range->first && range->step > 0 && (**text == ',' || **text == '\0');
}

static bool read_ranges(const char *text, GArray *ranges, struct error *error)
{
    do {
        const char *start = text;
        struct written_range range;
        if (!take_range(&text, &range))
            return error_invalid(error, NULL,
                                 "\"%.*s\" is not an index from 0 to %d, a rising range such as 1-125, or one with a "
                                 "step such as 300-400:10; join those with commas",
                                 (int)MIN(strcspn(start, ","), 40), start, TASK_INDEX_MAX);
        g_array_append_val(ranges, range);
    } while (take_mark(&text, ','));
    return true;
}

/* Takes the lowest indices that are left, again and again: all of a range that has no gaps, and otherwise as far as
 * where the next range begins. */
static bool merge(struct heap *written, GArray *ranges, int64_t *count, struct error *error)
{
    int64_t taken_below = 0, splits = 0;
    for (struct written_range *range; (range = range_of(heap_first(written)));) {
        heap_remove(written, &range->link, begins_before);
        if (range->first >= taken_below) {
            const struct written_range *next = range->step > 1 ? range_of(heap_first(written)) : NULL;
            int64_t steps = ((next ? MIN(range->last, next->first) : range->last) - range->first) / range->step;
            g_array_append_vals(
                ranges, &(struct index_range){(uint32_t)range->first, (uint32_t)range->step, (uint32_t)*count}, 1);
            *count += steps + 1;
            taken_below = range->first + steps * range->step + 1;
        }
        if (*count > JOB_COUNT_MAX)
            return error_invalid(error, NULL, "a job can have at most %d tasks", JOB_COUNT_MAX);
        range->first += (taken_below - range->first + range->step - 1) / range->step * range->step;
        if (range->first > range->last)
            continue;
        if (++splits > SPLITS_MAX)
            return error_invalid(error, NULL, "the ranges cut into each other over %d times; write them apart",
                                 SPLITS_MAX);
        heap_place(written, &range->link, begins_before);
    }
    return true;
}

struct indices *indices_parse(const char *text, struct error *error)
{
    g_autoptr(GArray) written = g_array_new(FALSE, FALSE, sizeof(struct written_range));
    if (!read_ranges(text, written, error))
        return NULL;
    __attribute__((cleanup(heap_release))) struct heap heap = {0};
    for (guint at = 0; at < written->len; at++)
        heap_place(&heap, &g_array_index(written, struct written_range, at).link, begins_before);
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(struct index_range));
    int64_t count = 0;
    if (!merge(&heap, ranges, &count, error))
        return NULL;
    struct indices *indices = g_malloc(sizeof *indices + ranges->len * sizeof *indices->ranges);
    *indices = (struct indices){(uint32_t)count, ranges->len};
    memcpy(indices->ranges, ranges->data, ranges->len * sizeof *indices->ranges);
    return indices;
}

size_t indices_bytes(const struct indices *indices)
{
    return indices ? indices->range_count * sizeof *indices->ranges : 0;
}

/* The last range that begins at or before both, or else the first. */
static const struct index_range *find_range(const struct indices *indices, uint32_t index, uint32_t position)
{
    uint32_t low = 0, high = indices->range_count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        bool is_past = indices->ranges[middle].first > index || indices->ranges[middle].position > position;
        *(is_past ? &high : &low) = middle;
    }
    return &indices->ranges[low];
}

uint32_t indices_position(const struct indices *indices, uint32_t index)
{
    const struct index_range *range = find_range(indices, index, UINT32_MAX);
    if (index <= range->first)
        return range->position;
    uint32_t end = range + 1 < indices->ranges + indices->range_count ? range[1].position : indices->count;
    return range->position + MIN((index - range->first - 1) / range->step + 1, end - range->position);
}

uint32_t indices_at(const struct indices *indices, uint32_t position)
{
    const struct index_range *range = find_range(indices, NO_INDEX, position);
    return position < indices->count ? range->first + (position - range->position) * range->step : NO_INDEX;
}
