#include "protocol/end_reason.h"

#include "base/text.h"

#include <glib.h>

const char *const END_REASON_NAMES[] = {
    [REASON_NONE] = "",
    [REASON_EXITED] = "exited",
    [REASON_LAUNCH_FAILED] = "launch_failed",
    [REASON_TIME_LIMIT] = "time_limit",
    [REASON_OUT_OF_MEMORY] = "out_of_memory",
    [REASON_UNHEALTHY] = "unhealthy",
    [REASON_CANCELLED] = "cancelled",
    [REASON_PREEMPTED] = "preempted",
    [REASON_DRAINED] = "drained",
    [REASON_LOST] = "lost",
    [REASON_GANG_BROKEN] = "gang_broken",
    [REASON_REPLACED] = "replaced",
    [REASON_REQUEUED] = "requeued",
    [REASON_GANG_ENDED] = "gang_ended",
    NULL,
};

enum { KNOWN_COUNT = G_N_ELEMENTS(END_REASON_NAMES) - 1 };

enum end_reason end_reason_intern(const char *name)
{
    int known = text_index(name, END_REASON_NAMES);
    return known > REASON_NONE ? (enum end_reason)known : (enum end_reason)(KNOWN_COUNT + g_quark_from_string(name));
}

const char *end_reason_name(enum end_reason reason)
{
    unsigned number = reason;
    return number < KNOWN_COUNT ? END_REASON_NAMES[number] : g_quark_to_string(number - KNOWN_COUNT);
}
