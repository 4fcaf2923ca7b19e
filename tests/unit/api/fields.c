#include <criterion/criterion.h>

#include "api/fields/fields.h"
#include "base/json/write.h"
#include "service/model/job/spec.h"

TestSuite(api_fields, .timeout = 120);

struct login {
    const char *password;
};

static const struct field ROWS[] = {
    {"login", FIELD_GROUP, .traits = FIELD_PRIVATE},
    {"login.password", FIELD_TEXT, FIELD_AT(0, 1, struct login, password)},
    {NULL},
};
static const struct field_table TABLE = {ROWS, FIELD_INDEXES};

Test(api_fields, a_private_group_is_shown_only_to_its_owner)
{
    struct field_values values = {&TABLE, {&(struct login){"secret"}}};
    g_autoptr(cJSON) own = json_object(), other = json_object();
    fields_put(own, values, NULL, true);
    fields_put(other, values, NULL, false);
    cr_assert_str_eq(json_get(own, "login")->valuestring, "{\"password\":\"secret\"}");
    cr_assert_null(other->child);
    fields_redact(own, &TABLE, false);
    cr_assert_null(own->child);
}

static void give_a_value(const struct field *field, void *part)
{
    static const char *texts[] = {"1", "2", NULL};
    if (field->type == FIELD_COMMAND)
        ((struct command_line *)field_place(field, part))->text = "#!/bin/sh";
    else if (field->type == FIELD_TEXT || field->type == FIELD_PATH)
        *(const char **)field_place(field, part) = "text";
    else if (field->type < FIELD_REAL)
        field_set(field, part, field->initial != 1);
    else if (field->type != FIELD_NOTIFY)
        *(const char ***)field_place(field, part) = texts;
}

Test(api_fields, a_job_prints_as_its_rows_do_one_by_one_whichever_are_at_their_defaults)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    for (int round = 0; round < 400; round++) {
        struct job_spec spec = {.settings = job_settings_default(), .service = service_settings_default()};
        fields_init(&JOB_FIELDS, JOB_DETAILS, &spec.details);
        struct field_values values = {&JOB_FIELDS, {&spec.settings, &spec.details, round % 2 ? &spec.service : NULL}};
        bool is_owner = round / 2 % 2;
        FIELDS_EACH(field, &JOB_FIELDS)
            if (field->size && values.parts[field->part] && g_rand_int_range(chance, 0, 400) < round)
                give_a_value(field, values.parts[field->part]);

        g_autoptr(GString) whole = g_string_new("{");
        g_autoptr(GString) one_by_one = g_string_new("{");
        fields_print(whole, values, NULL, is_owner);
        FIELDS_EACH(field, &JOB_FIELDS)
            if (field_name_in(field, NULL))
                fields_print_one(one_by_one, values, field, is_owner);
        cr_assert_str_eq(whole->str, one_by_one->str);
    }
}
