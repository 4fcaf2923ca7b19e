/* Puts the parts together, runs the loop, and passes the replica's news to those that wait for it. */
#include "api/server.h"

#include "api/events/events.h"
#include "api/logs/logs.h"
#include "api/metrics/metrics.h"
#include "api/metrics/trend.h"
#include "api/notices/courier.h"
#include "api/request/dispatch.h"
#include "api/request/long_poll.h"
#include "api/request/node_notices.h"
#include "api/request/stats.h"
#include "api/routes/cluster/backup.h"
#include "api/routes/schedules/firing.h"
#include "api/routes/tables.h"
#include "api/streams/streams.h"
#include "base/clock.h"
#include "base/log.h"
#include "service/replica/replica.h"

#include <errno.h>
#include <signal.h>
#include <sodium.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* How long the last answers have to reach clients that are slow to read them. */
enum { FAREWELL_MS = 1000 };

struct server {
    struct api api;
    struct metrics metrics;
    struct server_config config;
    char *admin_token;
    int stop_fd;
    bool was_ready;
};

static void on_execute(void *api, struct bytes write, GString *answer)
{
    dispatch_forwarded(api, write, answer);
}

static void on_fire(void *context, struct schedule *schedule)
{
    const struct api *api = context;
    struct error full;
    struct admission admission = {replica_model(api->replica), .user_quota_bytes = api->user_quota_bytes,
                                  .no_room = replica_has_room(api->replica, &full) ? NULL : &full};
    firing_run(admission, schedule);
}

static void on_notify(void *api)
{
    courier_step(((struct api *)api)->courier);
}

static void on_changed(void *context, uint64_t sequence, const struct store_record *records, size_t count)
{
    struct api *api = context;
    revocation_note_commit(&api->revocation, records, count);
    events_note_commit(api->events, sequence, records, count);
    long_polls_check(api->long_polls);
}

static void on_committed(void *api, uint64_t sequence G_GNUC_UNUSED)
{
    events_publish(((struct api *)api)->events);
}

static void on_dropped(void *context)
{
    struct api *api = context;
    metrics_forget_model(api->metrics);
}

static void on_loaded(void *context, uint64_t sequence)
{
    struct api *api = context;
    struct model *model = replica_model(api->replica);
    g_clear_pointer(&api->no_orders, stock_answer_release);
    metrics_observe(api->metrics, api->replica);
    revocation_check(&api->revocation);
    events_restart(api->events, sequence);
    long_polls_observe(api->long_polls, model);
    long_polls_check(api->long_polls);
}

static void on_relayed(void *api, const char *from, struct bytes message)
{
    logs_receive(((struct api *)api)->logs, from, message);
}

static void on_streamed(void *api, const char *from, struct bytes message)
{
    streams_receive(((struct api *)api)->streams, from, message);
}

static void on_timed(void *api, enum replica_timing timing, int64_t duration_us)
{
    metrics_time(((struct api *)api)->metrics, timing, duration_us);
}

static bool take_admin_token(struct server *server, struct error *error)
{
    const struct server_config *config = &server->config;
    if (config->redis_url && !config->admin_token)
        return error_invalid(error, NULL,
                             "--redis needs BERTH_ADMIN_TOKEN, the same on every replica; "
                             "`openssl rand -hex 24` makes one");
    if (!(server->admin_token = auth_admin_token(config->admin_token, config->data_dir, error)))
        return false;
    secret_hash((struct bytes){server->admin_token, strlen(server->admin_token)}, server->api.admin_hashes.lasting);
    if (config->link_token)
        secret_hash((struct bytes){config->link_token, strlen(config->link_token)}, server->api.admin_hashes.link);
    return true;
}

/* Clients on this machine send the token of a data directory only to the address that its server has published. */
static void publish_address(struct server *server)
{
    struct error error;
    const char *data_dir = server->config.data_dir;
    if (auth_is_kept_in(data_dir, server->admin_token) && !http_publish(server->api.http, data_dir, &error))
        log_warn("%s; clients on this machine will need the admin token in BERTH_TOKEN", error.message);
}

static bool start_listening(struct server *server, struct error *error)
{
    const struct server_config *config = &server->config;
    struct http_config http = {config->listen,  config->tls_cert, config->tls_key,
                               dispatch_trusts, dispatch_serve,   &server->api};
    server->api.http = http_create(&http, error);
    return server->api.http != NULL;
}

static bool start_replica(struct server *server, struct error *error)
{
    const struct server_config *config = &server->config;
    struct replica_config replica = {
        .store = {config->redis_url, config->data_dir, config->redis_prefix, config->redis_ca, config->redis_wait,
                  config->redis_allow_loss},
        .workers = config->workers,
        .node_timeout_ms = config->node_timeout_ms,
        .keep_finished_ms = config->keep_finished_ms,
        .keep_finished_tasks = config->keep_finished_tasks,
    };
    struct replica_hooks hooks = {
        .context = &server->api,
        .execute = on_execute,
        .fire = on_fire,
        .notify = on_notify,
        .changed = on_changed,
        .committed = on_committed,
        .dropped = on_dropped,
        .loaded = on_loaded,
        .relayed = on_relayed,
        .streamed = on_streamed,
        .timed = on_timed,
    };
    server->api.replica = replica_create(&replica, &hooks, error);
    revocation_init(&server->api.revocation, server->api.replica, &server->api.timers);
    return server->api.replica && (server->api.courier = courier_create(server->api.replica, error));
}

static bool start(struct server *server, struct error *error)
{
    signal(SIGPIPE, SIG_IGN);
    if ((server->stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return error_system(error, "cannot make an eventfd");
    if (sodium_init() < 0)
        return error_set(error, ERROR_SYSTEM, "libsodium cannot start");
    if (!(server->api.streams = streams_create(&server->api, error)))
        return false;
    /* A token that is kept in the data directory is read only once the replica has locked that. */
    bool is_kept = !server->config.admin_token && !server->config.redis_url;
    return (is_kept || take_admin_token(server, error)) && start_listening(server, error) &&
           start_replica(server, error) && (!is_kept || take_admin_token(server, error));
}

struct server *server_create(const struct server_config *config, struct error *error)
{
    struct server *server = g_new0(struct server, 1);
    struct api *api = &server->api;
    server->config = *config;
    api->node_timeout_ms = config->node_timeout_ms;
    api->user_quota_bytes = config->user_quota_bytes;
    api->routes = route_tables;
    api->route_stats = stats_create();
    list_init(&api->backups);
    pacer_init(&api->pacer, &api->timers);
    api->long_polls = long_polls_create(&api->timers);
    api->node_notices = node_notices_create(&api->timers, api->long_polls);
    api->logs = logs_create(api);
    api->events = events_create(api);
    api->metrics = &server->metrics;
    metrics_init(api->metrics);
    api->trend = trend_create(api);
    if (start(server, error)) {
        publish_address(server);
        return server;
    }
    server_destroy(server);
    return NULL;
}

void server_destroy(struct server *server)
{
    if (!server)
        return;
    struct api *api = &server->api;
    http_destroy(api->http);
    replica_destroy(api->replica);
    courier_destroy(api->courier);
    trend_destroy(api->trend);
    g_hash_table_destroy(api->route_stats);
    events_destroy(api->events);
    logs_destroy(api->logs);
    streams_destroy(api->streams);
    node_notices_destroy(api->node_notices);
    long_polls_destroy(api->long_polls);
    g_clear_pointer(&api->no_orders, stock_answer_release);
    timers_release(&api->timers);
    if (server->stop_fd >= 0)
        close(server->stop_fd);
    g_free(server->admin_token);
    g_free(server);
}

/* One turn of the loop, which sleeps for `most_ms` at most. Returns whether a stop has been asked for. */
static bool turn(struct server *server, int most_ms)
{
    struct api *api = &server->api;
    struct pollfd fds[HTTP_POLL_FDS + 4] = {
        [HTTP_POLL_FDS] = {api->is_stopping ? -1 : server->stop_fd, POLLIN},
        {replica_fd(api->replica), POLLIN},
        {streams_fd(api->streams), POLLIN},
        {courier_fd(api->courier), POLLIN},
    };
    http_prepare_poll(api->http, fds);
    int timeout_ms = http_timeout_ms(api->http, MIN(most_ms, replica_timeout_ms(api->replica)));
    poll(fds, G_N_ELEMENTS(fds), timers_timeout_ms(&api->timers, clock_monotonic_ms(), timeout_ms));

    http_run(api->http, fds);
    if (fds[HTTP_POLL_FDS + 2].revents)
        streams_run(api->streams);
    if (fds[HTTP_POLL_FDS + 3].revents)
        courier_clear_fd(api->courier);
    timers_fire(&api->timers, clock_monotonic_ms());
    replica_step(api->replica);
    return fds[HTTP_POLL_FDS].revents != 0;
}

static void announce_readiness(struct server *server)
{
    struct error why;
    bool is_ready = replica_ready(server->api.replica, &why);
    readiness_report(server->config.readiness, is_ready ? NULL : why.message);
    if (server->was_ready || !is_ready)
        return;
    server->was_ready = true;
    log_info("serving cluster %s at %s", replica_cluster(server->api.replica), server_url(server));
    if (server->config.on_ready)
        server->config.on_ready(server->config.context);
}

/* Long polls are released before the replica stops, so that they still get a true answer. */
static void wind_down(struct server *server)
{
    struct api *api = &server->api;
    log_info("stopping");
    api->is_stopping = true;
    http_stop_listening(api->http);
    long_polls_release_all(api->long_polls);
    logs_stop(api->logs);
    streams_stop(api->streams);
    events_stop(api->events);
    backups_stop(api);
    replica_stop(api->replica);
    while (!replica_stopped(api->replica))
        turn(server, FAREWELL_MS);

    int64_t deadline_ms = clock_monotonic_ms() + FAREWELL_MS;
    for (int64_t left_ms; !http_is_idle(api->http) && (left_ms = deadline_ms - clock_monotonic_ms()) > 0;)
        turn(server, (int)left_ms);
}

void server_run(struct server *server)
{
    while (!turn(server, INT_MAX))
        announce_readiness(server);
    wind_down(server);
}

void server_stop(struct server *server)
{
    int interrupted_errno = errno;
    eventfd_write(server->stop_fd, 1);
    errno = interrupted_errno;
}

const char *server_url(const struct server *server)
{
    return http_url(server->api.http);
}

const char *server_admin_token(const struct server *server)
{
    return server->admin_token;
}
