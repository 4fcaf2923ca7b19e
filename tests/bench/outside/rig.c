#include "bench/outside/rig.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "support/folder.h"

struct client *rig_connect(const struct rig *rig)
{
    struct error error;
    struct client *client = client_new(&(struct client_config){rig->server->url, TEST_ADMIN_TOKEN}, &error);
    cr_assert(client, "%s", error.message);
    return client;
}

struct rig rig_start(const char *const *flags)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "--node-timeout", "1h", NULL);
    if (flags)
        g_strv_builder_addv(builder, (const char **)flags);
    g_auto(GStrv) all = g_strv_builder_end(builder);
    struct rig rig = {test_server_start((const char *const *)all)};
    rig.client = rig_connect(&rig);
    return rig;
}

void rig_stop(struct rig *rig)
{
    client_free(rig->client);
    process_kill(rig->server->process);
}

struct process *rig_start_agent_with(const struct rig *rig, int cores, const char *flag)
{
    struct process *agent = process_start("agent",
                                          WORDS(BERTH_PROGRAM, "agent", "--server", rig->server->url, "--name", "real",
                                                "--run-as", g_get_user_name(), "--data-dir", folder_path("agent"),
                                                "--resources", textf("cpu=%d", cores), flag),
                                          WORDS("BERTH_TOKEN=" TEST_ADMIN_TOKEN));
    rig_run(rig, "{'command': ['/bin/true']}");
    return agent;
}

struct process *rig_start_agent(const struct rig *rig, int cores)
{
    return rig_start_agent_with(rig, cores, NULL);
}

static void call(const struct rig *rig, const char *method, const char *path, const char *body, cJSON **answer)
{
    g_autofree char *json = g_strdelimit(g_strdup(body ? body : ""), "'", '"');
    struct error error;
    if (!client_send(rig->client, &(struct client_request){method, path, .body = {json, strlen(json)}}, answer, &error))
        cr_assert_fail("%s %s: %s", method, path, error.message);
}

cJSON *rig_call(const struct rig *rig, const char *method, const char *path, const char *body)
{
    cJSON *answer = NULL;
    call(rig, method, path, body, &answer);
    return answer;
}

void rig_send(const struct rig *rig, const char *method, const char *path, const char *body)
{
    call(rig, method, path, body, NULL);
}

void rig_run(const struct rig *rig, const char *job)
{
    g_autoptr(cJSON) submitted = rig_call(rig, "POST", "/v1/jobs", job);
    g_autoptr(cJSON) ended =
        rig_call(rig, "GET", textf("/v1/jobs/%s?wait=25s", json_get_text(submitted, "id", "")), NULL);
    cr_assert_str_eq(json_get_text(ended, "state", ""), "succeeded");
}

void rig_add_nodes(const struct rig *rig, int count, const char *resources)
{
    enum { AT_ONCE = 50 };
    for (int first = 0; first < count; first += AT_ONCE) {
        struct client_call *calls[AT_ONCE] = {0};
        for (int at = 0; at < AT_ONCE && first + at < count; at++) {
            g_autofree char *path = g_strdup_printf("/v1/nodes/node%d/heartbeat", first + at);
            g_autofree char *body =
                g_strdup_printf("{'resources': %s, 'labels': {'rack': 'rack%d'}}", resources, (first + at) / 40);
            g_strdelimit(body, "'", '"');
            calls[at] = client_start(rig->client, &(struct client_request){"POST", path, .body = {body, strlen(body)}});
        }
        for (int at = 0; at < AT_ONCE && calls[at]; at++) {
            while (!client_call_is_done(calls[at]))
                client_wait(rig->client, NULL, 0, CLIENT_NO_TIMEOUT);
            if (client_call_status(calls[at]) != 200)
                cr_assert_fail("a node was refused: %s", client_call_body(calls[at]).data);
            client_call_free(calls[at]);
        }
    }
}

void rig_add_backlog(const struct rig *rig, int count)
{
    enum { AT_ONCE = 5000 };
    g_autoptr(GString) body = g_string_new(NULL);
    for (int job = 0; job < count; job++) {
        g_string_append_printf(
            body, "%c{'command': ['train', '--shard', '%d'], 'user': 'user%d', 'resources': {'cpu': 2, 'gpu': %d}}",
            body->len ? ',' : '[', job, job % 100, 1 + job % 4);
        if ((job + 1) % AT_ONCE == 0 || job + 1 == count) {
            rig_send(rig, "POST", "/v1/jobs", g_string_append_c(body, ']')->str);
            g_string_truncate(body, 0);
        }
    }
}

int64_t rig_running(const struct rig *rig)
{
    g_autoptr(cJSON) cluster = rig_call(rig, "GET", "/v1/cluster", NULL);
    return json_get_integer(json_get(cluster, "tasks"), "running", 0);
}

double rig_seconds(void)
{
    return (double)clock_monotonic_us() / 1e6;
}

static int compare(const void *one, const void *other)
{
    double first = *(const double *)one, second = *(const double *)other;
    return (first > second) - (first < second);
}

double rig_quantile(double *samples, size_t count, double part)
{
    qsort(samples, count, sizeof *samples, compare);
    return samples[(size_t)((double)count * part)];
}

double rig_cpu_seconds(pid_t pid)
{
    clockid_t clock;
    struct timespec spent;
    cr_assert(clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &spent) == 0);
    return (double)spent.tv_sec + (double)spent.tv_nsec / 1e9;
}

int64_t rig_resident_bytes(pid_t pid)
{
    const char *pages = strchr(folder_read(textf("/proc/%d/statm", pid)), ' ');
    cr_assert(pages);
    return g_ascii_strtoll(pages, NULL, 10) * sysconf(_SC_PAGESIZE);
}
