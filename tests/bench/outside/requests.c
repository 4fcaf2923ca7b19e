/* Requests a second, beside a server that only parses the JSON and answers with a constant. */
#include <microhttpd.h>
#include <netinet/in.h>
#include <pthread.h>
#include <string.h>

#include "bench/outside/rig.h"
#include "support/folder.h"
#include "support/port.h"
#include "support/wait.h"

TestSuite(requests, .timeout = RIG_TIMEOUT_S);

static enum MHD_Result serve_bare(void *response, struct MHD_Connection *connection, const char *url G_GNUC_UNUSED,
                                  const char *method G_GNUC_UNUSED, const char *version G_GNUC_UNUSED, const char *body,
                                  size_t *length, void **begun)
{
    if (*begun && *length == 0)
        return MHD_queue_response(connection, MHD_HTTP_OK, response);
    if (*length > 0)
        cJSON_Delete(cJSON_ParseWithLength(body, *length));
    *length = 0;
    *begun = response;
    return MHD_YES;
}

static void *run_bare(void *daemon)
{
    while (MHD_run_wait(daemon, -1) == MHD_YES)
        ;
    return NULL;
}

/* It lasts until the test's process ends. */
static int start_bare(void)
{
    int port = port_reserve();
    struct sockaddr_in address = {AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}};
    static char reply[] = "{\"start\":[],\"stop\":[],\"interval\":10}";
    struct MHD_Response *response = MHD_create_response_from_buffer(strlen(reply), reply, MHD_RESPMEM_PERSISTENT);
    struct MHD_Daemon *daemon =
        MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, serve_bare, response, MHD_OPTION_SOCK_ADDR, &address,
                         MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)8192, MHD_OPTION_END);
    pthread_t thread;
    cr_assert(daemon && pthread_create(&thread, NULL, run_bare, daemon) == 0);
    return port;
}

static double measure(int port, const char *script)
{
    struct process *wrk = process_start("wrk",
                                        WORDS("wrk", "--threads", "1", "--connections", "64", "--duration", "2s",
                                              "--script", script, textf("http://127.0.0.1:%d", port)),
                                        NULL);
    cr_assert_eq(process_wait(wrk), 0, "%s", process_log(wrk));
    const char *rate = strstr(process_log(wrk), "Requests/sec:");
    cr_assert(rate && !process_printed(wrk, "Non-2xx") && !process_printed(wrk, "Socket errors"), "%s",
              process_log(wrk));
    return g_ascii_strtod(rate + strlen("Requests/sec:"), NULL);
}

static void add_request(GString *script, const char *path, const char *body)
{
    g_string_append_printf(script, "add('%s', '%s')\n", path, body);
}

static void compare_with_bare(const char *title, const struct rig *rig, const GString *requests)
{
    const char *script = folder_write(
        "load.lua", textf("local all, sent = {}, 0\n"
                          "local function add(path, body)\n"
                          "  all[#all + 1] = wrk.format('POST', path, {Authorization = 'Bearer %s'}, body)\n"
                          "end\n"
                          "function init()\n%send\n"
                          "function request() sent = sent + 1 return all[1 + sent %% #all] end\n",
                          TEST_ADMIN_TOKEN, requests->str));
    int bare_port = start_bare();
    double ours[RIG_ROUNDS], bare[RIG_ROUNDS];
    for (int round = 0; round < RIG_ROUNDS; round++) {
        ours[round] = measure(rig->server->port, script);
        bare[round] = measure(bare_port, script);
    }
    double rate = rig_quantile(ours, RIG_ROUNDS, 0.5), floor = rig_quantile(bare, RIG_ROUNDS, 0.5);
    printf("%s: %.0f a second; bare HTTP %.0f; ratio %.2f\n", title, rate, floor, rate / floor);
}

Test(requests, heartbeats)
{
    enum { NODES = 10000 };
    struct rig rig = rig_start(NULL);
    rig_add_nodes(&rig, NODES, "{'cpu': 4}");
    rig_send(&rig, "POST", "/v1/jobs", textf("{'command': 'true', 'count': %d}", 4 * NODES + 1000));
    WAIT_UNTIL(rig_running(&rig) == INT64_C(4) * NODES);
    g_autoptr(GString) requests = g_string_new(NULL);
    for (int node = 0; node < NODES; node++) {
        const char *path = textf("/v1/nodes/node%d/heartbeat", node);
        g_autoptr(cJSON) orders = rig_call(&rig, "POST", path, "{}");
        g_autoptr(GString) body = g_string_new("{\"running\": ");
        JSON_EACH(order, json_get(orders, "start"))
            g_string_append_printf(body, "%s\"%s\"", order == json_get(orders, "start")->child ? "[" : ", ",
                                   json_get_text(order, "id", ""));
        rig_send(&rig, "POST", path, g_string_append(body, "]}")->str);
        add_request(requests, path, body->str);
    }
    compare_with_bare("Heartbeats from 10,000 full nodes", &rig, requests);
    rig_stop(&rig);
}

Test(requests, submissions)
{
    struct rig rig = rig_start(NULL);
    g_autoptr(GString) requests = g_string_new(NULL);
    for (int job = 0; job < 1000; job++)
        add_request(requests, "/v1/jobs",
                    jsonf("{'command': ['train', '%d'], 'resources': {'cpu': %d}}", job, 1 + job % 4));
    compare_with_bare("Durable single submissions", &rig, requests);
    rig_stop(&rig);
}
