/* Real tasks through a real agent, beside starting the same processes directly. */
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/outside/rig.h"
#include "support/folder.h"

TestSuite(processes, .timeout = RIG_TIMEOUT_S);

static void run_directly(const char *command)
{
    pid_t pid;
    int status;
    cr_assert_eq(posix_spawn(&pid, "/bin/sh", NULL, NULL, (char *const *)WORDS("sh", "-c", command), environ), 0);
    cr_assert(waitpid(pid, &status, 0) == pid && status == 0);
}

Test(processes, throughput)
{
    enum { TASKS = 5000 };
    struct rig rig = rig_start(NULL);
    rig_start_agent(&rig, 64);
    double ours[RIG_ROUNDS], direct[RIG_ROUNDS];
    for (int round = 0; round < RIG_ROUNDS; round++) {
        double began = rig_seconds();
        rig_run(&rig, textf("{'command': ['/bin/true'], 'count': %d}", TASKS));
        double between = rig_seconds();
        run_directly(textf("seq %d | xargs -P 64 -n 1 /bin/true", TASKS));
        ours[round] = TASKS / (between - began);
        direct[round] = TASKS / (rig_seconds() - between);
    }
    double rate = rig_quantile(ours, RIG_ROUNDS, 0.5), floor = rig_quantile(direct, RIG_ROUNDS, 0.5);
    printf("Real tasks on 64 slots: %.0f a second; xargs -P 64 %.0f; ratio %.2f\n", rate, floor, rate / floor);
    rig_stop(&rig);
}

Test(processes, delay)
{
    enum { SAMPLES = 41 };
    struct rig rig = rig_start(NULL);
    rig_start_agent(&rig, 8);
    const char *stamp = folder_path("stamp"), *command = textf("date +%%s%%N > %s", stamp);
    double delays_ms[2][SAMPLES];
    for (int sample = 0; sample < 2 * SAMPLES; sample++) {
        unlink(stamp);
        g_usleep(20000);
        int64_t began_us = g_get_real_time();
        if (sample % 2)
            run_directly(command);
        else
            rig_run(&rig, textf("{'command': '%s'}", command));
        delays_ms[sample % 2][sample / 2] =
            (double)(g_ascii_strtoll(folder_read(stamp), NULL, 10) - began_us * 1000) / 1e6;
    }
    double ours = rig_quantile(delays_ms[0], SAMPLES, 0.5), direct = rig_quantile(delays_ms[1], SAMPLES, 0.5);
    printf("From submission to a running process: %.2f ms; spawned directly %.2f ms; ratio %.2f\n", ours, direct,
           ours / direct);
    rig_stop(&rig);
}

/* With its children: for the agent, the keeper. */
static double family_cpu_seconds(pid_t pid)
{
    double seconds = rig_cpu_seconds(pid);
    g_auto(GStrv) children = g_strsplit(folder_read(textf("/proc/%d/task/%d/children", pid, pid)), " ", 0);
    for (char **child = children; *child && **child; child++)
        seconds += rig_cpu_seconds((pid_t)g_ascii_strtoll(*child, NULL, 10));
    return seconds;
}

Test(processes, idling)
{
    enum { IDLE_S = 20 };
    struct rig rig = rig_start(NULL);
    pid_t pids[] = {rig.server->process->pid, rig_start_agent(&rig, 8)->pid};
    double before[] = {rig_cpu_seconds(pids[0]), family_cpu_seconds(pids[1])};
    g_usleep((gulong)IDLE_S * G_USEC_PER_SEC);
    printf("Idle, in percent of a core: the server %.2f, the agent %.2f\n",
           (rig_cpu_seconds(pids[0]) - before[0]) * 100 / IDLE_S,
           (family_cpu_seconds(pids[1]) - before[1]) * 100 / IDLE_S);
    rig_stop(&rig);
}
