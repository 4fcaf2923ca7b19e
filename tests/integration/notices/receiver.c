#include "integration/notices/receiver.h"

#include <arpa/inet.h>
#include <gnutls/gnutls.h>
#include <string.h>
#include <unistd.h>

#include "support/certificate.h"
#include "support/expect.h"
#include "support/wait.h"

struct visit {
    struct receiver *receiver;
    int socket;
    gnutls_session_t tls;
    gnutls_certificate_credentials_t credentials;
    GString *line;
};

static bool read_byte(const struct visit *visit, GString *out)
{
    char byte;
    if ((visit->tls ? gnutls_record_recv(visit->tls, &byte, 1) : read(visit->socket, &byte, 1)) != 1)
        return false;
    g_string_append_c(out, byte);
    return true;
}

static bool read_line(const struct visit *visit)
{
    g_string_truncate(visit->line, 0);
    while (!g_str_has_suffix(visit->line->str, "\r\n"))
        if (!read_byte(visit, visit->line))
            return false;
    return true;
}

static void G_GNUC_PRINTF(2, 3) say(const struct visit *visit, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (visit->tls)
        gnutls_record_send(visit->tls, text, strlen(text));
    else
        send(visit->socket, text, strlen(text), MSG_NOSIGNAL);
}

static bool begin_tls(struct visit *visit)
{
    gnutls_certificate_allocate_credentials(&visit->credentials);
    gnutls_certificate_set_x509_key_file(visit->credentials, visit->receiver->ca_file, visit->receiver->key_file,
                                         GNUTLS_X509_FMT_PEM);
    gnutls_init(&visit->tls, GNUTLS_SERVER | GNUTLS_NO_SIGNAL);
    gnutls_set_default_priority(visit->tls);
    gnutls_credentials_set(visit->tls, GNUTLS_CRD_CERTIFICATE, visit->credentials);
    gnutls_transport_set_int(visit->tls, visit->socket);
    return gnutls_handshake(visit->tls) == 0;
}

static void keep(const struct visit *visit, const GString *head, const GString *body)
{
    struct received *received = g_new(struct received, 1);
    *received = (struct received){g_string_new(head->str), g_string_new(body->str), visit->tls != NULL};
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&visit->receiver->lock);
    g_ptr_array_add(visit->receiver->taken, received);
}

static bool serve_post(const struct visit *visit)
{
    g_autoptr(GString) head = g_string_new(NULL), body = g_string_new(NULL);
    while (!g_str_has_suffix(head->str, "\r\n\r\n"))
        if (!read_byte(visit, head))
            return false;
    const char *header = strstr(head->str, "Content-Length:");
    for (size_t length = header ? strtoul(strchr(header, ':') + 1, NULL, 10) : 0; body->len < length;)
        if (!read_byte(visit, body))
            return false;
    int status = strstr(head->str, " /moved ") ? 200 : visit->receiver->status;
    visit->receiver->tries++;
    if (status == 200)
        keep(visit, head, body);
    if (status != RECEIVER_HANGS)
        say(visit, "HTTP/1.1 %d Well\r\nLocation: /moved\r\nContent-Length: 2\r\n\r\nok", status);
    return true;
}

static void take_mail(const struct visit *visit, const GString *commands)
{
    g_autoptr(GString) body = g_string_new(NULL);
    say(visit, "354 go on\r\n");
    while (read_line(visit) && !g_str_equal(visit->line->str, ".\r\n"))
        g_string_append(body, visit->line->str);
    keep(visit, commands, body);
    say(visit, "250 queued\r\n");
}

static void serve_smtp(struct visit *visit)
{
    struct receiver *receiver = visit->receiver;
    g_autoptr(GString) commands = g_string_new(NULL);
    say(visit, "220 ready\r\n");
    while (read_line(visit)) {
        const char *line = visit->line->str;
        g_string_append(commands, line);
        if (g_str_has_prefix(line, "EHLO")) {
            say(visit, "250-hello\r\n%s250 AUTH PLAIN\r\n",
                receiver->kind == RECEIVER_STARTTLS && !visit->tls ? "250-STARTTLS\r\n" : "");
        } else if (g_str_has_prefix(line, "STARTTLS")) {
            say(visit, "220 go on\r\n");
            if (!begin_tls(visit))
                return;
        } else if (g_str_has_prefix(line, "AUTH")) {
            receiver->bare_logins += !visit->tls;
            say(visit, "334 \r\n");
            read_line(visit);
            g_string_append(commands, visit->line->str);
            say(visit, "235 welcome\r\n");
        } else if (g_str_has_prefix(line, "RCPT")) {
            receiver->tries++;
            say(visit, "%d so\r\n", strstr(line, "<nobody@") ? 550 : receiver->status);
        } else if (g_str_has_prefix(line, "DATA")) {
            take_mail(visit, commands);
        } else {
            say(visit, g_str_has_prefix(line, "QUIT") ? "221 bye\r\n" : "250 ok\r\n");
        }
    }
}

static void *serve_visit(void *context)
{
    g_autofree struct visit *visit = context;
    enum receiver_kind kind = visit->receiver->kind;
    bool is_open = (kind != RECEIVER_HTTPS && kind != RECEIVER_SMTPS) || begin_tls(visit);
    if (is_open && kind >= RECEIVER_SMTP)
        serve_smtp(visit);
    while (is_open && kind < RECEIVER_SMTP)
        is_open = serve_post(visit);
    if (visit->tls) {
        gnutls_deinit(visit->tls);
        gnutls_certificate_free_credentials(visit->credentials);
    }
    g_string_free(visit->line, TRUE);
    close(visit->socket);
    return NULL;
}

static void *accept_visits(void *context)
{
    struct receiver *receiver = context;
    for (int client; (client = accept4(receiver->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        struct visit *visit = g_new(struct visit, 1);
        *visit = (struct visit){receiver, client, .line = g_string_new(NULL)};
        g_thread_unref(g_thread_new("receiver-visit", serve_visit, visit));
    }
    return NULL;
}

struct receiver *receiver_start(enum receiver_kind kind)
{
    static const char *const schemes[] = {"http", "https", "smtp", "smtp", "smtps"};
    struct receiver *receiver = g_new(struct receiver, 1);
    *receiver = (struct receiver){.status = kind < RECEIVER_SMTP ? 200 : 250,
                                  .kind = kind,
                                  .listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0),
                                  .taken = g_ptr_array_new()};
    g_mutex_init(&receiver->lock);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    cr_assert(bind(receiver->listener, (struct sockaddr *)&address, size) == 0 && listen(receiver->listener, 64) == 0 &&
              getsockname(receiver->listener, (struct sockaddr *)&address, &size) == 0);
    receiver->port = ntohs(address.sin_port);
    receiver->url = textf("%s://127.0.0.1:%d/private-path", schemes[kind], receiver->port);
    if (kind != RECEIVER_HTTP && kind != RECEIVER_SMTP) {
        struct certificate certificate = certificate_make(textf("receiver-%d", receiver->port));
        receiver->ca_file = certificate.cert_path;
        receiver->key_file = certificate.key_path;
    }
    g_thread_unref(g_thread_new("receiver", accept_visits, receiver));
    return receiver;
}

unsigned receiver_count(struct receiver *receiver)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&receiver->lock);
    return receiver->taken->len;
}

const struct received *receiver_await(struct receiver *receiver, unsigned index)
{
    WAIT_UNTIL(receiver_count(receiver) > index);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&receiver->lock);
    return receiver->taken->pdata[index];
}

const cJSON *receiver_await_json(struct receiver *receiver, unsigned index)
{
    static GSList *kept;
    const char *body = receiver_await(receiver, index)->body->str;
    kept = g_slist_prepend(kept, cJSON_Parse(body));
    cr_assert(kept->data, "not JSON: %s", body);
    return kept->data;
}

void receiver_set_hook(const struct receiver *receiver, const struct test_server *server, const char *name,
                       const char *more)
{
    server_call(server, "PUT", textf("/v1/hooks/%s", name), textf("{'url': '%s'%s}", receiver->url, more));
}

const cJSON *receiver_await_no_backlog(const struct test_server *server, const char *name)
{
    const cJSON *hook = NULL;
    WAIT_UNTIL(json_is_like(hook = server_get(server, textf("/v1/hooks/%s", name)), "{'backlog': 0}"));
    return hook;
}

const char *receiver_await_failure(const struct test_server *server, const char *name)
{
    const cJSON *hook = NULL;
    WAIT_UNTIL(json_get(hook = server_get(server, textf("/v1/hooks/%s", name)), "last_failure"));
    return text_at(hook, "last_failure.message");
}
