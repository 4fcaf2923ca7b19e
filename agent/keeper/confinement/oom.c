#include "agent/keeper/confinement/oom.h"

#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SCORE_MAX "1000"
#define COUNT_LABEL "\noom_kill "

enum {
    READ_PERIOD_MS = 1000,
    /* A large victim takes seconds to give its memory back, and only then is its end seen. */
    RECENT_MS = 15000,
    /* A machine that is out of memory may stand still for this long. After a longer gap it has been idle. */
    GAP_MAX_MS = 120000,
};

void oom_volunteer(void)
{
    /* Where /proc does not allow it, the task runs all the same. */
    int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    G_GNUC_UNUSED ssize_t written = write(fd, SCORE_MAX, strlen(SCORE_MAX));
    close(fd);
}

struct oom_kills oom_kills_start(const char *path)
{
    return (struct oom_kills){.path = path, .count = -1};
}

static void read_count(struct oom_kills *kills, int64_t now_ms)
{
    g_autofree char *text = NULL;
    const char *line = g_file_get_contents(kills->path, &text, NULL, NULL) ? strstr(text, COUNT_LABEL) : NULL;
    int64_t count = line ? strtoll(line + strlen(COUNT_LABEL), NULL, 10) : kills->count;
    if (kills->count >= 0 && count > kills->count && now_ms - kills->read_at_ms <= GAP_MAX_MS)
        kills->recent_until_ms = now_ms + RECENT_MS;
    kills->count = count;
    kills->read_at_ms = now_ms;
}

void oom_kills_follow(struct oom_kills *kills, int64_t now_ms)
{
    if (now_ms - kills->read_at_ms >= READ_PERIOD_MS)
        read_count(kills, now_ms);
}

bool oom_kills_are_recent(struct oom_kills *kills, int64_t now_ms)
{
    read_count(kills, now_ms);
    return now_ms < kills->recent_until_ms;
}
