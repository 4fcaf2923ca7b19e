#include <criterion/criterion.h>
#include <math.h>

#include "base/json/write.h"

TestSuite(json_print, .timeout = 120);

static void assert_prints_as_cjson_does(const cJSON *value)
{
    g_autofree char *expected = cJSON_PrintUnformatted(value);
    g_autoptr(GString) text = g_string_new(NULL);
    json_print(text, value);
    cr_assert_str_eq(text->str, expected);
    cr_assert_eq(text->len, strlen(expected));
}

Test(json_print, a_tree_prints_as_it_does_with_cjson)
{
    const char *text = "{\"a\\\"[\": [[], {}, \"[\", \"{\", null, true, false, 0, -1.5, 1e300, 3000000000, 0.1],"
                       " \"\": {\"{\": \"\\ud83d\\ude80\", \"b\": [[1], [2, 3]]}}";
    struct error error;
    g_autoptr(cJSON) value = json_parse(text, strlen(text), &error);
    json_put(value, "least", json_integer(INT64_MIN));
    json_put(value, "infinite", cJSON_CreateNumber(INFINITY));
    assert_prints_as_cjson_does(value);
}

Test(json_print, every_character_is_escaped_as_with_cjson_in_a_text_of_any_length)
{
    for (char character = 1; character > 0; character = (char)(character + 1)) {
        for (size_t length = 0; length < 100; length += 11) {
            g_autofree char *text = g_strnfill(length, character);
            g_autoptr(cJSON) value = json_text(text);
            assert_prints_as_cjson_does(value);
        }
    }
}

Test(json_print, commas_come_between_members_and_what_is_not_utf8_is_replaced)
{
    g_autoptr(GString) out = g_string_new("data: ");
    json_print_open(out, '{');
    json_print_texts(json_key(out, "texts"), (const char *[]){"a\n\xff", "é", NULL});
    json_print_texts(json_any_key(out, "\t"), NULL);
    json_print_thousandths(json_key(out, "cpu"), 1500);
    json_print_close(out, '}');
    cr_assert_str_eq(out->str, "data: {\"texts\":[\"a\\n\uFFFD\",\"é\"],\"\\t\":[],\"cpu\":1.5}");
}

Test(json_print, times_print_rightly_within_one_second_and_across_several)
{
    g_autoptr(GString) out = g_string_new("[");
    const int64_t times_ms[] = {0, 7, 999, 1000, 253402300799050};
    for (size_t index = 0; index < G_N_ELEMENTS(times_ms); index++)
        json_print_time(json_item(out), times_ms[index]);
    cr_assert_str_eq(out->str, "[null,\"1970-01-01T00:00:00.007Z\",\"1970-01-01T00:00:00.999Z\","
                               "\"1970-01-01T00:00:01.000Z\",\"9999-12-31T23:59:59.050Z\"");
}
