#include "agent/agent.h"

#include "agent/heartbeat/heartbeat_sender.h"
#include "agent/machine/directory.h"
#include "agent/machine/machine.h"
#include "base/clock.h"
#include "base/json/write.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"

#include <sys/prctl.h>
#include <unistd.h>

enum { LOG_CAP_MIN_BYTES = 1024, IDLE_KEEPER_PATIENCE_MS = 2000, STOPPING_KEEPER_PATIENCE_MS = 10000 };

struct agent {
    char *name, *data_dir;
    bool is_development;
    int lock_fd;
    struct client *client;
    struct accounts *accounts;
    struct gpus *gpus;
    cJSON *description;
    struct images *images;
    struct uploads *uploads;
    struct identity identity;
    struct keeper_link keeper;
    struct attempt_table *attempts;
    struct log_sender *logs;
    struct carriers *carriers;
    struct heartbeat_sender *heartbeats;
};

static bool check_config(const struct agent *agent, const struct agent_config *config, struct error *error)
{
    if (!text_is_name(agent->name, "_.@-") || agent->name[strspn(agent->name, ".")] == '\0')
        return error_invalid(error, "name", "\"%s\" cannot name a node: use up to %d letters, digits and _ . @ -",
                             agent->name, TEXT_NAME_MAX);
    if (config->log_cap_bytes != 0 &&
        (config->log_cap_bytes < LOG_CAP_MIN_BYTES || config->log_cap_bytes > UNITS_BYTES_MAX))
        return error_invalid(error, "log-cap", "the cap is at least 1Ki: give it with a unit, such as 64Mi");
    return true;
}

static char *choose_data_dir(const struct agent_config *config, const char *name)
{
    if (config->data_dir)
        return g_canonicalize_filename(config->data_dir, NULL);
    g_autofree char *path = g_strconcat(g_get_home_dir(), "/.local/state/berth/agent-", name, NULL);
    return g_canonicalize_filename(path, NULL);
}

static void take_message(void *context, const struct message *message)
{
    struct agent *agent = context;
    attempt_table_take_message(agent->attempts, message);
    log_sender_take_message(agent->logs, message);
}

static void take_messages(struct agent *agent)
{
    for (struct message message; channel_next(agent->keeper.channel, &message);)
        take_message(agent, &message);
}

static bool connect_keeper(struct agent *agent, struct error *error)
{
    if (!keeper_link_open(&agent->keeper, agent->is_development, take_message, agent, error))
        return false;
    take_messages(agent);
    attempt_table_tidy(agent->attempts);
    return true;
}

static void announce(const struct agent *agent)
{
    const struct unix_account *common = accounts_common(agent->accounts);
    log_info("node %s runs tasks as %s, limits their memory %s, and keeps their logs in %s", agent->name,
             common ? common->name : "their own users", agent->keeper.has_cgroup ? "with cgroup v2" : "by sampling",
             agent->data_dir);
    g_autofree char *only_users = g_strjoinv(" and ", (char **)accounts_only_users(agent->accounts));
    if (*only_users)
        log_info("the agent is not root, so it takes only the tasks of %s: see --run-as", only_users);
    const char *obstacle = images_obstacle(agent->images);
    if (obstacle || !(agent->keeper.capabilities & CAPABILITY_BIT(CAPABILITY_IMAGES)))
        log_info("the node runs no images: %s", obstacle ? obstacle : "its keeper is too old, or its log says why not");
    if (!(common && common->is_own) && !directory_is_reachable(agent->data_dir))
        log_warn("other accounts cannot enter %s, so a task without `cwd` cannot use the full path of its own "
                 "directory: choose a --data-dir such as /var/lib/berth/agent",
                 agent->data_dir);
}

static bool open_parts(struct agent *agent, const struct agent_config *config, struct error *error)
{
    if (!check_config(agent, config, error) || !(agent->client = client_new(&config->client, error)) ||
        !(agent->accounts = accounts_new(config->run_as, config->is_development, error)) ||
        !directory_make(agent->data_dir, error) ||
        (agent->lock_fd = directory_lock(agent->data_dir, "agent", error)) < 0 ||
        !(agent->description = machine_describe(config, agent->data_dir, error)) ||
        !(agent->images = images_new(config, agent->data_dir, error)) ||
        !identity_load(&agent->identity, agent->data_dir, error))
        return false;

    /* A spec always has a cap: to a keeper, 0 would mean that it keeps nothing. */
    int64_t log_cap_bytes = config->log_cap_bytes ? config->log_cap_bytes : UNITS_BYTES_MAX;
    json_put(agent->description, "only_users", json_texts(accounts_only_users(agent->accounts)));
    agent->keeper.data_dir = agent->data_dir;
    agent->gpus = gpus_new(agent->data_dir);
    agent->uploads = uploads_new(agent->client, agent->data_dir, agent->name);
    agent->attempts = attempt_table_new(&agent->keeper, agent->accounts, agent->images, agent->uploads, agent->gpus,
                                        log_cap_bytes, &config->client);
    agent->logs = log_sender_new(agent->client, &agent->keeper, agent->attempts, agent->name);
    agent->carriers = carriers_new(agent->client, agent->data_dir, agent->name);
    agent->heartbeats = heartbeat_sender_new((struct heartbeat_sender_parts){.client = agent->client,
                                                                             .node = agent->name,
                                                                             .description = agent->description,
                                                                             .gpus = agent->gpus,
                                                                             .keeper = &agent->keeper,
                                                                             .identity = &agent->identity,
                                                                             .joins_any_cluster = agent->is_development,
                                                                             .attempts = agent->attempts,
                                                                             .images = agent->images,
                                                                             .logs = agent->logs,
                                                                             .carriers = agent->carriers,
                                                                             .readiness = config->readiness});
    return connect_keeper(agent, error);
}

struct agent *agent_open(const struct agent_config *config, struct error *error)
{
    /* Otherwise a task under this same account could read the token in /proc. */
    prctl(PR_SET_DUMPABLE, 0);
    struct agent *agent = g_new(struct agent, 1);
    *agent = (struct agent){.name = g_strdup(config->name ? config->name : g_get_host_name()),
                            .is_development = config->is_development,
                            .lock_fd = -1};
    agent->data_dir = choose_data_dir(config, agent->name);
    /* Each stream takes several. */
    struct rlimit *found = &agent->keeper.open_files;
    getrlimit(RLIMIT_NOFILE, found);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){found->rlim_max, found->rlim_max});
    if (!open_parts(agent, config, error)) {
        agent_close(agent);
        return NULL;
    }
    announce(agent);
    gpus_start(agent->gpus, attempt_table_live_count(agent->attempts) > 0);
    return agent;
}

/* The next keeper tells anew of all that it holds. */
static bool reconnect_keeper(struct agent *agent, struct error *error)
{
    keeper_link_close(&agent->keeper, 0);
    heartbeat_sender_restart(agent->heartbeats);
    attempt_table_clear(agent->attempts);
    log_sender_ask_again(agent->logs);
    return connect_keeper(agent, error);
}

static bool listen_to_keeper(struct agent *agent, struct error *error)
{
    if (channel_fill(agent->keeper.channel)) {
        take_messages(agent);
        return true;
    }
    log_warn("the keeper has gone, and any tasks with it; starting another");
    return reconnect_keeper(agent, error);
}

/* The agent chooses the moment, because only it knows that no start is on its way to the keeper. */
static bool upgrade_idle_keeper(struct agent *agent, struct error *error)
{
    if (attempt_table_live_count(agent->attempts) > 0 || !keeper_link_order_upgrade(&agent->keeper))
        return true;
    log_info("the node is empty, so its keeper is upgraded to this agent's program");
    return reconnect_keeper(agent, error);
}

bool agent_run(struct agent *agent, struct error *error)
{
    for (;;) {
        if (!upgrade_idle_keeper(agent, error))
            return false;
        int64_t now_ms = clock_monotonic_ms();
        if (!heartbeat_sender_take_answers(agent->heartbeats, now_ms, error))
            return false;
        int64_t images_due_ms = images_advance(agent->images, now_ms);
        int64_t uploads_due_ms = uploads_advance(agent->uploads, now_ms);
        int64_t gpus_due_ms = gpus_advance(agent->gpus, now_ms);
        if (gpus_take_news(agent->gpus))
            heartbeat_sender_restart(agent->heartbeats);
        const struct gpu_use *gpu_use = gpus_take_use(agent->gpus);
        if (gpu_use)
            channel_send(agent->keeper.channel, &(struct message){MESSAGE_GPU_USE, .gpu_use = gpu_use});
        int64_t start_due_ms = attempt_table_advance(agent->attempts, now_ms);
        int64_t log_due_ms = log_sender_advance(agent->logs, now_ms);
        channel_flush(agent->keeper.channel);
        int64_t heartbeat_due_ms = heartbeat_sender_advance(agent->heartbeats, now_ms);

        enum { KEEPER, ACCOUNTS, IMAGES, UPLOADS, GPUS, COUNT };
        struct pollfd fds[COUNT] = {[KEEPER] = channel_pollfd(agent->keeper.channel),
                                    [ACCOUNTS] = {accounts_fd(agent->accounts), POLLIN},
                                    [IMAGES] = {images_fd(agent->images), POLLIN},
                                    [UPLOADS] = {uploads_fd(agent->uploads), POLLIN},
                                    [GPUS] = {gpus_fd(agent->gpus), POLLIN}};
        int64_t due_ms = MIN(MIN(start_due_ms, gpus_due_ms), MIN(log_due_ms, heartbeat_due_ms));
        due_ms = MIN(due_ms, MIN(images_due_ms, uploads_due_ms));
        if (!client_wait(agent->client, fds, COUNT, MAX(due_ms - now_ms, 0)))
            return true;
        if ((fds[KEEPER].revents & ~POLLOUT) && !listen_to_keeper(agent, error))
            return false;
    }
}

void agent_stop(struct agent *agent)
{
    client_interrupt(agent->client);
}

/* A keeper that is about to exit is waited for, so that the data directory is at rest when the agent has gone. */
static int64_t patience_for_keeper_ms(const struct agent *agent)
{
    if (agent->is_development)
        return STOPPING_KEEPER_PATIENCE_MS;
    return agent->attempts && attempt_table_live_count(agent->attempts) == 0 ? IDLE_KEEPER_PATIENCE_MS : 0;
}

void agent_close(struct agent *agent)
{
    if (!agent)
        return;
    keeper_link_close(&agent->keeper, patience_for_keeper_ms(agent));
    heartbeat_sender_free(agent->heartbeats);
    log_sender_free(agent->logs);
    carriers_free(agent->carriers);
    attempt_table_free(agent->attempts);
    images_free(agent->images);
    uploads_free(agent->uploads);
    identity_clear(&agent->identity);
    cJSON_Delete(agent->description);
    gpus_free(agent->gpus);
    accounts_free(agent->accounts);
    client_free(agent->client);
    if (agent->lock_fd >= 0)
        close(agent->lock_fd);
    g_free(agent->data_dir);
    g_free(agent->name);
    g_free(agent);
}
