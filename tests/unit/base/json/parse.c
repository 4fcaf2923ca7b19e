#include <criterion/criterion.h>
#include <string.h>

#include "base/json/read.h"

TestSuite(json_parse, .timeout = 120);

/* Parses a copy with nothing behind it, so that the sanitizer sees any read past the end. */
static cJSON *parse(const char *text, struct error *error)
{
    g_autofree char *copy = g_memdup2(text, strlen(text));
    return json_parse(copy, strlen(text), error);
}

static void assert_malformed(const char *text, const char *cause)
{
    struct error error = {0};
    cr_assert_null(parse(text, &error), "%s was accepted", text);
    cr_assert_eq(error.kind, ERROR_MALFORMED);
    cr_assert(strstr(error.message, cause), "%s: %s", text, error.message);
}

Test(json_parse, a_file_saved_on_windows_reads_like_a_clean_one)
{
    struct error error;
    g_autoptr(cJSON) value =
        parse("\xef\xbb\xbf{\r\n\t\"a\": \"\\ud83d\\ude80\\\\u0000\", \"b\": -1.5e+2\r\n}\r\n", &error);
    cr_assert_str_eq(json_get_text(value, "a", ""), "🚀\\u0000");
    cr_assert_eq(json_get_integer(value, "b", 0), -150);
    assert_malformed("\xff\xfe{", "UTF-16");
}

Test(json_parse, blank_text_is_an_empty_object)
{
    struct error error;
    g_autoptr(cJSON) none = json_parse(NULL, 0, &error), blank = parse("\xef\xbb\xbf \n", &error);
    cr_assert(cJSON_IsObject(none) && cJSON_IsObject(blank));
}

Test(json_parse, what_cjson_overlooks_is_refused_with_its_cause)
{
    assert_malformed("[01]", "bad number");
    assert_malformed("[1.]", "bad number");
    assert_malformed("[4G]", "double quotes");
    assert_malformed("[\"a\nb\"]", "control character");
    assert_malformed("[\"\\u0000\"]", "\\u0000");
    assert_malformed("[\"\\u00G0\"]", "bad escape");
    assert_malformed("[\"C:\\data\"]", "bad escape");
    assert_malformed("[\"\\ud83d\"]", "surrogate");
    assert_malformed("[\"\\ude80\"]", "surrogate");
    assert_malformed("[\"\xed\xa0\x80\"]", "UTF-8");
    assert_malformed("[\v1]", "unexpected");
    assert_malformed("{'a': 1}", "double quotes");
    assert_malformed("{} x", "after the value");
    assert_malformed("[1,]", "comma");
    assert_malformed("[1}", "bracket");
}

Test(json_parse, every_prefix_of_a_document_is_refused)
{
    const char *whole = "{\"a\":[1e5,true,null,\"\\u00e9\\n\"],\"b\":{}}";
    for (size_t length = 1; length < strlen(whole); length++) {
        g_autofree char *prefix = g_strndup(whole, length);
        assert_malformed(prefix, "line 1");
    }
}

Test(json_parse, a_fault_is_placed_by_line_and_character)
{
    assert_malformed("{\n  \"é\": yes\n}", "line 2, column 8");
}

Test(json_parse, a_bad_string_is_named_by_its_path_and_not_shown)
{
    static const char *const cases[][2] = {
        {"{\"env\": {\"A\": \"}\\\",\", \"VENUE\": \"secret\xe9\"}}", "env.VENUE"},
        {"[{\"args\": [[], \"\\\\\"]}, {\"env\": {\"VENUE\": \"secret\\udce9\"}}]", "[1].env.VENUE"},
        {"{\"args\": [\"a,b\", \"secret\\u0000\"]}", "args[1]"},
        {"{\"env\": {\"A\": \"secret\", \"\xe9\": 1}}", "env"},
        {"]:,\"secret\\\xe9", ""},
        {"[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[\xe9", ""},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        struct error error;
        cr_assert_null(parse(cases[index][0], &error));
        cr_expect_str_eq(error.field, cases[index][1]);
        cr_expect_null(strstr(error.message, "secret"));
    }
}

Test(json_parse, a_repeated_key_is_named_in_small_and_large_objects)
{
    struct error error;
    cr_assert_null(parse("[{}, {\"env\": {\"A\": 1, \"a\": 2, \"\\u0041\": 3}}]", &error));
    cr_assert_str_eq(error.field, "[1].env.A");

    g_autoptr(GString) text = g_string_new("{");
    for (int key = 0; key < 100000; key++)
        g_string_append_printf(text, "\"%d\":0,", key);
    assert_malformed(g_string_append(text, "\"77\":0}")->str, "\"77\" appears twice");
}

Test(json_parse, nesting_stops_at_the_limit)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int depth = 0; depth < JSON_DEPTH_MAX; depth++)
        g_string_append_c(g_string_prepend_c(text, '['), ']');
    struct error error;
    g_autoptr(cJSON) deepest = parse(text->str, &error);
    cr_assert_not_null(deepest);
    assert_malformed(g_string_append_c(g_string_prepend_c(text, '['), ']')->str, "nested");
}

Test(json_parse, too_many_values_are_refused_before_any_is_built)
{
    g_autoptr(GString) text = g_string_new("[");
    for (int value = 0; value <= JSON_VALUES_MAX; value++)
        g_string_append(text, "0,");
    struct error error;
    cr_assert_null(parse(text->str, &error));
    cr_assert_eq(error.kind, ERROR_TOO_LARGE);
}
