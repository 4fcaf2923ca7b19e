#include "cli/commands/daemons/daemon.h"
#include "cli/flags/signals.h"
#include "cli/remote.h"

/* How long a start waits for a Redis that is away or loading. systemd's own limit is 90 s. */
enum { START_PATIENCE_MS = 30000 };

static void stop(void *server)
{
    server_stop(server);
}

static bool serve(struct invocation *invocation, struct error *error)
{
    struct server_config config;
    daemon_set_up_log(invocation);
    if (!daemon_server_config(invocation, &config, error))
        return false;
    g_autofree char *data_dir = remote_data_dir(invocation);
    config.data_dir = data_dir;
    struct readiness readiness = readiness_begin(START_PATIENCE_MS);
    config.readiness = &readiness;

    signals_defer();
    struct server *server = server_create(&config, error);
    if (!server)
        return false;
    signals_on_stop(stop, server);
    server_run(server);
    signals_defer();
    server_destroy(server);
    return true;
}

const struct command command_server = {
    .name = "server",
    .summary = "Run a replica of the scheduler",
    .details = "Without --redis it runs a private Redis in its data directory, and keeps the admin token there, in "
               "admin-token. Replicas that share a Redis need the same BERTH_ADMIN_TOKEN, of 16 characters or more.\n"
               "On SIGTERM it answers the requests that it holds, and exits. Tasks run on meanwhile.",
    .examples = "berth server --listen 0.0.0.0:7878 --tls-cert cert.pem --tls-key key.pem\n"
                "BERTH_ADMIN_TOKEN=$(cat secret) berth server --redis redis://db.lab:6379",
    .groups = {&daemon_server_flags, &daemon_store_flags, &daemon_log_flags},
    .run = serve,
};
