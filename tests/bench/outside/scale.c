/* A million tasks, and a million jobs. */
#include <hiredis/hiredis.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "bench/outside/rig.h"
#include "support/redis.h"
#include "support/wait.h"

TestSuite(scale, .timeout = RIG_TIMEOUT_S);

enum { MILLION = 1000000, WAIT_MS = 300000 };

static redisContext *connect_to(const struct redis *redis)
{
    redisContext *context = redisConnect("127.0.0.1", redis->port);
    cr_assert(context && !context->err);
    return context;
}

/* A million fields of a hash, a thousand to a command, each command synced. */
static double raw_writes_a_second(void)
{
    enum { BATCH = 1000, WORD_COUNT = 2 + 2 * BATCH };
    struct redis *redis = redis_start(WORDS("--appendfsync", "always"));
    redisContext *context = connect_to(redis);
    g_autofree char *value = g_strnfill(60, 'x');
    static char keys[BATCH][16];
    static const char *words[WORD_COUNT] = {"HSET", "records"};
    double began = rig_seconds();
    for (int field = 0; field < MILLION; field++) {
        int at = field % BATCH;
        snprintf(keys[at], sizeof keys[at], "%012d", field);
        words[2 + 2 * at] = keys[at];
        words[3 + 2 * at] = value;
        if (at == BATCH - 1)
            freeReplyObject(redisCommandArgv(context, WORD_COUNT, words, NULL));
    }
    double rate = MILLION / (rig_seconds() - began);
    cr_assert_str_eq(redis_call(redis, "HLEN records"), "1000000");
    redisFree(context);
    process_kill(redis->process);
    return rate;
}

struct prober {
    struct client *client;
    atomic_bool stops;
    GArray *seconds;
};

/* A node with no room, so that no answer has orders. */
static void *send_heartbeats(void *context)
{
    struct prober *prober = context;
    struct client_request beat = {"POST", "/v1/nodes/probe/heartbeat"};
    for (struct error error; !atomic_load(&prober->stops); g_usleep(2000)) {
        double began = rig_seconds();
        double took = client_send(prober->client, &beat, NULL, &error) ? rig_seconds() - began : G_MAXDOUBLE;
        g_array_append_val(prober->seconds, took);
    }
    return NULL;
}

/* 20 tasks a node, with 64 different requests, from 200 users in 10 queues. */
static GString *workload(const struct rig *rig, int nodes)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    GString *jobs = g_string_new(NULL);
    for (int queue = 0; queue < 10; queue++)
        rig_send(rig, "PUT", textf("/v1/queues/team%d", queue), textf("{'weight': %d}", 1 + queue % 3));
    for (int job = 0; job < 1000; job++) {
        int cpu_milli = 500 * g_rand_int_range(chance, 1, 9), memory_gib = g_rand_int_range(chance, 1, 9);
        g_string_append_printf(jobs,
                               "%c{'command': 'true', 'count': %d, 'queue': 'team%d', 'user': 'user%d', "
                               "'resources': {'cpu': '%dm', 'memory': '%dGi'}}",
                               job ? ',' : '[', nodes / 50, job % 10, job % 200, cpu_milli, memory_gib);
    }
    return g_string_append_c(jobs, ']');
}

static double placements_a_second(int nodes)
{
    struct rig rig = rig_start(NULL);
    rig_add_nodes(&rig, nodes, "{'cpu': 64, 'memory': '256Gi'}");
    rig_send(&rig, "POST", "/v1/nodes/probe/heartbeat", "{'resources': {'cpu': 0.1}}");
    g_autoptr(GString) jobs = workload(&rig, nodes);
    struct prober prober = {rig_connect(&rig), false, g_array_new(FALSE, FALSE, sizeof(double))};
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, send_heartbeats, &prober), 0);

    double began = rig_seconds();
    rig_send(&rig, "POST", "/v1/jobs", jobs->str);
    WAIT_WITHIN(WAIT_MS, rig_running(&rig) == INT64_C(20) * nodes);
    double rate = 20.0 * nodes / (rig_seconds() - began);

    atomic_store(&prober.stops, true);
    pthread_join(thread, NULL);
    printf("Durable placements on %d nodes: %.0f a second; 99%% of %u heartbeats meanwhile took at most %.1f ms\n",
           nodes, rate, prober.seconds->len,
           1000 * rig_quantile((double *)(void *)prober.seconds->data, prober.seconds->len, 0.99));
    g_array_unref(prober.seconds);
    client_free(prober.client);
    rig_stop(&rig);
    return rate;
}

Test(scale, placements)
{
    double floor = raw_writes_a_second(), small = placements_a_second(5000), large = placements_a_second(50000);
    printf("Redis alone: %.0f writes a second; ratio %.2f. With ten times the nodes a placement costs %.2f times\n",
           floor, large / floor, small / large);
}

static double seconds_to_place(const struct rig *rig)
{
    int64_t before = rig_running(rig);
    double began = rig_seconds();
    rig_send(rig, "POST", "/v1/jobs", "{'command': 'true'}");
    WAIT_UNTIL(rig_running(rig) > before);
    return rig_seconds() - began;
}

Test(scale, backlog)
{
    enum { NODES = 1000, SAMPLES = 301 };
    struct rig rigs[] = {rig_start(NULL), rig_start(NULL)};
    for (int at = 0; at < 2; at++) {
        rig_add_nodes(&rigs[at], NODES, "{'cpu': 640, 'gpu': 1}");
        rig_send(&rigs[at], "POST", "/v1/jobs",
                 textf("{'command': 'true', 'count': %d, 'resources': {'gpu': 1}}", NODES));
        WAIT_UNTIL(rig_running(&rigs[at]) == NODES);
    }
    int64_t before = rig_resident_bytes(rigs[1].server->process->pid);
    rig_add_backlog(&rigs[1], MILLION);
    printf("Memory for each of a million waiting jobs: %.0f bytes\n",
           (double)(rig_resident_bytes(rigs[1].server->process->pid) - before) / MILLION);

    static double seconds[2][SAMPLES];
    for (int sample = 0; sample < 2 * SAMPLES; sample++)
        seconds[sample % 2][sample / 2] = seconds_to_place(&rigs[sample % 2]);
    double alone = rig_quantile(seconds[0], SAMPLES, 0.5), behind = rig_quantile(seconds[1], SAMPLES, 0.5);
    printf("Placing a job behind a million blocked ones: %.2f ms; behind none %.2f ms; ratio %.2f\n", behind * 1000,
           alone * 1000, behind / alone);
    rig_stop(&rigs[0]);
    rig_stop(&rigs[1]);
}

static double seconds_to_scan(const struct redis *redis)
{
    redisContext *context = connect_to(redis);
    char cursor[24] = "0";
    size_t words = 0;
    double began = rig_seconds();
    do {
        redisReply *page = redisCommand(context, "HSCAN {berth}:records:jobs %s COUNT 2000", cursor);
        g_strlcpy(cursor, page->element[0]->str, sizeof cursor);
        words += page->element[1]->elements;
        freeReplyObject(page);
    } while (strcmp(cursor, "0") != 0);
    double seconds = rig_seconds() - began;
    cr_assert_geq(words, (size_t)2 * MILLION);
    redisFree(context);
    return seconds;
}

Test(scale, loading)
{
    struct redis *redis = redis_start(WORDS("--appendonly", "no"));
    struct rig first = rig_start(WORDS("--redis", redis->url, "--redis-allow-loss"));
    rig_add_backlog(&first, MILLION);
    double scans[RIG_ROUNDS], loads[RIG_ROUNDS];
    for (int round = 0; round < RIG_ROUNDS; round++) {
        scans[round] = seconds_to_scan(redis);
        double began = rig_seconds();
        struct rig replica = rig_start(WORDS("--redis", redis->url, "--redis-allow-loss"));
        loads[round] = rig_seconds() - began;
        rig_stop(&replica);
    }
    double load = rig_quantile(loads, RIG_ROUNDS, 0.5), scan = rig_quantile(scans, RIG_ROUNDS, 0.5);
    printf("A replica loads a million jobs in %.2f s; a bare scan takes %.2f s; ratio %.2f\n", load, scan, load / scan);
    rig_stop(&first);
}
