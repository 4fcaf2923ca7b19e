/* A backup of the whole cluster, as the file that `berth restore` takes. A piece is read from the store only when the
 * one before has left. The answer begins with the first, so a store that cannot be backed up still gets its error. */
#include "api/routes/cluster/backup.h"

#include "api/request/request.h"
#include "base/log.h"
#include "service/replica/backup_reader.h"

struct download {
    struct api_request *request;
    struct backup_reader *reader;
    struct list link; /* in the api's list, once the answer has begun */
};

static void free_download(void *pointer)
{
    struct download *download = pointer;
    list_remove(&download->link);
    backup_reader_destroy(download->reader);
    g_free(download);
}

static void end(struct download *download, bool is_whole)
{
    exchange_stream_end(download->request->exchange, is_whole);
    api_request_destroy(download->request);
}

static void cut(void *download)
{
    end(download, false);
}

static void ask_for_more(void *download)
{
    backup_reader_ask(((struct download *)download)->reader);
}

static void begin_answer(struct download *download)
{
    struct api_request *request = download->request;
    list_append(&request->api->backups, &download->link);
    api_request_begin_stream(request, "application/octet-stream");
    exchange_watch(request->exchange, (struct exchange_watcher){cut, ask_for_more, download});
}

static void send_piece(void *context, struct bytes piece, bool is_last, const struct error *error)
{
    struct download *download = context;
    struct api_request *request = download->request;
    bool has_begun = list_is_linked(&download->link);
    if (error && !has_begun) {
        api_request_fail(request, error);
    } else if (error) {
        log_warn("a backup was cut short: %s", error->message);
        cut(download);
    } else {
        if (!has_begun)
            begin_answer(download);
        exchange_stream_write(request->exchange, piece);
        if (is_last || request->api->is_stopping)
            end(download, is_last);
    }
}

static void take_backup(struct api_request *request)
{
    struct download *download = request->state = g_new(struct download, 1);
    request->free_state = free_download;
    *download = (struct download){request, backup_reader_create(request->api->replica, send_piece, download)};
    backup_reader_ask(download->reader);
}

/* The read comes first, so that a token which another replica has just revoked gets nothing. */
static void serve_backup(struct api_request *request)
{
    api_request_read(request, NULL, take_backup);
}

void backups_stop(struct api *api)
{
    LIST_EACH(struct download, download, &api->backups, link)
        cut(download);
}

const struct route backup_routes[] = {
    {"GET", "/v1/backup", ROUTE_ADMINS, .serve = serve_backup},
    {0},
};
