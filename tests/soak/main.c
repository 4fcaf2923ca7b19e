/* Runs random histories until the time is up or one breaks a rule.
 *
 *     soak DURATION [FIRST_SEED]    from a random seed if none is given; a duration of 0 runs one
 *     soak -                        plays the script on standard input */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/units.h"
#include "oracle/history/history.h"

enum { PROGRESS_MS = 30000 };

static void print_counts(uint32_t seeds, const struct world_counts *counts, int64_t elapsed_ms)
{
    printf("%" PRId64 " s: %" PRIu32 " seeds, %" PRIu64 " lines of events; judged %" PRIu64 " placements, %" PRIu64
           " backfills, %" PRIu64 " preemptions, %" PRIu64 " reservations; longest step %" PRIu64
           " units of work, %.1f ms\n",
           elapsed_ms / 1000, seeds, counts->lines, counts->placements, counts->backfills, counts->preemptions,
           counts->reservations, counts->most_work, (double)counts->most_cpu_us / 1000);
}

static char *run_seeds(uint32_t first, int64_t duration_ms)
{
    printf("from seed %u\n", first);
    uint32_t seeds = 0;
    struct world_counts counts = {0};
    int64_t start_ms = clock_monotonic_ms(), elapsed_ms, printed_ms = 0;
    char *report;
    do {
        report = history_run(first + seeds++, &counts);
        elapsed_ms = clock_monotonic_ms() - start_ms;
        if (elapsed_ms - printed_ms >= PROGRESS_MS) {
            print_counts(seeds, &counts, elapsed_ms);
            printed_ms = elapsed_ms;
        }
    } while (!report && elapsed_ms < duration_ms);
    print_counts(seeds, &counts, elapsed_ms);
    return report;
}

static int conclude(char *report)
{
    puts(report ? report : "every rule held");
    int status = report ? EXIT_FAILURE : EXIT_SUCCESS;
    g_free(report);
    return status;
}

int main(int count, char **arguments)
{
    setlinebuf(stdout);
    history_name_seed_on(SIGABRT);
    history_name_seed_on(SIGSEGV);
    g_autofree char *script = NULL;
    if (count == 2 && g_str_equal(arguments[1], "-") && g_file_get_contents("/dev/stdin", &script, NULL, NULL))
        return conclude(history_replay(script));

    int64_t duration_ms;
    guint64 seed = g_random_int();
    struct error error;
    if (count < 2 || count > 3 || !units_parse_duration(arguments[1], &duration_ms, &error) ||
        (count == 3 && !g_ascii_string_to_unsigned(arguments[2], 10, 0, UINT32_MAX, &seed, NULL))) {
        fputs("usage: soak DURATION [FIRST_SEED], or soak - < SCRIPT\n", stderr);
        return 2;
    }
    return conclude(run_seeds((uint32_t)seed, duration_ms));
}
