#include "agent/keeper/process/spawn.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

/* How many threads may be waiting for their children to exec. */
enum { SPAWNS_MAX = 16 };

/* The caller and the thread each hold a reference, as either may be done with it first. */
struct spawn {
    int (*run)(const void *argument);
    void *argument;
    volatile pid_t pid; /* 0 until the caller has been answered */
    sem_t is_answered;
};

static atomic_int spawn_count;

static void answer(struct spawn *spawn, pid_t pid)
{
    spawn->pid = pid;
    sem_post(&spawn->is_answered);
}

static void release(struct spawn *spawn)
{
    g_free(spawn->argument);
    spawn_count--;
    g_atomic_rc_box_release(spawn);
}

static void start_child(void *argument)
{
    struct spawn *spawn = argument;
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork): posix_spawn() cannot do this
    pid_t pid = vfork();
    if (pid == 0) {
        answer(spawn, getpid());
        _exit(spawn->run(spawn->argument));
    }
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    if (spawn->pid == 0)
        answer(spawn, pid);
    release(spawn);
}

pid_t spawn_sharing_memory(struct thread_pool *threads, int (*run)(const void *argument), const void *argument,
                           size_t size)
{
    if (spawn_count >= SPAWNS_MAX)
        return -1;
    spawn_count++;
    struct spawn *spawn = g_atomic_rc_box_new0(struct spawn);
    spawn->run = run;
    spawn->argument = g_memdup2(argument, size);
    sem_init(&spawn->is_answered, 0, 0);
    struct error ignored;
    if (!thread_pool_run(threads, start_child, g_atomic_rc_box_acquire(spawn), &ignored)) {
        answer(spawn, -1);
        release(spawn);
    }
    while (sem_wait(&spawn->is_answered) != 0)
        continue;
    pid_t pid = spawn->pid;
    g_atomic_rc_box_release(spawn);
    return pid;
}
