#include "oracle/world/workers.h"

struct crew {
    GThreadPool *pool;
    GAsyncQueue *finished;
    void (*work)(void *argument, unsigned part);
    void *argument;
};

/* A pool's item cannot be NULL, so parts count from 1 there. */
static void work_on(gpointer item, gpointer context)
{
    struct crew *crew = context;
    crew->work(crew->argument, GPOINTER_TO_UINT(item) - 1);
    g_async_queue_push(crew->finished, item);
}

/* The last part starts first, so that a result which depends on their order shows. */
static void run(void *context, void (*work)(void *argument, unsigned part), void *argument, unsigned parts)
{
    struct crew *crew = context;
    crew->work = work;
    crew->argument = argument;
    for (unsigned part = parts; part > 0; part--)
        g_thread_pool_push(crew->pool, GUINT_TO_POINTER(part), NULL);
    for (unsigned part = 0; part < parts; part++)
        g_async_queue_pop(crew->finished);
}

struct search_crew threaded_crew_create(unsigned workers)
{
    struct crew *crew = g_new0(struct crew, 1);
    crew->pool = g_thread_pool_new(work_on, crew, (gint)workers, FALSE, NULL);
    crew->finished = g_async_queue_new();
    return (struct search_crew){run, crew, workers};
}

void threaded_crew_release(struct search_crew *crew)
{
    struct crew *own = crew->context;
    g_thread_pool_free(own->pool, FALSE, TRUE);
    g_async_queue_unref(own->finished);
    g_free(own);
}
