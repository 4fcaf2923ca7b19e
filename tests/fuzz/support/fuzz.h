/* What every libFuzzer target defines. A failed g_assert() is a finding, like a sanitizer's report. */
#pragma once

#include <glib.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input up to its first NUL. Free it. */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
    return g_strndup(size ? (const char *)data : "", size);
}
