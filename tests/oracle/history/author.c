/* The plot of a history: a cluster, a run of random events, and an end in which all plays itself out. */
#include "oracle/history/author.h"

enum { SEEDS_PER_LARGE_CLUSTER = 200 };

int author_draw(struct author *author, int least, int most)
{
    return g_rand_int_range(author->chance, least, most + 1);
}

bool author_dares(struct author *author, int percent)
{
    return author_draw(author, 1, 100) <= percent;
}

bool author_uses(struct author *author, enum theme theme, int percent)
{
    return author->themes[theme] && author_dares(author, percent);
}

void author_say(struct author *author, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(author->line, format, arguments);
    va_end(arguments);
}

void author_pick(struct author *author, const char *before, const char *choices)
{
    g_auto(GStrv) each = g_strsplit(choices, "|", -1);
    author_say(author, "%s%s", before, each[author_draw(author, 0, (int)g_strv_length(each) - 1)]);
}

static void play(struct author *author, GString *script)
{
    if (!author->world->failure && author->line->len > 0) {
        g_string_append_printf(script, "%s\n", author->line->str);
        world_play(author->world, author->line->str);
    }
    g_string_truncate(author->line, 0);
}

static void set_the_scene(struct author *author, GString *script)
{
    if (author->scale > 1)
        author_say(author, "commits 20; ");
    author_queue(author, "root", false);
    play(author, script);
    author_queue(author, "default", true);
    play(author, script);
    for (int queues = author_draw(author, 0, author->themes[THEME_TREE] ? 10 : 3); queues > 0; queues--) {
        author_new_queue(author);
        play(author, script);
    }
    for (int number = 1; number <= author->nodes; number++) {
        author_node(author, number);
        if (author->scale > 1 && number % 10 != 0 && number < author->nodes)
            author_say(author, "; ");
        else
            play(author, script);
    }
}

static void say_line(struct author *author)
{
    if (author_dares(author, 2)) {
        author_say(author, "quiet");
        return;
    }
    for (author_event(author); author_dares(author, 15); author_event(author))
        author_say(author, "; ");
    if (author_dares(author, 10))
        author_pick(author, "; rounds ", "0|1|2");
}

GString *author_play(struct world *world, uint32_t seed)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
    g_autoptr(GString) line = g_string_new(NULL);
    struct author author = {world, chance, line};
    int variety = author_draw(&author, 20, 75);
    for (int theme = 0; theme < THEME_COUNT; theme++)
        author.themes[theme] = author_dares(&author, theme >= THEME_PREEMPTION ? 80 : variety);
    bool is_large = seed % SEEDS_PER_LARGE_CLUSTER == 0;
    author.nodes = is_large ? author_draw(&author, 200, 400) : author_draw(&author, 1, 4);
    author.scale = is_large ? author.nodes / 2 : 1;

    GString *script = g_string_new(NULL);
    set_the_scene(&author, script);
    for (int lines = is_large ? 40 : author_draw(&author, 50, 200); lines > 0 && !world->failure; lines--) {
        say_line(&author);
        play(&author, script);
    }
    author_say(&author, "quiet");
    play(&author, script);
    if (!is_large) /* thousands of tasks under a small cap would take as many waves */
        author_say(&author, "finish-all");
    play(&author, script);
    return script;
}
