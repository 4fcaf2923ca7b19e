/* The kernel's OOM killer: having it take tasks first, and noticing that it has. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define OOM_KILLS_PATH "/proc/vmstat"

enum oom_cause {
    OOM_NONE,
    OOM_OWN_LIMIT,
    OOM_NODE, /* the machine, or a cgroup around all of its tasks, had none left */
};

/* Puts the calling process, and those that it starts, before the agent, the keeper and the system's services. Among
 * such processes the largest still goes first. Safe between fork and exec. */
void oom_volunteer(void);

/* Follows the machine's count of OOM kills. Times are by the monotonic clock. */
struct oom_kills {
    const char *path;
    int64_t count; /* -1 before the first reading */
    int64_t read_at_ms, recent_until_ms;
};

/* Borrows `path`, a file like OOM_KILLS_PATH. */
struct oom_kills oom_kills_start(const char *path);
/* To be called every few seconds while tasks run. Calling it more often costs nothing. */
void oom_kills_follow(struct oom_kills *kills, int64_t now_ms);
/* Whether there has been one in the last few seconds. */
bool oom_kills_are_recent(struct oom_kills *kills, int64_t now_ms);
