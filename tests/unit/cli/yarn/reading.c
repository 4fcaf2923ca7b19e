#include "unit/cli/yarn/reading.h"

#include <string.h>

#include "cli/yarn/import.h"

static cJSON *result;

const cJSON *reading_of(const char *xml)
{
    struct error error;
    cJSON_Delete(result);
    result = yarn_import(xml, (int)strlen(xml), &error);
    cr_assert(result, "%s: %s", error.field, error.message);
    return result;
}

void expect_refusal(const char *xml, int line, const char *part_of_message)
{
    struct error error;
    g_autoptr(cJSON) taken = yarn_import(xml, (int)strlen(xml), &error);
    cr_assert_null(taken, "it took %s", xml);
    cr_expect_str_eq(error.field, textf("line %d", line), "%s: %s", error.field, error.message);
    cr_expect(strstr(error.message, part_of_message), "no \"%s\" in: %s", part_of_message, error.message);
}

const cJSON *queue_at(const char *path)
{
    JSON_EACH(queue, json_get(result, "queues"))
        if (g_str_equal(text_at(queue, "path"), path))
            return queue;
    return NULL;
}

void expect_notes(const char *kind, const char *expected)
{
    g_autoptr(GString) notes = g_string_new(NULL);
    JSON_EACH(note, json_get(result, kind)) {
        const char *setting = text_at(note, "setting"), *dot = strrchr(setting, '.');
        g_string_append_printf(notes, "%s%d:%s", notes->len ? " " : "", (int)json_get_integer(note, "line", 0),
                               dot ? dot + 1 : setting);
    }
    cr_expect_str_eq(notes->str, expected, "%s: \"%s\", not \"%s\"", kind, notes->str, expected);
}
