/* Criterion passes a test whose leak is only printed, so a sanitizer's report must end the process. */

const char *__asan_default_options(void) // NOLINT(clang-diagnostic-reserved-identifier): the runtime looks for this name
{
    return "abort_on_error=1";
}
