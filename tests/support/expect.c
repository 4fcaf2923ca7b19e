#include "support/expect.h"

#include <string.h>

#include "base/json/write.h"
#include "support/wait.h"

const cJSON *json_at(const cJSON *json, const char *path)
{
    g_auto(GStrv) steps = g_strsplit(path, ".", -1);
    for (char **step = steps; *step && json; step++)
        json = cJSON_IsArray(json) ? cJSON_GetArrayItem(json, (int)g_ascii_strtoll(*step, NULL, 10))
                                   : cJSON_GetObjectItemCaseSensitive(json, *step);
    return json;
}

static const char *show(const cJSON *json)
{
    g_autoptr(GString) text = g_string_new(json ? NULL : "nothing");
    if (json)
        json_print(text, json);
    return textf("%s", text->str);
}

const char *text_at(const cJSON *json, const char *path)
{
    const char *text = cJSON_GetStringValue(json_at(json, path));
    cr_assert_not_null(text, "no string at %s in %s", path, show(json));
    return text;
}

static cJSON *parse_pattern(const char *pattern)
{
    const char *text = jsonf("%s", pattern);
    struct error error;
    cJSON *json = json_parse(text, strlen(text), &error);
    cr_assert_not_null(json, "%s: %s", text, error.message);
    return json;
}

static bool matches(const cJSON *json, const cJSON *pattern)
{
    if (!cJSON_IsObject(pattern) && !cJSON_IsArray(pattern))
        return cJSON_Compare(json, pattern, true);
    if (cJSON_IsObject(pattern) ? !cJSON_IsObject(json)
                                : !cJSON_IsArray(json) || cJSON_GetArraySize(json) != cJSON_GetArraySize(pattern))
        return false;
    int index = 0;
    JSON_EACH(part, pattern)
        if (!matches(part->string ? cJSON_GetObjectItemCaseSensitive(json, part->string)
                                  : cJSON_GetArrayItem(json, index++),
                     part))
            return false;
    return true;
}

bool json_is_like(const cJSON *json, const char *pattern)
{
    g_autoptr(cJSON) parsed = parse_pattern(pattern);
    return matches(json, parsed);
}

void expect_like(const cJSON *json, const char *pattern)
{
    cr_assert(json_is_like(json, pattern), "expected something like %s, but got %s", pattern, show(json));
}

void expect_equal(const cJSON *json, const char *expected)
{
    g_autoptr(cJSON) parsed = parse_pattern(expected);
    cr_assert(cJSON_Compare(json, parsed, true), "expected %s, but got %s", expected, show(json));
}

const char *column(const cJSON *list, const char *key)
{
    g_autoptr(GString) text = g_string_new(NULL);
    JSON_EACH(item, json_get(list, "items")) {
        const cJSON *value = json_at(item, key);
        g_string_append_printf(text, "%s%s", text->len ? " " : "",
                               cJSON_IsString(value) ? value->valuestring : show(value));
    }
    return textf("%s", text->str);
}

void expect_error(const struct reply *reply, int status, const char *field)
{
    cr_assert(reply->status == status && strcmp(reply_error(reply, "field"), field) == 0 &&
                  *reply_error(reply, "message"),
              "expected %d for \"%s\", but got %d %s", status, field, reply->status, reply->body->str);
}

void expect_invalid(const struct test_server *server, const char *method, const char *path, const char *frame,
                    const struct bad_body *bodies)
{
    for (; bodies->body; bodies++)
        expect_error(server_ask(server, .method = method, .path = path, .body = jsonf(frame, bodies->body)), 422,
                     bodies->field);
}

const cJSON *server_await_starts(const struct test_server *server, const char *node, int count)
{
    const cJSON *starts;
    WAIT_UNTIL(cJSON_GetArraySize(starts = json_get(server_beat(server, node, NULL), "start")) == count);
    return starts;
}
