#include "base/readiness.h"

#include <systemd/sd-daemon.h>

#include "base/clock.h"

struct readiness readiness_begin(int64_t patience_ms)
{
    return (struct readiness){.patient_until_ms = clock_monotonic_ms() + patience_ms};
}

void readiness_report(struct readiness *readiness, const char *trouble)
{
    if (!readiness)
        return;
    bool starts = !readiness->has_started && (!trouble || clock_monotonic_ms() >= readiness->patient_until_ms);
    guint trouble_hash = trouble ? g_str_hash(trouble) : 0;
    if (!starts && trouble_hash == readiness->trouble_hash)
        return;
    readiness->has_started |= starts;
    readiness->trouble_hash = trouble_hash;
    /* Each line of the message is an order to the manager, and the trouble may quote another machine. */
    g_autofree char *status = g_strdelimit(g_strdup(trouble ? trouble : ""), "\r\n", ' ');
    sd_notifyf(false, "%sSTATUS=%s", starts ? "READY=1\n" : "", status);
}
