#include <criterion/criterion.h>

#include "api/fields/fields.h"
#include "base/json/write.h"

TestSuite(api_fields, .timeout = 120);

struct login {
    const char *password;
};

static const struct field ROWS[] = {
    {"login", FIELD_GROUP, .traits = FIELD_PRIVATE},
    {"login.password", FIELD_TEXT, FIELD_AT(0, 1, struct login, password)},
    {NULL},
};
static const struct field_table TABLE = {ROWS};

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
