#include <criterion/criterion.h>
#include <string.h>

#include "base/json/read.h"
#include "base/json/write.h"

TestSuite(json_fields, .timeout = 120);

struct pot {
    const char *owner;
    int16_t cups;
    uint8_t leaf;
    bool hot;
    int64_t delay_ms;
};

static const char *const leaves[] = {"green", "black", NULL};

static const struct json_field pot_fields[] = {
    {"owner", json_read_name, JSON_AT(struct pot, owner), .detail = "_-", .required = true},
    {"cups", json_read_integer, JSON_AT(struct pot, cups), .least = -2, .most = 12},
    {"leaf", json_read_choice, JSON_AT(struct pot, leaf), .detail = leaves},
    {"hot", json_read_bool, JSON_AT(struct pot, hot)},
    {"delay", json_read_duration, JSON_AT(struct pot, delay_ms), .most = 60000},
    {"serial"},
    {NULL},
};

static cJSON *parse(const char *text)
{
    struct error error;
    return json_parse(text, strlen(text), &error);
}

static void assert_refused(const char *text, const char *field, const char *message)
{
    g_autoptr(cJSON) value = parse(text);
    struct error error;
    cr_assert_not(json_read_fields(value, pot_fields, &(struct pot){0}, &error));
    cr_assert_str_eq(error.field, field);
    cr_assert(strstr(error.message, message), "%s", error.message);
}

Test(json_fields, a_table_fills_a_struct_and_null_keeps_what_is_there)
{
    g_autoptr(cJSON) value =
        parse("{\"owner\":\"ann\",\"cups\":-2,\"leaf\":\"black\",\"hot\":null,\"delay\":\"2s\",\"serial\":7}");
    struct pot pot = {.hot = true};
    struct error error;
    cr_assert(json_read_fields(value, pot_fields, &pot, &error));
    cr_assert_str_eq(pot.owner, "ann");
    cr_assert(pot.cups == -2 && pot.leaf == 1 && pot.hot && pot.delay_ms == 2000);
}

Test(json_fields, a_bad_value_names_its_field_and_what_would_do)
{
    assert_refused("[]", "", "expected an object, but got an array of 0");
    assert_refused("{\"owner\":null}", "owner", "required");
    assert_refused("{\"owner\":\"a b\"}", "owner", "letters, digits");
    assert_refused("{\"cups\":65537}", "cups", "from -2 to 12, but got 65537");
    assert_refused("{\"cups\":1e999}", "cups", "whole number");
    assert_refused("{\"leaf\":\"red\"}", "leaf", "one of \"green\", \"black\"");
    assert_refused("{\"hot\":1}", "hot", "true or false");
    assert_refused("{\"delay\":\"61s\"}", "delay", "from 0s to 1m");
}

Test(json_fields, an_unknown_field_is_refused_with_the_nearest_unless_skipping_is_asked_for)
{
    assert_refused("{\"Dealy\":1}", "Dealy", "\"delay\"");
    g_autoptr(cJSON) value = parse("{\"owner\":\"ann\",\"spout\":1}");
    struct error error;
    cr_assert(json_read_known_fields(value, pot_fields, &(struct pot){0}, &error));
}

Test(json_fields, lookups_by_key_mind_case_and_type)
{
    g_autoptr(cJSON) value = parse("{\"a\":2.007,\"b\":1e999,\"c\":\"1970-01-01T00:00:01.500Z\"}");
    cr_assert_eq(json_get_thousandths(value, "a", 0), 2007);
    cr_assert_eq(json_get_integer(value, "A", -1), -1);
    cr_assert_gt(json_get_integer(value, "b", 0), 0);
    cr_assert_eq(json_get_time(value, "c", 0), 1500);
    cr_assert_null(json_get_text(value, "a", NULL));
    cr_assert_not(json_get_bool(NULL, "a"));
}

Test(json_fields, numbers_are_written_exactly_and_text_as_utf8)
{
    g_autoptr(cJSON) object = json_object();
    cJSON *numbers = json_put(object, "n", json_array());
    json_append(numbers, json_integer(INT64_MIN));
    json_append(numbers, json_integer(1000000000000000));
    json_append(numbers, json_thousandths(1001));
    json_put_copy(object, "t\xff", json_texts((const char *[]){"a\"\n\xff", NULL}));
    json_put(object, "at", json_time(1));
    json_put(object, "never", json_time(0));
    g_autoptr(GString) text = g_string_new(NULL);
    json_print(text, object);
    cr_assert_str_eq(text->str, "{\"n\":[-9223372036854775808,1000000000000000,1.001],\"t�\":[\"a\\\"\\n�\"],"
                                "\"at\":\"1970-01-01T00:00:00.001Z\",\"never\":null}");
}

Test(json_fields, a_large_value_is_printed_whole)
{
    g_autofree char *letters = g_strnfill(100000, 'x');
    g_autoptr(cJSON) value = json_text(letters);
    g_autoptr(GString) text = g_string_new("[");
    json_print(text, value);
    cr_assert_eq(text->len, 100003);
}
