#include "service/replica/core/workers.h"

#include <errno.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LOOP_END, WORKER_END };

/* Lives on the stack of the thread that waits for it. */
struct work_batch {
    void (*work)(void *argument, unsigned part);
    void *argument;
    unsigned parts, begun, ended;
    pthread_cond_t all_ended;
};

struct worker_pool {
    /* The first worker takes turns with the loop over a socket. Unlike a condition variable, that tells the kernel that
     * the waker is about to sleep, so the other gets its core and its caches instead of waiting behind Redis. */
    int turns[2];
    struct work_batch round;

    /* The others wait for parts of a search. */
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    struct work_batch *open; /* has parts that nobody has begun */
    bool closing;

    unsigned count;
    GThread *threads[];
};

static void give_turn(int end)
{
    if (TEMP_FAILURE_RETRY(write(end, "", 1)) != 1)
        g_error("cannot wake a thread: %s", g_strerror(errno));
}

/* False once the pool is closing. */
static bool await_turn(int end)
{
    char byte;
    return TEMP_FAILURE_RETRY(read(end, &byte, 1)) == 1;
}

static void *serve_rounds(void *context)
{
    struct worker_pool *pool = context;
    while (await_turn(pool->turns[WORKER_END])) {
        pool->round.work(pool->round.argument, 0);
        give_turn(pool->turns[WORKER_END]);
    }
    return NULL;
}

void workers_run(struct worker_pool *pool, void (*work)(void *argument, unsigned part), void *argument)
{
    pool->round = (struct work_batch){work, argument};
    give_turn(pool->turns[LOOP_END]);
    await_turn(pool->turns[LOOP_END]);
}

/* Called, and returns, with the lock held. */
static void run_part(struct worker_pool *pool)
{
    struct work_batch *batch = pool->open;
    unsigned part = batch->begun++;
    if (batch->begun == batch->parts)
        pool->open = NULL;
    pthread_mutex_unlock(&pool->lock);
    batch->work(batch->argument, part);
    pthread_mutex_lock(&pool->lock);
    if (++batch->ended == batch->parts)
        pthread_cond_signal(&batch->all_ended);
}

static void *serve_searches(void *context)
{
    struct worker_pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        if (pool->open)
            run_part(pool);
        else
            pthread_cond_wait(&pool->has_work, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static void share_search(void *context, void (*work)(void *argument, unsigned part), void *argument, unsigned parts)
{
    struct worker_pool *pool = context;
    struct work_batch batch = {work, argument, parts, .all_ended = PTHREAD_COND_INITIALIZER};
    if (parts == 0)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->open = &batch;
    pthread_mutex_unlock(&pool->lock);
    for (unsigned woken = 1; woken < MIN(parts, pool->count); woken++)
        pthread_cond_signal(&pool->has_work);

    pthread_mutex_lock(&pool->lock);
    while (pool->open)
        run_part(pool);
    while (batch.ended < parts)
        pthread_cond_wait(&batch.all_ended, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_destroy(&batch.all_ended);
}

struct search_workers workers_for_search(struct worker_pool *pool)
{
    return (struct search_workers){share_search, pool, pool->count};
}

struct worker_pool *workers_create(unsigned workers, struct error *error)
{
    struct worker_pool *pool = g_malloc0(sizeof *pool + workers * sizeof pool->threads[0]);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pool->turns) != 0) {
        error_system(error, "cannot make a pair of sockets");
        g_free(pool);
        return NULL;
    }
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    for (; pool->count < workers; pool->count++)
        pool->threads[pool->count] = g_thread_new("worker", pool->count == 0 ? serve_rounds : serve_searches, pool);
    return pool;
}

void workers_destroy(struct worker_pool *pool)
{
    if (!pool)
        return;
    shutdown(pool->turns[LOOP_END], SHUT_WR);
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->count; i++)
        g_thread_join(pool->threads[i]);
    close(pool->turns[LOOP_END]);
    close(pool->turns[WORKER_END]);
    g_free(pool);
}
