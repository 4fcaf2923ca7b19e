#include "agent/keeper/process/spawn.h"

#include <glib.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

enum { THREAD_COUNT = 16 };

/* A thread lasts as long as the spawner, because a child that has asked for PR_SET_PDEATHSIG would die with it. */
struct worker {
    GThread *thread;
    atomic_bool is_busy;
    sem_t asked, answered;
    int (*run)(const void *argument); /* NULL asks it to end */
    void *argument;
    volatile pid_t pid; /* 0 until it has answered */
};

struct spawner {
    struct worker workers[THREAD_COUNT];
};

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static void answer(struct worker *worker, pid_t pid)
{
    worker->pid = pid;
    sem_post(&worker->answered);
}

static void spawn(struct worker *worker)
{
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork): posix_spawn() cannot do this
    pid_t pid = vfork();
    if (pid == 0) {
        answer(worker, getpid());
        _exit(worker->run(worker->argument));
    }
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    if (worker->pid == 0)
        answer(worker, pid);
}

static void *work(void *context)
{
    struct worker *worker = context;
    for (wait_for(&worker->asked); worker->run; wait_for(&worker->asked)) {
        spawn(worker);
        g_free(worker->argument);
        worker->is_busy = false;
    }
    return NULL;
}

struct spawner *spawner_new(void)
{
    struct spawner *spawner = g_new0(struct spawner, 1);
    for (struct worker *worker = spawner->workers; worker < spawner->workers + THREAD_COUNT; worker++) {
        sem_init(&worker->asked, 0, 0);
        sem_init(&worker->answered, 0, 0);
    }
    return spawner;
}

void spawner_free(struct spawner *spawner)
{
    for (struct worker *worker = spawner->workers; worker < spawner->workers + THREAD_COUNT; worker++) {
        if (!worker->thread)
            continue;
        while (worker->is_busy)
            g_thread_yield();
        worker->run = NULL;
        sem_post(&worker->asked);
        g_thread_join(worker->thread);
    }
    g_free(spawner);
}

static struct worker *find_idle(struct spawner *spawner)
{
    for (struct worker *worker = spawner->workers; worker < spawner->workers + THREAD_COUNT; worker++) {
        if (worker->is_busy)
            continue;
        if (!worker->thread)
            worker->thread = g_thread_try_new("berth-spawner", work, worker, NULL);
        return worker->thread ? worker : NULL;
    }
    return NULL;
}

pid_t spawner_start(struct spawner *spawner, int (*run)(const void *argument), const void *argument, size_t size)
{
    struct worker *worker = find_idle(spawner);
    if (!worker)
        return -1;
    worker->is_busy = true;
    worker->run = run;
    worker->argument = g_memdup2(argument, size);
    worker->pid = 0;
    sem_post(&worker->asked);
    wait_for(&worker->answered);
    return worker->pid;
}
