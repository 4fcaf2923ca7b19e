#include "oracle/history/history.h"

#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "oracle/history/author.h"

/* Of processor time, so that shortening a history of hundreds of nodes ends too. */
enum { SHORTENING_SECONDS = 30 };

static char last_words[64];

static char *first_difference(const char *one, const char *other)
{
    size_t line = 0;
    for (size_t at = 0; one[at] && one[at] == other[at]; at++)
        line = one[at] == '\n' ? at + 1 : line;
    return g_strdup_printf("in the second run, '%.*s' becomes '%.*s'", (int)strcspn(one + line, "\n"), one + line,
                           (int)strcspn(other + line, "\n"), other + line);
}

/* Questions warm caches, and so shorten the pauses that follow long searches. So if either run has paused, the second
 * asks them too. */
static struct world *play_again(const char *script, bool asks)
{
    struct world *twin = world_create((struct world_options){.checked = asks, .workers = 4});
    world_play(twin, script);
    if (asks || !twin->has_paused || twin->failure)
        return twin;
    world_destroy(twin);
    return play_again(script, true);
}

/* Takes a checked world that has played the script. */
static char *conclude(struct world *world, const char *script)
{
    if (!world->failure) {
        struct world *twin = play_again(script, world->has_paused);
        if (twin->failure || !g_string_equal(world->log, twin->log))
            world->failure =
                twin->failure ? g_strdup(twin->failure) : first_difference(world->log->str, twin->log->str);
        world_destroy(twin);
    }
    char *report = world->failure ? g_strdup_printf("%s\n\n%s", world->failure, world->log->str) : NULL;
    world_destroy(world);
    return report;
}

char *history_replay(const char *script)
{
    struct world *world = world_create((struct world_options){.checked = true});
    world_play(world, script);
    return conclude(world, script);
}

struct shortening {
    GString *script;
    char *report;
    clock_t deadline;
};

static bool try_without(struct shortening *best, size_t start, size_t length)
{
    if (clock() > best->deadline)
        return false;
    g_autoptr(GString) shorter = g_string_erase(g_string_new(best->script->str), (gssize)start, (gssize)length);
    g_autofree char *report = history_replay(shorter->str);
    if (!report || strstr(report, "is not a command") || strstr(report, "does not take"))
        return false;
    g_string_assign(best->script, shorter->str);
    g_free(best->report);
    best->report = g_steal_pointer(&report);
    return true;
}

static void drop_lines(struct shortening *best, int lines)
{
    for (size_t start = 0, end = 0; start < best->script->len; start = end) {
        for (int line = 0; line < lines && end < best->script->len; line++)
            end += strcspn(best->script->str + end, "\n") + 1;
        if (try_without(best, start, end - start))
            end = start;
    }
}

static void drop_words(struct shortening *best)
{
    for (size_t at = best->script->len; at-- > 0;) {
        const char *word = best->script->str + at;
        size_t length = 1 + strcspn(word + 1, *word == ';' ? ";\n" : " ;\n");
        if (*word == ';' || (*word == ' ' && word[-1] != ';' && strcspn(word, "=<") < length))
            try_without(best, at, length);
    }
}

static void shorten(struct shortening *best)
{
    best->deadline = clock() + SHORTENING_SECONDS * CLOCKS_PER_SEC;
    for (int lines = 64; lines > 1; lines /= 2)
        drop_lines(best, lines);
    for (size_t before = SIZE_MAX; best->script->len < before;) {
        before = best->script->len;
        drop_lines(best, 1);
        drop_words(best);
    }
}

static void add_counts(struct world_counts *total, const struct world_counts *more)
{
    total->lines += more->lines;
    total->rounds += more->rounds;
    total->placements += more->placements;
    total->backfills += more->backfills;
    total->preemptions += more->preemptions;
    total->reservations += more->reservations;
    total->most_work = MAX(total->most_work, more->most_work);
    total->most_cpu_us = MAX(total->most_cpu_us, more->most_cpu_us);
}

char *history_run(uint32_t seed, struct world_counts *counts)
{
    g_snprintf(last_words, sizeof last_words, "the history of seed %u was running\n", seed);
    struct world *world = world_create((struct world_options){.checked = true});
    g_autoptr(GString) script = author_play(world, seed);
    add_counts(counts, &world->counts);
    struct shortening best = {script, conclude(world, script->str)};
    if (!best.report)
        return NULL;
    shorten(&best);
    g_autofree char *report = best.report;
    return g_strdup_printf("seed %u: %s", seed, report);
}

static void say_last_words(int signal_number)
{
    if (write(STDERR_FILENO, last_words, strlen(last_words)) >= 0)
        raise(signal_number);
}

void history_name_seed_on(int signal_number)
{
    sigaction(signal_number, &(struct sigaction){.sa_handler = say_last_words, .sa_flags = SA_RESETHAND}, NULL);
}
