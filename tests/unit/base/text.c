#include <criterion/criterion.h>

#include "base/error.h"
#include "base/text.h"

TestSuite(text, .timeout = 120);

Test(text, the_nearest_name_forgives_case_swaps_and_slips)
{
    const char *const names[] = {"requeue", "retries", "priority", NULL};
    cr_assert_str_eq(text_nearest("retires", names), "retries");
    cr_assert_str_eq(text_nearest("PRIORTY", names), "priority");
}

Test(text, printable_text_holds_no_escape_and_no_new_line)
{
    g_autofree char *shown = text_printable("é\033[2J\n\xff\xc2\x9b");
    cr_assert_str_eq(shown, "é\\x1b[2J\\n\\xff\\u009b");
}

Test(text, a_long_error_is_cut_between_characters_and_fields_nest)
{
    g_autoptr(GString) name = g_string_new(NULL);
    while (name->len < 3000)
        g_string_append(name, "é");
    struct error error;
    error_invalid(&error, "memory", "%s", name->str);
    error_within(&error, "resources");
    cr_assert(g_utf8_validate(error.message, -1, NULL));
    cr_assert_str_eq(error.field, "resources.memory");
}
