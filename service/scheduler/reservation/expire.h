/* Ends the reservations that are no longer needed, no longer fit, or have run out. */
#pragma once

struct scheduler;

/* Lowers `next_cycle_ms` to the next expiry. */
void expire_reservations(struct scheduler *scheduler);
