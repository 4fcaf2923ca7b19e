/* The signals that ask a command to stop: SIGTERM, SIGINT, and SIGHUP unless it is being ignored, as under nohup. */
#pragma once

/* Calls `stop` for each, in a signal handler. One that came while they were deferred is delivered now. */
void signals_on_stop(void (*stop)(void *context), void *context);
/* Keeps them for the next signals_on_stop(): before there is something to stop, and before it is freed. */
void signals_defer(void);
