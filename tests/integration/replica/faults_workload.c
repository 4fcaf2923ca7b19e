/* The work of the fault test, and its audit. */
#include "integration/replica/faults.h"

enum { SUBMIT_PAUSE_MS = 120 };

struct submission {
    const char *name, *body;
    bool has_key; /* it is then repeated until it is acknowledged; without, it is sent once */
    struct reply *reply;
    const char *id; /* once it is acknowledged */
};

/* A task writes its own start and end, also when it is stopped. */
static const char script[] = "run=$BERTH_NODE,$BERTH_JOB_ID.$BERTH_TASK_INDEX,$BERTH_ATTEMPT;"
                             "note() { echo $1 $CORES $run >>$RUNS; }; leave() { note end; }; quit() { exit 143; };"
                             "trap leave EXIT; trap quit TERM; note start; sleep $PAUSE";

static const struct test_server *any_replica(struct trial *trial)
{
    return trial->replicas[g_rand_int_range(trial->work_chance, 0, REPLICAS)];
}

static void send_submission(struct trial *trial, struct submission *submission)
{
    const char *key = submission->has_key ? textf("Idempotency-Key: %s", submission->name) : NULL;
    submission->reply =
        server_begin(any_replica(trial), (struct question){"POST", "/v1/jobs", submission->body, .header = key});
}

static void add_submission(struct trial *trial)
{
    GRand *chance = trial->work_chance;
    struct submission *submission = g_new0(struct submission, 1);
    int cores = g_rand_int_range(chance, 1, 3), count = g_rand_int_range(chance, 1, 3);
    submission->name = textf("job-%u", trial->submissions->len);
    submission->has_key = g_rand_boolean(chance);
    submission->body =
        jsonf("{'name': '%s', 'count': %d, 'resources': {'cpu': %d}, 'command': '%s', "
              "'env': {'CORES': '%d', 'RUNS': '%s', 'PAUSE': '0.%d'}}",
              submission->name, count, cores, script, cores, trial->runs_path, g_rand_int_range(chance, 0, 8));
    g_ptr_array_add(trial->submissions, submission);
    send_submission(trial, submission);
}

/* Whether these take effect does not matter, so long as all replicas agree. */
static void add_change(struct trial *trial, const char *job)
{
    int choice = g_rand_int_range(trial->work_chance, 0, 20);
    if (choice == 0)
        server_begin(any_replica(trial), (struct question){"DELETE", textf("/v1/jobs/%s", job)});
    else if (choice == 1)
        server_begin(any_replica(trial),
                     (struct question){"PATCH", textf("/v1/jobs/%s", job), jsonf("{'priority': 5}")});
    else if (choice == 2)
        server_begin(any_replica(trial),
                     (struct question){"PUT", "/v1/queues/other", jsonf("{'weight': %u}", trial->submissions->len)});
}

static void take_answer(struct trial *trial, struct submission *submission)
{
    const struct reply *reply = g_steal_pointer(&submission->reply);
    if (reply->is_whole && reply->status != 503) {
        cr_assert(reply->status / 100 == 2, "%s: %s", submission->name, reply->body->str);
        submission->id = json_get_text(reply->json, "id", NULL);
        trial->totals.acknowledged++;
        add_change(trial, submission->id);
    } else if (!submission->has_key) {
        trial->totals.unanswered++;
    }
}

void workload_step(struct trial *trial, bool adds_work)
{
    bool is_time = clock_monotonic_ms() >= trial->submit_at_ms;
    if (is_time)
        trial->submit_at_ms = clock_monotonic_ms() + SUBMIT_PAUSE_MS;
    for (guint i = trial->audited; i < trial->submissions->len; i++) {
        struct submission *submission = trial->submissions->pdata[i];
        if (submission->reply && reply_poll(submission->reply)->is_done)
            take_answer(trial, submission);
        else if (!submission->reply && !submission->id && submission->has_key && is_time)
            send_submission(trial, submission);
    }
    if (is_time && adds_work)
        add_submission(trial);
}

bool workload_is_answered(const struct trial *trial)
{
    for (guint i = trial->audited; i < trial->submissions->len; i++) {
        const struct submission *submission = trial->submissions->pdata[i];
        if (submission->reply || (submission->has_key && !submission->id))
            return false;
    }
    return true;
}

/* Returns the runs that started, each as "NODE,TASK,ATTEMPT". */
static GHashTable *audit_runs(const struct trial *trial)
{
    GHashTable *started = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int busy_cores[AGENTS] = {0};
    g_auto(GStrv) lines = g_strsplit(folder_read(trial->runs_path), "\n", 0);
    for (char **line = lines; *line && **line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", 0);
        cr_assert_eq(g_strv_length(words), 3, "%s", *line);
        const char *run = words[2];
        int cores = words[1][0] - '0', node = run[1] - '0';
        if (g_str_equal(words[0], "end")) {
            busy_cores[node] -= g_hash_table_contains(started, run) ? cores : 0;
            continue;
        }
        for (int other = 0; other < AGENTS; other++) {
            g_autofree char *twin = g_strdup_printf("n%d%s", other, run + 2);
            if (g_hash_table_contains(started, twin))
                cr_assert_fail("%s started twice", run);
        }
        g_hash_table_add(started, g_strdup(run));
        if ((busy_cores[node] += cores) > AGENT_CORES)
            cr_assert_fail("%s overfilled its node", run);
    }
    return started;
}

static const cJSON *tasks_of(const struct test_server *server, const char *job)
{
    return json_get(server_get(server, textf("/v1/jobs/%s/tasks", job)), "items");
}

static void audit_task(struct trial *trial, const cJSON *task, GHashTable *started)
{
    const char *id = json_get_text(task, "id", ""), *state = json_get_text(task, "state", "");
    cr_assert(g_str_equal(state, "succeeded") || g_str_equal(state, "cancelled"), "%s: %s", id, cJSON_Print(task));
    JSON_EACH(attempt, json_get(task, "attempts")) {
        const char *reason = json_get_text(attempt, "reason", "");
        const char *run =
            textf("%s,%s,%d", json_get_text(attempt, "node", ""), id, (int)json_get_integer(attempt, "number", -1));
        cr_assert(!g_str_equal(reason, "exited") || g_hash_table_contains(started, run), "%s never ran", run);
        cr_assert(!attempt->next || g_str_equal(reason, "lost"), "%s was repeated after %s", run, reason);
        trial->totals.attempts++;
        trial->totals.lost_attempts += g_str_equal(reason, "lost");
    }
}

void workload_audit(struct trial *trial, const struct test_server *server)
{
    g_autoptr(GHashTable) started = audit_runs(trial), ids = g_hash_table_new(g_str_hash, g_str_equal);
    JSON_EACH(job, json_get(server_get(server, "/v1/jobs?limit=10000"), "items")) {
        const char *name = json_get_text(job, "name", "");
        if (!g_hash_table_insert(ids, (char *)name, (char *)json_get_text(job, "id", "")))
            cr_assert_fail("%s was submitted twice", name);
    }
    for (guint i = 0; i < trial->submissions->len; i++) {
        const struct submission *submission = trial->submissions->pdata[i];
        const char *id = g_hash_table_lookup(ids, submission->name);
        if (submission->id && g_strcmp0(id, submission->id) != 0)
            cr_assert_fail("%s was acknowledged as %s, and is missing", submission->name, submission->id);
        JSON_EACH(task, id && i >= trial->audited ? tasks_of(server, id) : NULL)
            audit_task(trial, task, started);
    }
    trial->audited = trial->submissions->len;
}

static void append_view(GString *view, const cJSON *part)
{
    char *text = cJSON_Print(part);
    g_string_append(view, text);
    cJSON_free(text);
}

char *workload_view(const struct trial *trial, const struct test_server *server)
{
    GString *view = g_string_new(NULL);
    const cJSON *cluster = server_get(server, "/v1/cluster"), *nodes = server_get(server, "/v1/nodes");
    cJSON_DeleteItemFromObject((cJSON *)cluster, "replica");
    cJSON_DeleteItemFromObject((cJSON *)cluster, "leader");
    JSON_EACH(node, json_get(nodes, "items"))
        cJSON_DeleteItemFromObject((cJSON *)node, "last_heartbeat_at");
    append_view(view, cluster);
    append_view(view, nodes);
    append_view(view, server_get(server, "/v1/queues"));
    append_view(view, server_get(server, "/v1/reservations"));
    /* The jobs of earlier rounds were compared then, and have not changed. */
    const cJSON *jobs = server_get(server, textf("/v1/jobs?limit=%u", trial->submissions->len - trial->audited + 1));
    append_view(view, jobs);
    JSON_EACH(job, json_get(jobs, "items"))
        append_view(view, tasks_of(server, json_get_text(job, "id", "")));
    return g_string_free(view, false);
}
