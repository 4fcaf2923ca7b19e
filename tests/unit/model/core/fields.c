/* What must hold of every row, so that a slip in a new one fails here and not in a store. */
#include <criterion/criterion.h>

#include "service/model/job/job.h"
#include "service/model/node/node.h"

TestSuite(field_tables, .timeout = 120);

static const struct field_table *const TABLES[] = {&JOB_FIELDS, &QUEUE_FIELDS, &NODE_FIELDS};

#define EVERY_ROW(field)                                          \
    for (size_t table = 0; table < G_N_ELEMENTS(TABLES); table++) \
        FIELDS_EACH(field, TABLES[table])

Test(field_tables, no_two_rows_share_a_name_or_a_tag)
{
    EVERY_ROW(field)
    {
        for (const struct field *other = field + 1; other->name; other++) {
            cr_expect_str_neq(field->name, other->name);
            bool collide = field->size && other->size && field->part == other->part &&
                           (field_has_tag(field, other->tag) || field_has_tag(other, field->tag));
            cr_expect_not(collide, "%s and %s share a tag", field->name, other->name);
        }
    }
}

Test(field_tables, no_row_takes_a_tag_that_its_record_uses_itself)
{
    static const struct {
        const struct field_table *table;
        unsigned part, first, last;
    } taken[] = {{&JOB_FIELDS, JOB_SETTINGS, 0, 8},
                 {&JOB_FIELDS, JOB_SETTINGS, 21, 31},
                 {&JOB_FIELDS, JOB_SERVICE_SETTINGS, 5, 15},
                 {&QUEUE_FIELDS, QUEUE_OWN, 0, 1},
                 {&QUEUE_FIELDS, QUEUE_OWN, 8, 8},
                 {&QUEUE_FIELDS, QUEUE_OWN, 10, 10},
                 {&NODE_FIELDS, NODE_OWN, 0, 3}};
    for (size_t index = 0; index < G_N_ELEMENTS(taken); index++)
        FIELDS_EACH(field, taken[index].table)
            for (unsigned tag = taken[index].first; tag <= taken[index].last; tag++)
                cr_expect_not(field->part == taken[index].part && field_has_tag(field, tag), "%s", field->name);
}

static bool suits(const struct field *field)
{
    static const size_t sizes[] = {[FIELD_REAL] = sizeof(double),
                                   [FIELD_COMMAND] = sizeof(struct command_line),
                                   [FIELD_WEIGHTS] = sizeof(struct weights),
                                   [FIELD_BOUND] = sizeof(struct bound_setting),
                                   [FIELD_RESOURCES] = sizeof(struct bound)};
    if (field->type == FIELD_OWN_CODE || field->type == FIELD_GROUP)
        return field->size == 0;
    if (field->type >= FIELD_REAL)
        return field->size == (sizes[field->type] ? sizes[field->type] : sizeof(void *));
    int64_t largest = MAX(field->most, ABS(MAX(field->initial, -INT64_MAX)));
    bool is_unbounded = field->type == FIELD_DURATION && field->most == 0;
    return field->size == sizeof(int64_t) || (!is_unbounded && largest <= (field->size == 1   ? INT8_MAX
                                                                           : field->size == 4 ? INT32_MAX
                                                                                              : -1));
}

Test(field_tables, each_member_suits_its_type_and_each_that_is_shown_has_help)
{
    EVERY_ROW(field)
    {
        cr_expect(suits(field), "%s", field->name);
        cr_expect(!field->size || field->help || field->traits & FIELD_HIDDEN, "%s", field->name);
    }
}

/* Otherwise its schema would not allow the null of an answer. A job without a name is shown with its default one. */
Test(field_tables, a_text_that_may_be_absent_is_nullable)
{
    EVERY_ROW(field)
    {
        if ((field->type == FIELD_TEXT || field->type == FIELD_PATH) && !g_str_equal(field->name, "name"))
            cr_expect(field->traits & (FIELD_REQUIRED | FIELD_NULLABLE | FIELD_HIDDEN), "%s", field->name);
    }
}

/* A job's request, which holds the capabilities that it needs, is made only at submission and with a revision. */
Test(field_tables, a_field_that_needs_a_capability_does_not_change_in_place)
{
    FIELDS_EACH(field, &JOB_FIELDS)
        cr_expect_not(field->needs && field->traits & FIELD_CHANGES, "%s", field->name);
}

/* A job's details change only with a service's revision, and a service's own settings not at all. */
Test(field_tables, what_a_job_may_change_is_what_a_change_applies)
{
    FIELDS_EACH(field, &JOB_FIELDS) {
        cr_expect(!(field->traits & FIELD_CHANGES) || field->part == JOB_SETTINGS, "%s", field->name);
        cr_expect(!(field->traits & FIELD_CHANGES_IN_SERVICE) || !field->size || field->part == JOB_DETAILS ||
                      g_str_equal(field->name, "count"),
                  "%s", field->name);
    }
}

Test(field_tables, a_change_to_any_byte_of_a_member_gives_its_row_and_no_other)
{
    EVERY_ROW(field)
    {
        uint64_t values[512] = {0};
        ptrdiff_t row = field - TABLES[table]->rows;
        cr_assert(row < FIELD_ROWS_MAX && field->offset + field->size <= sizeof values, "%s", field->name);
        fields_init(TABLES[table], field->part, values);
        cr_expect(fields_given(TABLES[table], field->part, values) == 0, "%s", field->name);
        for (unsigned char *byte = field_place(field, values), *end = byte + field->size; byte < end; byte++) {
            *byte ^= 1;
            cr_expect(fields_given(TABLES[table], field->part, values) == FIELD_ROW(row), "%s", field->name);
            *byte ^= 1;
        }
    }
}
