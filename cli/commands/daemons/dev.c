/* The server and the agent each have a thread. The first thread starts them in that order, and ends them in the other,
 * so that the agent can report the tasks that it stops. */
#include "api/handler/auth.h"
#include "base/clock.h"
#include "cli/commands/daemons/daemon.h"
#include "cli/flags/signals.h"
#include "cli/remote.h"
#include "cli/text/cells.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>

enum { LOOK_AGAIN_US = 10000 };

struct dev {
    struct server *server;
    struct agent *agent;
    struct client_config reach; /* how the agent, and the user, call the server */
    atomic_bool server_is_ready, is_ending;
    bool agent_worked;
    struct error agent_error;
};

static void on_ready(void *context)
{
    ((struct dev *)context)->server_is_ready = true;
}

static void stop(void *context)
{
    struct dev *dev = context;
    dev->is_ending = true;
    agent_stop(dev->agent);
}

static void *run_server(void *server)
{
    server_run(server);
    return NULL;
}

static void *run_agent(void *context)
{
    struct dev *dev = context;
    dev->agent_worked = agent_run(dev->agent, &dev->agent_error);
    dev->is_ending = true;
    return NULL;
}

static bool hears_a_node(struct client *client, int64_t since_ms)
{
    struct error ignored;
    g_autoptr(cJSON) nodes = NULL;
    if (client_send(client, &(struct client_request){.path = "/v1/nodes"}, &nodes, &ignored))
        JSON_EACH(node, json_get(nodes, "items"))
            if (json_get_time(node, "last_heartbeat_at", 0) >= since_ms)
                return true;
    return false;
}

static char *shell_word(const char *text)
{
    GString *word = g_string_new(NULL);
    cell_shell_word(word, text);
    return g_string_free(word, FALSE);
}

static char *ca_option(const char *option, const char *ca_cert)
{
    g_autofree char *path = ca_cert ? g_canonicalize_filename(ca_cert, NULL) : NULL;
    g_autofree char *word = path ? shell_word(path) : NULL;
    return word ? g_strconcat(" ", option, " ", word, NULL) : g_strdup("");
}

/* curl would hand the token to a proxy, even for a server on loopback. */
static const char *proxy_option(void)
{
    static const char *const VARIABLES[] = {"http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"};
    for (size_t i = 0; i < G_N_ELEMENTS(VARIABLES); i++)
        if (g_getenv(VARIABLES[i]))
            return " --noproxy '*'";
    return "";
}

/* The commands work from any directory, and hold no secret. */
static void announce(const struct dev *dev, const struct invocation *invocation, const struct server_config *config)
{
    g_autofree char *data_dir = g_canonicalize_filename(config->data_dir, NULL);
    g_autofree char *token_path = g_build_filename(data_dir, ADMIN_TOKEN_FILE, NULL), *file = shell_word(token_path);
    g_autofree char *token = config->admin_token ? g_strdup("$BERTH_ADMIN_TOKEN") : g_strdup_printf("$(cat %s)", file);
    g_autofree char *curl_ca = ca_option("--cacert", dev->reach.ca_cert), *url = shell_word(dev->reach.servers);
    g_autofree char *curl =
        g_strdup_printf("curl -sS%s%s -H \"Authorization: Bearer %s\"", proxy_option(), curl_ca, token);

    bool is_relative = strchr(program_invocation_name, '/') != NULL;
    g_autofree char *path = g_canonicalize_filename(program_invocation_name, NULL), *program = shell_word(path);
    g_autofree char *berth_ca = ca_option("--ca-cert", dev->reach.ca_cert);
    g_autoptr(GString) berth = g_string_new(NULL);
    if (config->admin_token)
        g_string_append(berth, "BERTH_TOKEN=$BERTH_ADMIN_TOKEN ");
    g_string_append_printf(berth, "%s run%s", is_relative ? program : program_invocation_name, berth_ca);
    if (!g_str_equal(url, "http://" REMOTE_DEFAULT_ADDRESS))
        g_string_append_printf(berth, " --server %s", url);
    if (!config->admin_token && invocation_text(invocation, "data-dir"))
        g_string_append_printf(berth, " --token-file %s", file);

    g_autofree char *text = g_strdup_printf(
        "\nBerth is ready at %s. In another terminal, run a job:\n\n"
        "  %s \\\n    -d '{\"command\": \"echo hello from $BERTH_NODE\"}' %s/v1/jobs\n\n"
        "Read its output, with the \"id\" of that answer in place of ID:\n\n  %s \\\n    %s/v1/jobs/ID/logs\n\n"
        "Or do both at once:\n\n  %s -- echo hello\n\n"
        "Watch it in the dashboard; this link signs you in until Berth stops:\n\n  %s/#token=%s\n\n"
        "Ctrl-C stops Berth and its tasks.\n\n",
        dev->reach.servers, curl, url, curl, url, berth->str, dev->reach.servers, config->link_token);
    fputs(text, stdout);
    fflush(stdout);
}

/* NULL if the admin token was given, rather than kept there. */
static const char *admin_token_dir(const struct server_config *config)
{
    return config->admin_token ? NULL : config->data_dir;
}

static bool run_both(struct dev *dev, const struct invocation *invocation, const struct server_config *config,
                     struct error *error)
{
    struct client_config as_admin = {dev->reach.servers, server_admin_token(dev->server), dev->reach.ca_cert,
                                     admin_token_dir(config)};
    struct client *client = client_new(&as_admin, error);
    if (!client)
        return false;
    signals_on_stop(stop, dev);
    GThread *server_thread = g_thread_new("server", run_server, dev->server);
    while (!dev->server_is_ready && !dev->is_ending)
        g_usleep(LOOK_AGAIN_US);
    int64_t started_at_ms = clock_wall_ms();
    GThread *agent_thread = g_thread_new("agent", run_agent, dev);
    while (!dev->is_ending && !hears_a_node(client, started_at_ms))
        g_usleep(LOOK_AGAIN_US);
    if (!dev->is_ending)
        announce(dev, invocation, config);

    g_thread_join(agent_thread);
    client_free(client);
    server_stop(dev->server);
    g_thread_join(server_thread);
    signals_defer();
    if (!dev->agent_worked)
        *error = dev->agent_error;
    return dev->agent_worked;
}

static const char *given_or(const struct invocation *invocation, const char *name, const char *otherwise)
{
    const char *given = invocation_text(invocation, name);
    return given ? given : otherwise;
}

static bool develop(struct invocation *invocation, struct error *error)
{
    struct dev dev = {0};
    struct server_config server;
    struct agent_config agent;
    __attribute__((cleanup(remote_token_clear))) struct remote_token token = {0};
    bool has_token = invocation_text(invocation, "token") || invocation_text(invocation, "token-file");
    daemon_set_up_log(invocation);
    if (!daemon_server_config(invocation, &server, error) || !daemon_agent_config(invocation, &agent, error) ||
        (has_token && !remote_token(invocation, &token, error)))
        return false;
    g_autofree char *data_dir = remote_data_dir(invocation), *agent_dir = g_build_filename(data_dir, "agent", NULL);
    /* A link stays in scrollback and in a browser's history, so it gets a token of its own. */
    g_autofree char *link_token = secret_make();
    server.link_token = link_token;
    server.data_dir = data_dir;
    server.on_ready = on_ready;
    server.context = &dev;

    signals_defer();
    dev.server = server_create(&server, error);
    if (!dev.server)
        return false;
    dev.reach = (struct client_config){given_or(invocation, "server", server_url(dev.server)),
                                       token.text ? token.text : server_admin_token(dev.server),
                                       given_or(invocation, "ca-cert", server.tls_cert),
                                       token.text ? token.data_dir : admin_token_dir(&server)};
    g_auto(GStrv) labels = invocation_texts(invocation, "label"),
                  insecure = invocation_texts(invocation, "insecure-registry");
    agent.labels = (const char *const *)labels;
    agent.insecure_registries = (const char *const *)insecure;
    agent.data_dir = invocation_text(invocation, "data-dir") ? agent_dir : NULL;
    agent.client = dev.reach;
    agent.is_development = true;
    dev.agent = agent_open(&agent, error);
    bool worked = dev.agent && run_both(&dev, invocation, &server, error);
    if (dev.agent)
        agent_close(dev.agent);
    server_destroy(dev.server);
    return worked;
}

/* The agent's connection flags have no variables here: one that is set for another cluster must not lead it there. */
const struct command command_dev = {
    .name = "dev",
    .summary = "Run a server and an agent together, for one machine",
    .details = "Tasks run as you, and stop when it does. Jobs and queues are kept in the data directory for next time.",
    .examples = "berth dev\nberth dev --listen 127.0.0.1:9000 --resources cpu=16,gpu=2",
    .flags =
        (const struct flag[]){
            {"server", "URL", "The URL of this server, if its certificate does not name its address"},
            {"ca-cert", "FILE", "The authority that signed --tls-cert (default: that certificate)"},
            {"token", "TOKEN", "The agent's token (default: the admin's)", .secret = true},
            {"token-file", "FILE", "A file that holds the agent's token"},
            {0},
        },
    .groups = {&daemon_server_flags, &daemon_store_flags, &daemon_agent_flags, &daemon_log_flags},
    .run = develop,
};
