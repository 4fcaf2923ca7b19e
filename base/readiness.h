/* Tells a service manager when a daemon has started, and what troubles it, by systemd's sd_notify protocol. Without a
 * manager that listens, it does nothing.
 *
 * `systemctl start`, a package's upgrade and the boot all wait for that word. A daemon gives it as soon as it works. If
 * it cannot work for want of another service, it gives it when its patience ends: being killed for a slow start would
 * mend nothing, and it goes on trying. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct readiness {
    int64_t patient_until_ms; /* by the monotonic clock */
    bool has_started;
    guint trouble_hash; /* of the last one that was told, or 0 */
};

struct readiness readiness_begin(int64_t patience_ms);

/* `trouble` is why the daemon does not work, or NULL if it does. Only changes are passed on, so a loop may call this at
 * every turn. `readiness` may be NULL. */
void readiness_report(struct readiness *readiness, const char *trouble);
