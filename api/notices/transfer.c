#include "api/notices/transfer.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

#include "api/fields/hook_url.h"
#include "base/clock.h"

enum { CONNECT_TIMEOUT_S = 10, TIMEOUT_S = 30, HANDLES_KEPT = NOTICE_TAKEN_MAX, CONNECTIONS_OF_HANDLE = 4 };

struct transfers {
    GAsyncQueue *handles; /* idle ones, each with its connections; the last used comes first */
    atomic_bool is_stopped;
};

struct transfer {
    CURL *easy;
    struct hook_url url;
    const struct hook_settings *settings;
    const struct message *message;
    struct curl_slist *list; /* the headers of a post, or the recipient of a mail */
    size_t sent_bytes;

    /* What has been overheard of SMTP. */
    bool has_named_recipient, has_quit;
    int refusal; /* the last code of 400 or more */
};

struct transfers *transfers_create(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
    struct transfers *transfers = g_new0(struct transfers, 1);
    transfers->handles = g_async_queue_new_full(curl_easy_cleanup);
    return transfers;
}

void transfers_stop(struct transfers *transfers)
{
    transfers->is_stopped = true;
}

void transfers_destroy(struct transfers *transfers)
{
    g_async_queue_unref(transfers->handles);
    g_free(transfers);
    curl_global_cleanup();
}

static int on_progress(void *transfers, curl_off_t download_total G_GNUC_UNUSED, curl_off_t downloaded G_GNUC_UNUSED,
                       curl_off_t upload_total G_GNUC_UNUSED, curl_off_t uploaded G_GNUC_UNUSED)
{
    return ((struct transfers *)transfers)->is_stopped;
}

// NOLINTNEXTLINE(readability-non-const-parameter): libcurl's type
static size_t discard(char *data G_GNUC_UNUSED, size_t size, size_t count, void *context G_GNUC_UNUSED)
{
    return size * count;
}

/* libcurl follows no redirect unless it is told to. */
static void prepare(const struct transfer *transfer, struct transfers *transfers)
{
    CURL *easy = transfer->easy;
    curl_easy_setopt(easy, CURLOPT_URL, transfer->settings->url);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, HOOK_URL_SCHEMES);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT, (long)TIMEOUT_S);
    curl_easy_setopt(easy, CURLOPT_MAXCONNECTS, (long)CONNECTIONS_OF_HANDLE);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(easy, CURLOPT_XFERINFODATA, transfers);
    if (transfer->url.is_loopback || transfer->url.is_mail)
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
    if (transfer->settings->ca_file) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, transfer->settings->ca_file);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
}

/* The time is signed too, so that a receiver can refuse a copy that is played to it later. */
static char *signature_header(const char *secret, const GString *body)
{
    g_autofree char *time = g_strdup_printf("%" PRId64, clock_wall_ms() / 1000);
    g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA256, (const guchar *)secret, strlen(secret));
    g_hmac_update(hmac, (const guchar *)time, -1);
    g_hmac_update(hmac, (const guchar *)".", 1);
    g_hmac_update(hmac, (const guchar *)body->str, (gssize)body->len);
    return g_strdup_printf("Berth-Signature: t=%s,v1=%s", time, g_hmac_get_string(hmac));
}

static void prepare_post(struct transfer *transfer)
{
    const GString *body = transfer->message->body;
    const char *secret = transfer->settings->secret;
    g_autofree char *id = g_strconcat("Berth-Notice-Id: ", transfer->message->id, NULL);
    g_autofree char *signature = secret ? signature_header(secret, body) : NULL;
    const char *headers[] = {"Content-Type: application/json", "Expect:", id, signature, NULL};
    for (const char **header = headers; *header; header++)
        transfer->list = curl_slist_append(transfer->list, *header);
    curl_easy_setopt(transfer->easy, CURLOPT_HTTPHEADER, transfer->list);
    curl_easy_setopt(transfer->easy, CURLOPT_USERAGENT, "berth/" BERTH_VERSION);
    curl_easy_setopt(transfer->easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body->len);
    curl_easy_setopt(transfer->easy, CURLOPT_POSTFIELDS, body->str);
}

static size_t read_mail(char *room, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    const GString *body = transfer->message->body;
    size_t length = MIN(size * count, body->len - transfer->sent_bytes);
    memcpy(room, body->str + transfer->sent_bytes, length);
    transfer->sent_bytes += length;
    return length;
}

/* libcurl gives one error for a refused sender, which concerns the hook, and a refused recipient, which does not. And
 * of the server's codes it keeps only the last, which answers its QUIT. So this listens in. */
// NOLINTNEXTLINE(readability-non-const-parameter): libcurl's type
static int overhear(CURL *easy G_GNUC_UNUSED, curl_infotype type, char *data, size_t length, void *context)
{
    struct transfer *transfer = context;
    if (type == CURLINFO_HEADER_OUT && g_strstr_len(data, (gssize)length, "RCPT TO:") == data)
        transfer->has_named_recipient = true;
    if (type == CURLINFO_HEADER_IN && length > 3 && (data[0] == '4' || data[0] == '5') && !transfer->has_quit)
        transfer->refusal = (int)g_ascii_strtoll((char[]){data[0], data[1], data[2], '\0'}, NULL, 10);
    if (type == CURLINFO_HEADER_OUT && g_strstr_len(data, (gssize)length, "QUIT") == data)
        transfer->has_quit = true;
    return 0;
}

static void prepare_mail(struct transfer *transfer)
{
    CURL *easy = transfer->easy;
    transfer->list = curl_slist_append(NULL, transfer->message->to);
    curl_easy_setopt(easy, CURLOPT_MAIL_FROM, transfer->message->from);
    curl_easy_setopt(easy, CURLOPT_MAIL_RCPT, transfer->list);
    curl_easy_setopt(easy, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(easy, CURLOPT_READFUNCTION, read_mail);
    curl_easy_setopt(easy, CURLOPT_READDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_VERBOSE, 1L);
    curl_easy_setopt(easy, CURLOPT_DEBUGFUNCTION, overhear);
    curl_easy_setopt(easy, CURLOPT_DEBUGDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_SERVER_RESPONSE_TIMEOUT, (long)TIMEOUT_S);
    /* Closing it later would wait for this server, in the time of another hook. */
    curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, 1L);

    /* Where TLS is not required, whoever could forge a certificate could as well hide the offer of STARTTLS. Checking
     * it would then only turn away the many relays that sign their own. */
    bool needs_tls = transfer->url.has_tls || transfer->url.has_user || transfer->settings->ca_file;
    curl_easy_setopt(easy, CURLOPT_USE_SSL, (long)(needs_tls ? CURLUSESSL_ALL : CURLUSESSL_TRY));
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, needs_tls ? 1L : 0L);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, needs_tls ? 2L : 0L);
    if (transfer->settings->secret)
        curl_easy_setopt(easy, CURLOPT_PASSWORD, transfer->settings->secret);
}

static enum delivery_outcome outcome_of_status(long status)
{
    if (status / 100 == 2)
        return DELIVERY_DONE;
    if (status == 400 || status == 413 || status == 422)
        return DELIVERY_REFUSED;
    return status == 429 || status == 503 ? DELIVERY_AWAY : DELIVERY_FAILED;
}

static struct delivery_result judge_post(const struct transfer *transfer, CURLcode code)
{
    long status = 0, request_bytes = 0;
    curl_off_t retry_after_s = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(transfer->easy, CURLINFO_REQUEST_SIZE, &request_bytes);
    curl_easy_getinfo(transfer->easy, CURLINFO_RETRY_AFTER, &retry_after_s);
    struct delivery_result result = {outcome_of_status(status), CLAMP(retry_after_s, 0, INT32_MAX) * 1000};
    if (status < 200) {
        result.outcome = request_bytes > 0 ? DELIVERY_FAILED : DELIVERY_AWAY;
        g_strlcpy(result.failure, curl_easy_strerror(code), sizeof result.failure);
    } else if (result.outcome != DELIVERY_DONE) {
        g_snprintf(result.failure, sizeof result.failure, "the receiver answered %ld%s", status,
                   status / 100 == 3 ? ", and redirects are not followed" : "");
    }
    return result;
}

static struct delivery_result judge_mail(const struct transfer *transfer, CURLcode code)
{
    enum { CLOSING = 421, FIRST_PERMANENT = 500 };
    if (code == CURLE_OK)
        return (struct delivery_result){DELIVERY_DONE};
    struct delivery_result result = {transfer->has_named_recipient ? DELIVERY_FAILED : DELIVERY_AWAY};
    if (transfer->has_named_recipient && transfer->refusal && transfer->refusal != CLOSING)
        result.outcome = transfer->refusal >= FIRST_PERMANENT ? DELIVERY_REFUSED : DELIVERY_DEFERRED;

    if (code == CURLE_USE_SSL_FAILED)
        g_strlcpy(result.failure, "the mail server offers no STARTTLS, which this hook needs", sizeof result.failure);
    else if (transfer->refusal)
        g_snprintf(result.failure, sizeof result.failure, "the mail server answered %d%s", transfer->refusal,
                   code == CURLE_LOGIN_DENIED ? " to the login" : "");
    else
        g_strlcpy(result.failure, curl_easy_strerror(code), sizeof result.failure);
    return result;
}

static void keep_handle(struct transfers *transfers, CURL *easy)
{
    curl_easy_reset(easy);
    if (g_async_queue_length(transfers->handles) < HANDLES_KEPT)
        g_async_queue_push_front(transfers->handles, easy);
    else
        curl_easy_cleanup(easy);
}

struct delivery_result transfer_run(struct transfers *transfers, const struct hook_settings *settings,
                                    const struct message *message)
{
    struct transfer transfer = {.settings = settings, .message = message};
    if (!hook_url_parse(settings->url, &transfer.url, &(struct error){0}))
        return (struct delivery_result){DELIVERY_AWAY, .failure = "this server cannot read the hook's URL"};
    transfer.easy = g_async_queue_try_pop(transfers->handles);
    transfer.easy = transfer.easy ? transfer.easy : curl_easy_init();
    prepare(&transfer, transfers);
    if (transfer.url.is_mail)
        prepare_mail(&transfer);
    else
        prepare_post(&transfer);
    CURLcode code = curl_easy_perform(transfer.easy);
    struct delivery_result result = transfer.url.is_mail ? judge_mail(&transfer, code) : judge_post(&transfer, code);
    keep_handle(transfers, transfer.easy);
    curl_slist_free_all(transfer.list);
    return result;
}
