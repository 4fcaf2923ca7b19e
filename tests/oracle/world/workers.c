#include "oracle/world/workers.h"

struct worker_threads {
    GThreadPool *pool;
    GAsyncQueue *finished;
    void (*work)(void *argument, unsigned part);
    void *argument;
};

/* A pool's item cannot be NULL, so parts count from 1 there. */
static void work_on(gpointer item, gpointer context)
{
    struct worker_threads *threads = context;
    threads->work(threads->argument, GPOINTER_TO_UINT(item) - 1);
    g_async_queue_push(threads->finished, item);
}

/* The last part starts first, so that a result which depends on their order shows. */
static void run(void *context, void (*work)(void *argument, unsigned part), void *argument, unsigned parts)
{
    struct worker_threads *threads = context;
    threads->work = work;
    threads->argument = argument;
    for (unsigned part = parts; part > 0; part--)
        g_thread_pool_push(threads->pool, GUINT_TO_POINTER(part), NULL);
    for (unsigned part = 0; part < parts; part++)
        g_async_queue_pop(threads->finished);
}

struct search_workers threaded_workers_create(unsigned workers)
{
    struct worker_threads *threads = g_new0(struct worker_threads, 1);
    threads->pool = g_thread_pool_new(work_on, threads, (gint)workers, FALSE, NULL);
    threads->finished = g_async_queue_new();
    return (struct search_workers){run, threads, workers};
}

void threaded_workers_release(struct search_workers *threads)
{
    struct worker_threads *own = threads->context;
    g_thread_pool_free(own->pool, FALSE, TRUE);
    g_async_queue_unref(own->finished);
    g_free(own);
}
