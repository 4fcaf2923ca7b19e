/* A duration that is read lies within its limits, and reads the same once it has been written, as text or seconds. */
#include "base/units.h"
#include "fuzz/support/fuzz.h"

static void check(int64_t duration_ms)
{
    struct error error;
    char written[UNITS_TEXT_SIZE];
    int64_t again_ms;
    g_assert(duration_ms >= 0 && duration_ms <= UNITS_DURATION_MAX_MS);
    g_assert(units_parse_duration(units_format_duration(duration_ms, written), &again_ms, &error));
    g_assert(again_ms == duration_ms);
    g_assert(
        units_duration_from(g_ascii_strtod(units_format_thousandths(duration_ms, written), NULL), &again_ms, &error));
    g_assert(again_ms == duration_ms);
    g_assert(units_parse_duration(units_format_age(duration_ms, written), &again_ms, &error));
    g_assert(again_ms <= duration_ms);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    struct error error;
    int64_t duration_ms;
    if (units_parse_duration(text, &duration_ms, &error))
        check(duration_ms);
    if (units_duration_from(g_ascii_strtod(text, NULL), &duration_ms, &error))
        check(duration_ms);
    return 0;
}
