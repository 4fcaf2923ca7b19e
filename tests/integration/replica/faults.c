/* Three replicas, three agents and one Redis run real tasks while they are killed, frozen and cut off, up to two faults
 * at a time. After every round of faults the cluster is left to recover, and is audited.
 *
 * BERTH_TEST_FAULTS sets the number of faults, and BERTH_TEST_SEED the seed. A seed fixes the sequence of faults,
 * though not the moments at which they strike. */
#include "integration/replica/faults.h"

enum { ROUND_FAULTS = 10, OVERLAP = 2, RECOVERY_MS = 60000 };
/* Its first round freezes and isolates a leader, and cuts commits both ways. */
enum { DEFAULT_SEED = 6 };

enum target { LEADER, ANY_REPLICA, AGENT, REDIS };
enum harm { KILL, RESTART, FREEZE, CUT_REQUEST, CUT_REPLY, CUT_REPLY_AND_ISOLATE, ISOLATE };

static const struct fault_kind {
    const char *name;
    enum target target;
    enum harm harm;
    int longest_ms; /* the longest outlast the lease, and an agent's the node timeout */
} kinds[] = {
    {"kill the leader", LEADER, KILL, 3000},
    {"restart the leader", LEADER, RESTART, 500},
    {"freeze the leader", LEADER, FREEZE, 4000},
    {"cut a commit on its way", LEADER, CUT_REQUEST, 1000},
    {"cut a commit's reply", LEADER, CUT_REPLY, 1000},
    {"cut a commit's reply and isolate the leader", LEADER, CUT_REPLY_AND_ISOLATE, 4000},
    {"kill a replica", ANY_REPLICA, KILL, 1000},
    {"freeze a replica", ANY_REPLICA, FREEZE, 3000},
    {"isolate a replica", ANY_REPLICA, ISOLATE, 3000},
    {"kill an agent", AGENT, KILL, 2000},
    {"restart an agent", AGENT, RESTART, 500},
    {"freeze an agent", AGENT, FREEZE, 7000},
    {"kill Redis", REDIS, KILL, 3000},
    {"restart Redis", REDIS, RESTART, 500},
    {"freeze Redis", REDIS, FREEZE, 3000},
};

struct fault {
    const struct fault_kind *kind; /* NULL while there is none */
    struct process *process;
    struct proxy *proxy;
    int64_t ends_at_ms;
};

static struct trial trial;
static struct fault faults[OVERLAP];

static struct test_server *start_replica(const char *redis_url)
{
    return test_server_start(WORDS("--redis", redis_url, "--node-timeout", "4s", "--workers", "2"));
}

static void start_cluster(void)
{
    trial.redis = redis_start(NULL);
    for (int i = 0; i < REPLICAS; i++) {
        trial.proxies[i] = proxy_start(trial.redis->port);
        trial.replicas[i] = start_replica(textf("redis://127.0.0.1:%d", proxy_port(trial.proxies[i])));
    }
    for (int i = 0; i < AGENTS; i++) {
        const char *servers = textf("%s,%s,%s", trial.replicas[i % REPLICAS]->url,
                                    trial.replicas[(i + 1) % REPLICAS]->url, trial.replicas[(i + 2) % REPLICAS]->url);
        trial.agents[i] = process_start("agent",
                                        WORDS(BERTH_PROGRAM, "agent", "--server", servers, "--name", textf("n%d", i),
                                              "--data-dir", folder_path("agent-%d", i), "--resources",
                                              textf("cpu=%d,memory=1Gi", AGENT_CORES), "--run-as", g_get_user_name()),
                                        WORDS("BERTH_TOKEN=" TEST_ADMIN_TOKEN));
    }
}

static bool is_harmed(const struct process *process)
{
    for (int i = 0; i < OVERLAP; i++)
        if (faults[i].kind && faults[i].process == process)
            return true;
    return false;
}

/* The first from `first` on that leads; or, while none does, the first that is unharmed. */
static int choose_replica(int first, bool wants_leader)
{
    int chosen = -1;
    for (int i = REPLICAS; i-- > 0;) {
        int index = (first + i) % REPLICAS;
        if (is_harmed(trial.replicas[index]->process))
            continue;
        chosen = index;
        if (wants_leader && server_metric(trial.replicas[index], "berth_leader") == 1)
            break;
    }
    return chosen;
}

static void aim(struct fault *fault, enum target target, int first)
{
    if (target == REDIS) {
        fault->process = trial.redis->process;
    } else if (target == AGENT) {
        fault->process = trial.agents[(first + is_harmed(trial.agents[first % AGENTS])) % AGENTS];
    } else {
        int index = choose_replica(first, target == LEADER);
        fault->process = trial.replicas[index]->process;
        fault->proxy = trial.proxies[index];
    }
}

static void strike(const struct fault *fault)
{
    enum harm harm = fault->kind->harm;
    if (harm == KILL)
        process_kill(fault->process);
    else if (harm == RESTART)
        process_signal(fault->process, SIGTERM);
    else if (harm == FREEZE)
        process_signal(fault->process, SIGSTOP);
    else if (harm == ISOLATE)
        proxy_block(fault->proxy);
    else
        proxy_cut_at(fault->proxy, "HSET", harm == CUT_REQUEST ? PROXY_CUT_REQUEST : PROXY_CUT_REPLY,
                     harm == CUT_REPLY_AND_ISOLATE);
}

static void heal_if_due(struct fault *fault)
{
    if (!fault->kind || clock_monotonic_ms() < fault->ends_at_ms)
        return;
    enum harm harm = fault->kind->harm;
    if (harm == KILL || harm == RESTART) {
        if (process_is_running(fault->process))
            return;
        process_restart(fault->process);
    } else if (harm == FREEZE) {
        process_signal(fault->process, SIGCONT);
    } else {
        trial.totals.cuts += harm != ISOLATE && proxy_has_cut(fault->proxy);
        proxy_mend(fault->proxy);
    }
    fault->kind = NULL;
}

static void expect_alive(struct process *process)
{
    if (!is_harmed(process) && !process_is_running(process))
        cr_assert_fail("%s ended by itself, with %d: %s", process->argv[1], process->status, process_log(process));
}

/* Returns true, for use in a condition. */
static bool step(bool adds_work)
{
    for (int i = 0; i < OVERLAP; i++)
        heal_if_due(&faults[i]);
    for (int i = 0; i < REPLICAS; i++)
        expect_alive(trial.replicas[i]->process);
    for (int i = 0; i < AGENTS; i++)
        expect_alive(trial.agents[i]);
    workload_step(&trial, adds_work);
    return true;
}

static void add_fault(unsigned number)
{
    const struct fault_kind *kind = &kinds[g_rand_int_range(trial.fault_chance, 0, G_N_ELEMENTS(kinds))];
    int first = g_rand_int_range(trial.fault_chance, 0, REPLICAS),
        lasts_ms = g_rand_int_range(trial.fault_chance, 200, kind->longest_ms);
    int64_t begins_at_ms = clock_monotonic_ms() + g_rand_int_range(trial.fault_chance, 100, 1200);
    struct fault *fault = &faults[number % OVERLAP];
    WAIT_UNTIL(step(true) && clock_monotonic_ms() >= begins_at_ms && !fault->kind &&
               !(kind->target == REDIS && is_harmed(trial.redis->process)));

    aim(fault, kind->target, first);
    fault->kind = kind;
    fault->ends_at_ms = clock_monotonic_ms() + lasts_ms;
    strike(fault);
    cr_log_info("fault %u: %s for %d ms (%s)", number, kind->name, lasts_ms, fault->process->log_path);
}

static bool has_recovered(void)
{
    for (int i = 0; i < REPLICAS; i++)
        if (!test_server_is_ready(trial.replicas[i]))
            return false;
    const cJSON *cluster = server_ask(trial.replicas[0], .path = "/v1/cluster")->json,
                *tasks = json_get(cluster, "tasks");
    return json_get_integer(json_get(cluster, "nodes"), "ready", 0) == AGENTS &&
           json_get_integer(tasks, "pending", 1) == 0 && json_get_integer(tasks, "running", 1) == 0;
}

/* A write that got no answer may still be on its way, so the view of the fresh replica is taken before and after. */
static bool replicas_equal(const struct test_server *fresh)
{
    g_autofree char *before = workload_view(&trial, fresh);
    for (int i = 0; i < REPLICAS; i++) {
        g_autofree char *view = workload_view(&trial, trial.replicas[i]);
        if (g_str_equal(view, before))
            continue;
        g_autofree char *after = workload_view(&trial, fresh);
        if (!g_str_equal(after, before))
            return false;
        cr_assert_fail("replica %d differs from a fresh load: see %s and %s, with BERTH_TEST_KEEP", i,
                       folder_write("replica.json", view), folder_write("fresh.json", before));
    }
    return true;
}

static void recover_and_audit(void)
{
    WAIT_UNTIL(step(true) && !faults[0].kind && !faults[1].kind);
    WAIT_WITHIN(RECOVERY_MS, step(false) && workload_is_answered(&trial) && has_recovered());
    struct test_server *fresh = start_replica(trial.redis->url);
    WAIT_WITHIN(RECOVERY_MS, step(false) && replicas_equal(fresh) && has_recovered());
    workload_audit(&trial, fresh);
    test_server_stop(fresh);
}

static unsigned setting(const char *name, unsigned otherwise)
{
    return g_getenv(name) ? (unsigned)g_ascii_strtoull(g_getenv(name), NULL, 10) : otherwise;
}

Test(faults, nothing_acknowledged_is_lost_nothing_runs_twice_and_the_replicas_agree, .timeout = 120)
{
    unsigned seed = setting("BERTH_TEST_SEED", DEFAULT_SEED), count = setting("BERTH_TEST_FAULTS", ROUND_FAULTS);
    cr_log_info("seed %u", seed);
    trial.fault_chance = g_rand_new_with_seed(seed);
    trial.work_chance = g_rand_new_with_seed(~seed);
    trial.submissions = g_ptr_array_new();
    trial.runs_path = folder_write("runs", "");
    start_cluster();
    for (unsigned number = 1; number <= count; number++) {
        add_fault(number);
        if (number % ROUND_FAULTS == 0 || number == count)
            recover_and_audit();
    }
    cr_expect_gt(trial.totals.attempts, 0);
    cr_log_info("%u faults, %u commits cut; %u jobs acknowledged and %u left unanswered; %u attempts, %u of them lost",
                count, trial.totals.cuts, trial.totals.acknowledged, trial.totals.unanswered, trial.totals.attempts,
                trial.totals.lost_attempts);
    for (int i = 0; i < REPLICAS; i++)
        test_server_stop(trial.replicas[i]);
}
