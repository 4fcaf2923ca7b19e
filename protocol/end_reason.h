/* Why an attempt ended. Some reasons a node finds by itself. The others the server gives when it orders a stop, and the
 * node repeats them in its report. */
#pragma once

/* The server stores these numbers, so a new reason goes last. Everywhere else a reason travels by its name. */
enum end_reason {
    REASON_NONE,
    REASON_EXITED,
    REASON_LAUNCH_FAILED,
    REASON_TIME_LIMIT,
    REASON_OUT_OF_MEMORY,
    REASON_UNHEALTHY,
    REASON_CANCELLED,
    REASON_PREEMPTED,
    REASON_DRAINED,
    REASON_LOST,
    REASON_GANG_BROKEN,
    REASON_REPLACED,
    REASON_REQUEUED,
    REASON_GANG_ENDED,
};

/* Indexed by the enum, and ends with NULL. The name of REASON_NONE is "". */
extern const char *const END_REASON_NAMES[];

/* For a node, which must repeat the reason of a stop even if a later release invented it. A name that is not in the
 * list gets a number beyond the enum, which only this process's end_reason_name() understands. Never REASON_NONE. */
enum end_reason end_reason_intern(const char *name);
const char *end_reason_name(enum end_reason reason);
