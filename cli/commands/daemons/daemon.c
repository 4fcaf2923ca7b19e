#include "cli/commands/daemons/daemon.h"

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/remote.h"
#include "storage/config.h"

enum { WORKERS_MAX = 1024, NODE_TIMEOUT_LEAST_MS = 100, USER_QUOTA_LEAST_BYTES = 1024 };

const struct flag_group daemon_server_flags = {
    "Server flags",
    (const struct flag[]){
        {"listen", "HOST:PORT", "Where to serve", .fallback = REMOTE_DEFAULT_ADDRESS, .from_environment = true},
        {"tls-cert", "FILE", "Serve HTTPS with this PEM certificate", .from_environment = true},
        {"tls-key", "FILE", "The certificate's private key", .from_environment = true},
        {"workers", "N", "Threads that schedule (default: the cores)", .from_environment = true},
        {"node-timeout", "DURATION", "The silence after which a node is lost", .fallback = "2m",
         .from_environment = true},
        {"keep-finished", "DURATION", "How long ended jobs are kept", .fallback = "7d", .from_environment = true},
        {"keep-finished-tasks", "N", "The most tasks of ended jobs that are kept", .fallback = "1000000",
         .from_environment = true},
        {"user-quota", "SIZE", "The most that one user's jobs and schedules may take in the store", .fallback = "256Mi",
         .from_environment = true},
        {"redis-wait", "N", "Acknowledge a write once so many Redis replicas have it", .fallback = "0",
         .from_environment = true},
        {"redis-allow-loss", NULL, "Serve on a Redis that does not sync its writes, for a throwaway cluster",
         .from_environment = true},
        {0},
    },
};

const struct flag_group daemon_store_flags = {
    "Store flags",
    (const struct flag[]){
        {"redis", "URL",
         "redis://[USER:PASSWORD@]HOST:PORT[/DB], rediss://..., unix:///PATH or "
         "sentinel[+tls]://HOST:PORT,.../MASTER (default: a private Redis in the data directory)",
         .secret = true, .from_environment = true},
        {"redis-prefix", "TEXT", "Starts every key, so that clusters can share a Redis", .from_environment = true},
        {"redis-ca", "FILE", "The authority that signed the certificates of Redis and its Sentinels",
         .from_environment = true},
        {"data-dir", "DIR", "Holds the private Redis and the admin token (default: ~/.local/state/berth/server)",
         .from_environment = true},
        {0},
    },
};

const struct flag_group daemon_agent_flags = {
    "Agent flags",
    (const struct flag[]){
        {"name", "NAME", "The node's name (default: the host's)", .from_environment = true},
        {"address", "HOST", "Where tasks on other nodes reach this one (default: the host's name)",
         .from_environment = true},
        {"resources", "NAME=AMOUNT,...", "Replaces what is detected, such as cpu=64,memory=8Gi",
         .from_environment = true},
        {"label", "KEY=VALUE", "A label for jobs' constraints", .repeats = true, .from_environment = true},
        {"run-as", "ACCOUNT", "Run every user's tasks under this account: any as root, else its own",
         .from_environment = true},
        {"log-cap", "SIZE", "The most output kept of each stream of an attempt (default: all)",
         .from_environment = true},
        {"registry-auth", "FILE", "Passwords for pulling images, as `skopeo login --authfile` writes them",
         .from_environment = true},
        {"insecure-registry", "HOST", "Pull images from this HOST[:PORT] without checking TLS", .repeats = true,
         .from_environment = true},
        {0},
    },
};

const struct flag_group daemon_log_flags = {
    "Log flags",
    (const struct flag[]){
        {"log-level", "LEVEL", "The least that is logged", .fallback = "info", .from_environment = true,
         .choices = LOG_LEVEL_NAMES},
        {"log-format", "FORMAT", "How each line is written", .fallback = "text", .from_environment = true,
         .choices = LOG_FORMAT_NAMES},
        {0},
    },
};

void daemon_set_up_log(const struct invocation *invocation)
{
    log_threshold = (enum log_level)text_index(invocation_text(invocation, "log-level"), LOG_LEVEL_NAMES);
    log_format = (enum log_format)text_index(invocation_text(invocation, "log-format"), LOG_FORMAT_NAMES);
}

static bool read_node_timeout(const struct invocation *invocation, int64_t *timeout_ms, struct error *error)
{
    if (!invocation_duration(invocation, "node-timeout", timeout_ms, error))
        return false;
    if (*timeout_ms >= NODE_TIMEOUT_LEAST_MS)
        return true;
    flag_misuse(error, "every node would be lost between heartbeats: give at least %dms", NODE_TIMEOUT_LEAST_MS);
    return invocation_blame(invocation_setting(invocation, "node-timeout"), error);
}

static bool read_user_quota(const struct invocation *invocation, int64_t *quota_bytes, struct error *error)
{
    const struct setting *quota = invocation_setting(invocation, "user-quota");
    if (!units_parse_bytes(quota->text, quota_bytes, error))
        return invocation_blame(quota, error);
    if (*quota_bytes >= USER_QUOTA_LEAST_BYTES)
        return true;
    flag_misuse(error, "only admins could submit: give a size with its unit, such as 256Mi");
    return invocation_blame(quota, error);
}

bool daemon_server_config(const struct invocation *invocation, struct server_config *config, struct error *error)
{
    const char *admin_token = g_getenv("BERTH_ADMIN_TOKEN");
    *config = (struct server_config){
        .listen = invocation_text(invocation, "listen"),
        .redis_url = invocation_text(invocation, "redis"),
        .redis_prefix = invocation_text(invocation, "redis-prefix"),
        .redis_ca = invocation_text(invocation, "redis-ca"),
        .redis_allow_loss = invocation_switch(invocation, "redis-allow-loss"),
        .tls_cert = invocation_text(invocation, "tls-cert"),
        .tls_key = invocation_text(invocation, "tls-key"),
        .admin_token = admin_token && admin_token[0] ? admin_token : NULL,
        .workers = g_get_num_processors(),
    };
    return invocation_integer(invocation, "workers", 1, WORKERS_MAX, &config->workers, error) &&
           invocation_integer(invocation, "redis-wait", 0, STORE_WAIT_MAX, &config->redis_wait, error) &&
           invocation_integer(invocation, "keep-finished-tasks", 0, G_MAXINT32, &config->keep_finished_tasks, error) &&
           read_user_quota(invocation, &config->user_quota_bytes, error) &&
           read_node_timeout(invocation, &config->node_timeout_ms, error) &&
           invocation_duration(invocation, "keep-finished", &config->keep_finished_ms, error);
}

bool daemon_agent_config(const struct invocation *invocation, struct agent_config *config, struct error *error)
{
    *config = (struct agent_config){
        .name = invocation_text(invocation, "name"),
        .address = invocation_text(invocation, "address"),
        .resources = invocation_text(invocation, "resources"),
        .run_as = invocation_text(invocation, "run-as"),
        .registry_auth = invocation_text(invocation, "registry-auth"),
    };
    const struct setting *cap = invocation_setting(invocation, "log-cap");
    if (!cap)
        return true;
    if (!units_parse_bytes(cap->text, &config->log_cap_bytes, error))
        return invocation_blame(cap, error);
    if (config->log_cap_bytes > 0)
        return true;
    flag_misuse(error, "a cap of 0 would keep no output: give a size such as 64Mi, or no cap to keep it all");
    return invocation_blame(cap, error);
}
