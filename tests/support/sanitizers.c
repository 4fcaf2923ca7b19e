/* Criterion passes a test whose leak is only printed, so a sanitizer's report must end the process. */

// NOLINTNEXTLINE(clang-diagnostic-reserved-identifier): the runtime looks for this name
const char *__asan_default_options(void)
{
    return "abort_on_error=1";
}
