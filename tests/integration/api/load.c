/* Everything at once on two replicas, with a change of leader in the middle. `make tsan` relies on this to keep every
 * thread of the server busy. */
#include <signal.h>

#include "support/replicas.h"
#include "support/wait.h"

TestSuite(load, .timeout = 120);

enum { NODES = 24, WAVES = 30, SUBMISSIONS = 12, TASKS = 3, JOBS = WAVES * SUBMISSIONS };

struct test_node {
    struct reply *beat;
    const char *report; /* repeated until a 200 comes */
};

struct load {
    const struct test_server *servers[2];
    unsigned turn;
    struct test_node nodes[NODES];
    struct reply *submissions[JOBS];
    unsigned submitted;
    GHashTable *attempts; /* task to the attempt that it was started as */
};

static struct reply *begin(struct load *load, struct question question)
{
    return server_begin(load->servers[load->turn++ % 7 % 2], question);
}

/* Every attempt ends as soon as it starts. */
static const char *report_after(struct load *load, const cJSON *orders)
{
    g_autoptr(GString) finished = g_string_new(NULL);
    JSON_EACH(order, json_get(orders, "start")) {
        const char *task = json_get_text(order, "task", NULL), *attempt = json_get_text(order, "id", NULL);
        const char *earlier = g_hash_table_lookup(load->attempts, task);
        cr_assert(!earlier || strcmp(earlier, attempt) == 0, "%s ran as %s and as %s", task, earlier, attempt);
        g_hash_table_insert(load->attempts, (char *)task, (char *)attempt);
        g_string_append_printf(finished, "%s{'id': '%s', 'exit_code': 0}", finished->len ? "," : "", attempt);
    }
    return jsonf("{'resources': {'cpu': 2}, 'wait': '50ms', 'finished': [%s]}", finished->str);
}

static void beat(struct load *load, int index)
{
    struct test_node *node = &load->nodes[index];
    if (!node->beat || reply_wait(node->beat)->status != 503) {
        cr_assert(!node->beat || node->beat->status == 200, "%s", node->beat->body->str);
        node->report = report_after(load, node->beat ? node->beat->json : NULL);
    }
    node->beat = begin(load, (struct question){"POST", textf("/v1/nodes/n%d/heartbeat", index), node->report});
}

static void submit(struct load *load, unsigned number)
{
    const char *job = jsonf("{'command': 'true', 'count': %d, 'user': 'u%u'}", TASKS, number % 5);
    load->submissions[number] =
        begin(load, (struct question){"POST", "/v1/jobs", job, .header = textf("Idempotency-Key: %u", number)});
}

static void look_around(struct load *load)
{
    const char *paths[] = {"/metrics", "/v1/jobs?limit=5", "/v1/nodes?limit=5", "/v1/queues", "/v1/cluster"};
    struct reply *replies[G_N_ELEMENTS(paths) + 1];
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        replies[i] = begin(load, (struct question){.path = paths[i]});
    replies[G_N_ELEMENTS(paths)] =
        begin(load, (struct question){"POST", "/v1/jobs?dry_run=true", jsonf("{'command': 'true', 'count': 99}")});
    for (size_t i = 0; i < G_N_ELEMENTS(replies); i++)
        cr_assert(reply_wait(replies[i])->status == 200 || replies[i]->status == 503, "%s", replies[i]->body->str);
}

/* Returns whether every job has been acknowledged and every task started. */
static bool wave(struct load *load)
{
    bool is_done = load->submitted == JOBS && g_hash_table_size(load->attempts) == (unsigned)JOBS * TASKS;
    for (unsigned number = 0; number < load->submitted; number++) {
        is_done &= load->submissions[number]->status / 100 == 2;
        if (load->submissions[number]->status == 503)
            submit(load, number);
    }
    for (int i = 0; i < SUBMISSIONS && load->submitted < JOBS; i++)
        submit(load, load->submitted++);
    for (int index = 0; index < NODES; index++)
        beat(load, index);
    look_around(load);
    return is_done;
}

Test(load, every_job_runs_once_while_both_replicas_serve_and_the_leader_is_deposed)
{
    struct replicas replicas = replicas_start();
    g_autoptr(GHashTable) attempts = g_hash_table_new(g_str_hash, g_str_equal);
    struct load load = {{replicas.leader, replicas.follower}, .attempts = attempts};
    begin(&load, (struct question){.path = "/v1/events"});
    begin(&load, (struct question){.path = "/v1/events"});
    for (int i = 0; i < WAVES / 2; i++)
        wave(&load);

    process_signal(replicas.leader->process, SIGSTOP);
    WAIT_UNTIL(server_metric(replicas.follower, "berth_leader") == 1);
    process_signal(replicas.leader->process, SIGCONT);
    WAIT_WITHIN(90000, wave(&load));

    for (int i = 0; i < 2; i++) {
        const char *path = "/v1/jobs?state=succeeded&limit=10000";
        WAIT_UNTIL(wave(&load) &&
                   cJSON_GetArraySize(json_get(server_ask(load.servers[i], .path = path)->json, "items")) == JOBS);
        cr_assert_null(json_first(json_get(server_get(load.servers[i], "/v1/jobs?state=pending,running"), "items")));
    }
    replicas_stop(&replicas);
}

/* With this many nodes, searches for room and for victims are shared among the workers. */
Test(load, the_workers_place_and_preempt_on_many_nodes_while_requests_are_served)
{
    enum { MANY = 300, URGENT = 40 };
    struct test_server *server = test_server_start(WORDS("--workers", "4", "--node-timeout", "1h"));
    struct load load = {{server, server}};
    server_call(server, "PUT", "/v1/queues/default", "{'preemption': {'after': 0}}");
    for (int index = 0; index < MANY; index++)
        server_beat(server, textf("n%d", index), textf("{'resources': {'cpu': 2, 'memory': '%dGi'}}", index + 1));
    server_submit(server, textf("{'command': 'true', 'count': %d}", 2 * MANY));
    WAIT_UNTIL(server_metric(server, "berth_placements_total") == 2 * MANY);

    for (int i = 1; i <= URGENT; i++) {
        const char *job = jsonf("{'command': 'true', 'priority': 1, 'resources': {'cpu': 2, 'memory': '%dMi'}}", i);
        begin(&load, (struct question){"POST", "/v1/jobs", job});
        look_around(&load);
    }
    WAIT_UNTIL(server_metric(server, "berth_evictions_total{ground=\"priority\"}") == 2 * URGENT);
    test_server_stop(server);
}
