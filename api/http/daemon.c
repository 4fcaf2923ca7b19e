#include "api/http/exchange.h"
#include "api/http/listener.h"
#include "base/listening.h"
#include "base/log.h"

#include <gnutls/gnutls.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    CONNECTIONS_MAX = 1 << 18,
    FILES_KEPT_BACK = 64, /* for the store and whatever else the process opens */
    HANGUPS_AT_ONCE = 256,
};

static const char TLS_PRIORITIES[] = "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2";

static void displace(struct http *http, struct connection *connection)
{
    http->displaced++;
    shutdown(connection->socket, SHUT_RDWR);
}

static struct connection *connection_open(struct http *http, struct MHD_Connection *handle)
{
    struct connection *connection = g_new0(struct connection, 1);
    connection->http = http;
    connection->handle = handle;
    connection->socket = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    struct connection_slot *displaced = connection_limit_add(&http->limit, &connection->slot);
    if (displaced)
        displace(http, CONTAINER_OF(displaced, struct connection, slot));
    return connection;
}

static void connection_close(struct http *http, struct connection *connection)
{
    /* Closing the socket would not take it out of the set while a child, between fork and exec, has a copy. */
    if (connection->is_watched)
        epoll_ctl(http->hangups, EPOLL_CTL_DEL, connection->socket, NULL);
    exchange_release(connection);
    memory_forget(&connection->memory);
    connection_limit_remove(&http->limit, &connection->slot);
    g_free(connection);
}

static void on_connection(void *http, struct MHD_Connection *handle, void **connection,
                          enum MHD_ConnectionNotificationCode event)
{
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *connection = connection_open(http, handle);
    else
        connection_close(http, *connection);
}

/* The library's messages are about clients' mistakes, which anyone can make at any rate. */
static void G_GNUC_PRINTF(2, 0) on_message(void *unused G_GNUC_UNUSED, const char *format, va_list arguments)
{
    if (log_threshold > LOG_LEVEL_DEBUG)
        return;
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    log_debug("http: %s", g_strchomp(message));
}

/* Targets are decoded by their reader, which unlike the library can tell %2F from / and refuse %00. */
static size_t leave_escaped(void *unused G_GNUC_UNUSED, struct MHD_Connection *handle G_GNUC_UNUSED, char *text)
{
    return strlen(text);
}

/* Raises the limit on open files as far as it goes. */
static unsigned most_connections(void)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max}) == 0)
        files.rlim_cur = files.rlim_max;
    return MIN(files.rlim_cur - MIN(FILES_KEPT_BACK, files.rlim_cur / 2), CONNECTIONS_MAX);
}

static bool read_pem(const char *flag, const char *path, char **text, struct error *error)
{
    g_autoptr(GError) failure = NULL;
    return g_file_get_contents(path, text, NULL, &failure) ||
           error_invalid(error, NULL, "cannot read %s: %s", flag, failure->message);
}

/* The library would say only that it failed to start, so the pair is tried here first. */
static bool load_certificate(struct http *http, struct error *error)
{
    const struct http_config *config = &http->config;
    if (!config->tls_cert || !config->tls_key)
        return error_invalid(error, NULL, "--tls-cert and --tls-key go together; give both or neither");
    if (!read_pem("--tls-cert", config->tls_cert, &http->certificate, error) ||
        !read_pem("--tls-key", config->tls_key, &http->key, error))
        return false;

    gnutls_datum_t certificate = {(unsigned char *)http->certificate, strlen(http->certificate)};
    gnutls_datum_t key = {(unsigned char *)http->key, strlen(http->key)};
    gnutls_certificate_credentials_t credentials;
    int result = gnutls_certificate_allocate_credentials(&credentials);
    if (result >= 0) {
        result = gnutls_certificate_set_x509_key_mem(credentials, &certificate, &key, GNUTLS_X509_FMT_PEM);
        gnutls_certificate_free_credentials(credentials);
    }
    return result >= 0 || error_invalid(error, NULL, "%s and %s must be a PEM certificate and its unencrypted key: %s",
                                        config->tls_cert, config->tls_key, gnutls_strerror(result));
}

static struct MHD_Daemon *start_daemon(struct http *http, int listener)
{
    /* The connection limit keeps below the library's limit, at which it would stop accepting anyone. */
    unsigned limit = most_connections();
    connection_limit_init(&http->limit, limit - limit / 8);

    struct MHD_OptionItem tls[] = {
        {http->key ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, http->key},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, http->certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, (void *)TLS_PRIORITIES},
        {MHD_OPTION_END},
    };
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, listener},
        {MHD_OPTION_CONNECTION_LIMIT, limit},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, MEMORY_PER_CONNECTION},
        {MHD_OPTION_CONNECTION_TIMEOUT, HTTP_IDLE_TIMEOUT_S},
        {MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, http},
        {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)exchange_on_uri},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)exchange_on_done},
        {MHD_OPTION_UNESCAPE_CALLBACK, (intptr_t)leave_escaped},
        {MHD_OPTION_END},
    };
    unsigned flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | MHD_USE_ERROR_LOG | (http->key ? MHD_USE_TLS : 0);
    return MHD_start_daemon(flags, 0, NULL, NULL, exchange_on_step, NULL, MHD_OPTION_EXTERNAL_LOGGER, on_message, NULL,
                            MHD_OPTION_ARRAY, options, MHD_OPTION_ARRAY, tls, MHD_OPTION_END);
}

static bool start(struct http *http, struct error *error)
{
    const struct http_config *config = &http->config;
    if ((http->hangups = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return error_system(error, "cannot make an epoll set");
    if ((config->tls_cert || config->tls_key) && !load_certificate(http, error))
        return false;
    int listener = listener_open(config->listen, error);
    if (listener < 0)
        return false;
    g_autofree char *authority = listener_authority(listener, config->listen);
    http->url = g_strconcat(http->key ? "https://" : "http://", authority, NULL);
    http->daemon = start_daemon(http, listener);
    return http->daemon || error_set(error, ERROR_SYSTEM, "cannot serve %s; --log-level debug shows why", http->url);
}

struct http *http_create(const struct http_config *config, struct error *error)
{
    struct http *http = g_new0(struct http, 1);
    http->config = *config;
    http->listening = -1;
    memory_trimmer_init(&http->trimmer);
    if (start(http, error))
        return http;
    http_destroy(http);
    return NULL;
}

bool http_publish(struct http *http, const char *data_dir, struct error *error)
{
    int listener = MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_LISTEN_FD)->listen_fd;
    http->listening = listening_publish(data_dir, listener, error);
    return http->listening >= 0;
}

static void unpublish(struct http *http)
{
    if (http->listening >= 0)
        close(http->listening);
    http->listening = -1;
}

void http_destroy(struct http *http)
{
    if (!http)
        return;
    unpublish(http);
    if (http->daemon)
        MHD_stop_daemon(http->daemon);
    if (http->hangups >= 0)
        close(http->hangups);
    g_free(http->certificate);
    g_free(http->key);
    g_free(http->url);
    g_free(http);
}

const char *http_url(const struct http *http)
{
    return http->url;
}

void http_prepare_poll(const struct http *http, struct pollfd fds[HTTP_POLL_FDS])
{
    fds[0] = (struct pollfd){MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN};
    fds[1] = (struct pollfd){http->hangups, POLLIN};
}

int http_timeout_ms(const struct http *http, int most_ms)
{
    MHD_UNSIGNED_LONG_LONG timeout_ms;
    if (http->has_resumed)
        return 0;
    most_ms = memory_timeout_ms(&http->trimmer, most_ms);
    /* The library takes a lingering exchange for work to do, and would have the loop spin. That also hides any real
     * work of its own between exchanges, such as a TLS handshake, so the sleep is short. */
    if (http->exchanges[EXCHANGE_LINGERING] > 0 && http->exchanges[EXCHANGE_MOVING] == 0)
        return MIN(1, most_ms);
    return MHD_get_timeout(http->daemon, &timeout_ms) == MHD_YES ? MIN((int)timeout_ms, most_ms) : most_ms;
}

static void report_hangups(struct http *http)
{
    struct epoll_event events[HANGUPS_AT_ONCE];
    int count = epoll_wait(http->hangups, events, HANGUPS_AT_ONCE, 0);
    for (int i = 0; i < count; i++) {
        struct connection *connection = events[i].data.ptr;
        if (connection->exchange)
            exchange_hang_up(connection->exchange);
    }
}

void http_run(struct http *http, const struct pollfd fds[HTTP_POLL_FDS])
{
    if (fds[1].revents)
        report_hangups(http);
    http->has_resumed = false;
    memory_trim(&http->trimmer);
    MHD_run(http->daemon);
}

void http_stop_listening(struct http *http)
{
    unpublish(http);
    int listener = MHD_quiesce_daemon(http->daemon);
    if (listener >= 0)
        close(listener);
}

bool http_is_idle(const struct http *http)
{
    return http->serving == 0;
}

unsigned http_connections(const struct http *http, enum peer_kind peer)
{
    return http->limit.counts[peer];
}

uint64_t http_displaced(const struct http *http)
{
    return http->displaced;
}
