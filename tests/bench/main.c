/* Usage: bench [NAME...]. With no name, all are run. The program is also built without logging and without vectors, and
 * compares itself with those builds by running them in turn. */
#include <stdio.h>
#include <string.h>

#include "bench/stage.h"

static const char *program;

static double run_loop_of(const char *suffix, const char *loop)
{
    g_autofree char *path = g_strconcat(program, suffix, NULL), *output = NULL;
    g_autoptr(GError) failure = NULL;
    int status;
    if (!g_spawn_sync(NULL, (char *[]){path, (char *)loop, NULL}, NULL, 0, NULL, NULL, &output, NULL, &status,
                      &failure) ||
        !g_spawn_check_wait_status(status, &failure))
        g_error("%s: %s", path, failure->message);
    return g_ascii_strtod(output, NULL);
}

/* The least of several runs, as anything else on the machine can only add time. */
static void compare_builds(const char *title, const char *loop, const char *suffix, const char *difference, int runs)
{
    double ours = G_MAXDOUBLE, theirs = G_MAXDOUBLE;
    for (int run = 0; run < runs; run++) {
        double took[] = {run_loop_of("", loop), run_loop_of(suffix, loop)};
        ours = MIN(ours, took[0]);
        theirs = MIN(theirs, took[1]);
    }
    printf("%s: %.3f µs, and %.3f µs %s: %.3f times\n", title, ours, theirs, difference, theirs / ours);
}

static void bench_logging(void)
{
    compare_builds("A placement with logging at info", "placement-loop", "-silent", "with it compiled out", 15);
}

static void bench_vectors(void)
{
    compare_builds("A scan of 50,000 nodes", "scan-loop", "-scalar", "without vectors", 3);
    compare_builds("Scoring 2,000 GPU nodes", "scoring-loop", "-scalar", "without vectors", 3);
}

static const struct benchmark {
    const char *name;
    void (*print)(void);
    double (*loop)(void);
} BENCHMARKS[] = {
    {"mixed", bench_mixed},
    {"mixed-large", bench_mixed_large},
    {"verdicts", bench_verdicts},
    {"blocked", bench_blocked_jobs},
    {"comparisons", bench_comparisons},
    {"queues", bench_queues},
    {"logging", bench_logging},
    {"vectors", bench_vectors},
    {"workers", bench_workers},
    {"placement-loop", NULL, bench_placement_us},
    {"scan-loop", NULL, bench_scan_us},
    {"scoring-loop", NULL, bench_scoring_us},
};

int main(int count, char **words)
{
    program = words[0];
    setvbuf(stdout, NULL, _IOLBF, 0);
    int found = 0;
    for (const struct benchmark *one = BENCHMARKS; one < BENCHMARKS + G_N_ELEMENTS(BENCHMARKS); one++) {
        if (count > 1 ? !g_strv_contains((const char *const *)words + 1, one->name) : !one->print)
            continue;
        found++;
        if (one->print) {
            one->print();
            putchar('\n');
        } else {
            printf("%.6f\n", one->loop());
        }
    }
    if (found < count - 1)
        fputs(
            "bench: unknown name; use mixed, mixed-large, verdicts, blocked, comparisons, queues, logging, vectors or "
            "workers\n",
            stderr);
    return found < count - 1;
}
