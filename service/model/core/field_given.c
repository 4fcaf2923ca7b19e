/* Which fields are not at their defaults. A job has some seventy and sets a handful, so whatever is done to every job
 * first finds those by comparing its struct with the default one, a word at a time, and then reads only their rows. */
#include <assert.h>
#include <string.h>

#include "service/model/core/field.h"

/* The bytes of one member in one aligned word of its part. */
struct field_word {
    uint64_t mask, initial;
    uint32_t offset, row;
};

static uint64_t word_at(const void *values, size_t offset)
{
    uint64_t word;
    memcpy(&word, (const char *)values + offset, sizeof word);
    return word;
}

static void add_words(GArray *words, const struct field *field, uint32_t row)
{
    size_t first = field->offset - field->offset % sizeof(uint64_t), end = field->offset + field->size;
    g_autofree char *masks = g_malloc0(end + sizeof(uint64_t));
    g_autofree char *defaults = g_malloc0(end + sizeof(uint64_t));
    memset(field_place(field, masks), 0xff, field->size);
    field_set_number(field, defaults, field->initial);
    for (size_t at = first; at < end; at += sizeof(uint64_t))
        g_array_append_vals(words, &(struct field_word){word_at(masks, at), word_at(defaults, at), at, row}, 1);
}

static bool is_always_stored(const struct field *field)
{
    return field->traits & FIELD_ALWAYS_STORED || field->type == FIELD_REAL || field->type == FIELD_BOUND ||
           field->type == FIELD_RESOURCES;
}

const struct field_index *fields_index(const struct field_table *table, unsigned part)
{
    struct field_index *index = &table->indexes[part];
    if (!g_once_init_enter(&index->words))
        return index;
    GArray *words = g_array_new(FALSE, FALSE, sizeof(struct field_word));
    FIELDS_EACH(field, table) {
        uint32_t row = (uint32_t)(field - table->rows);
        assert(row < FIELD_ROWS_MAX);
        if (field->part != part)
            continue;
        index->required |= field->traits & FIELD_REQUIRED ? FIELD_ROW(row) : 0;
        index->groups |= field->type == FIELD_GROUP ? FIELD_ROW(row) : 0;
        if (!field->size)
            continue;
        add_words(words, field, row);
        index->members |= FIELD_ROW(row);
        index->with_default |= field->initial ? FIELD_ROW(row) : 0;
        index->always_stored |= is_always_stored(field) ? FIELD_ROW(row) : 0;
    }
    g_once_init_leave(&index->words, words);
    return index;
}

field_rows fields_given(const struct field_table *table, unsigned part, const void *values)
{
    const GArray *words = fields_index(table, part)->words;
    field_rows given = 0;
    for (guint at = 0; at < words->len; at++) {
        const struct field_word *word = &g_array_index(words, struct field_word, at);
        if (G_UNLIKELY((word_at(values, word->offset) & word->mask) != word->initial))
            given |= FIELD_ROW(word->row);
    }
    return given;
}
