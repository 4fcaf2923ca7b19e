/* A YARN file is refused with its line, or gives JSON whose queues a new cluster takes. */
#include <string.h>

#include "base/json/write.h"
#include "cli/commands/admin/queue_list.h"
#include "cli/yarn/import.h"
#include "fuzz/support/fuzz.h"

/* The reader leaves two things to the queues' own checks: the names of resources, and ratios next to 0. */
static bool is_left_to_queues(const struct error *error)
{
    return strstr(error->message, "resource") || strstr(error->message, "are reserved") ||
           strstr(error->message, "0, or at least");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    g_autoptr(cJSON) result = yarn_import((const char *)data, (int)size, &error);
    if (!result) {
        g_assert(error.kind == ERROR_INVALID && g_str_has_prefix(error.field, "line "));
        return 0;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    json_print(text, result);
    g_autoptr(cJSON) sent = json_parse(text->str, text->len, &error);
    g_assert(sent);
    struct model *model = model_create(1);
    if (!queue_list_put(model, json_get(sent, "queues"), &error) && !is_left_to_queues(&error))
        g_error("%s: %s", error.field, error.message);
    model_destroy(model);
    return 0;
}
