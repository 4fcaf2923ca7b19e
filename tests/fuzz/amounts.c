/* An amount that is read lies within its limits, and reads the same once it has been written. */
#include "base/units.h"
#include "fuzz/support/fuzz.h"

static void check_size(const char *text)
{
    struct error error;
    char written[UNITS_TEXT_SIZE];
    int64_t up, down, bytes, again;
    if (!units_parse_mib(text, UNITS_ROUND_UP, &up, &error))
        return;
    g_assert(units_parse_mib(text, UNITS_ROUND_DOWN, &down, &error) && units_parse_bytes(text, &bytes, &error));
    g_assert(down >= 0 && up - down <= 1 && down * UNITS_MIB <= bytes && bytes <= up * UNITS_MIB);
    g_assert(bytes <= UNITS_BYTES_MAX);
    g_assert(units_parse_mib(units_format_mib(up, written), UNITS_ROUND_DOWN, &again, &error) && again == up);
    g_assert(units_parse_bytes(units_format_bytes(bytes, written), &again, &error));
}

static void check_thousandths(const char *text)
{
    struct error error;
    char written[UNITS_TEXT_SIZE];
    int64_t amount, again;
    if (!units_parse_thousandths(text, &amount, &error))
        return;
    g_assert(amount >= 0 && amount <= UNITS_THOUSANDTHS_MAX);
    g_assert(units_parse_thousandths(units_format_thousandths(amount, written), &again, &error) && again == amount);
    g_assert(units_thousandths_from(g_ascii_strtod(written, NULL), &again, &error) && again == amount);
}

static void check_double(double number)
{
    struct error error;
    int64_t amount;
    if (units_thousandths_from(number, &amount, &error))
        g_assert(amount >= 0 && amount <= UNITS_THOUSANDTHS_MAX && (amount > 0) == (number > 0));
    if (units_mib_from(number, UNITS_ROUND_UP, &amount, &error))
        g_assert(amount * UNITS_MIB <= UNITS_BYTES_MAX && (double)(amount * UNITS_MIB) >= number);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    check_size(text);
    check_thousandths(text);
    check_double(g_ascii_strtod(text, NULL));
    return 0;
}
