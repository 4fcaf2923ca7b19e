/* What the strict parser accepts, it accepts again once printed; what it refuses, it explains in valid UTF-8. */
#include "base/json/write.h"
#include "fuzz/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    g_autoptr(cJSON) value = json_parse((const char *)data, size, &error);
    if (!value) {
        g_assert(error.kind == ERROR_MALFORMED && g_utf8_validate(error.message, -1, NULL));
        return 0;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    json_print(text, value);
    g_autoptr(cJSON) again = json_parse(text->str, text->len, &error);
    g_assert(again);
    return 0;
}
