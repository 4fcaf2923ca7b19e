#include "cli/flags/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

static void (*_Atomic handler)(void *context);
static void *_Atomic handler_context;
static atomic_bool deferred;

static void on_signal(int number)
{
    (void)number;
    int saved = errno;
    void (*stop)(void *context) = handler;
    if (stop)
        stop(handler_context);
    else
        deferred = true;
    errno = saved;
}

void signals_on_stop(void (*stop)(void *context), void *context)
{
    handler_context = context;
    handler = stop;
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART}, hang_up;
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGHUP, NULL, &hang_up);
    if (hang_up.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
    if (stop && atomic_exchange(&deferred, false))
        stop(context);
}

void signals_defer(void)
{
    signals_on_stop(NULL, NULL);
}
