#include "cli/commands/daemons/daemon.h"
#include "cli/flags/signals.h"
#include "cli/remote.h"

static void stop(void *agent)
{
    agent_stop(agent);
}

static bool work(struct invocation *invocation, struct error *error)
{
    struct agent_config config;
    __attribute__((cleanup(remote_token_clear))) struct remote_token token = {0};
    daemon_set_up_log(invocation);
    if (!daemon_agent_config(invocation, &config, error) || !remote_token(invocation, &token, error))
        return false;
    g_auto(GStrv) labels = invocation_texts(invocation, "label"),
                  insecure = invocation_texts(invocation, "insecure-registry");
    config.labels = (const char *const *)labels;
    config.insecure_registries = (const char *const *)insecure;
    config.data_dir = invocation_text(invocation, "data-dir");
    config.client = remote_client_config(invocation, &token);
    /* Its start ends with its first heartbeat, answered or not: a node must boot while the servers are away. */
    struct readiness readiness = readiness_begin(0);
    config.readiness = &readiness;

    signals_defer();
    struct agent *agent = agent_open(&config, error);
    if (!agent)
        return false;
    signals_on_stop(stop, agent);
    bool worked = agent_run(agent, error);
    signals_defer();
    agent_close(agent);
    return worked;
}

const struct command command_agent = {
    .name = "agent",
    .summary = "Run tasks on this machine",
    .details = "It calls the server and listens on no port. On SIGTERM it exits and leaves its tasks running; the next "
               "agent with the same data directory takes them over.",
    .examples = "berth agent --server https://head.lab:7878 --token-file node.token --label rack=r1",
    .flags =
        (const struct flag[]){
            {"data-dir", "DIR", "Holds tasks' directories and output (default: ~/.local/state/berth/agent-NAME)",
             .from_environment = true},
            {0},
        },
    .groups = {&daemon_agent_flags, &remote_flags, &daemon_log_flags},
    .run = work,
};
