/* A backup of the whole cluster, as the file that `berth restore` takes. */
#include "service/replica/backup.h"
#include "api/request/request.h"

static void send_backup(void *request, GBytes *backup, const struct error *error)
{
    if (error) {
        api_request_fail(request, error);
        return;
    }
    struct exchange_answer answer = {200, "application/octet-stream"};
    answer.body.data = g_bytes_get_data(backup, &answer.body.length);
    api_request_send_answer(request, &answer);
    g_bytes_unref(backup);
}

static void take_backup(struct api_request *request)
{
    backup_take(request->api->replica, send_backup, request);
}

/* The read comes first, so that a token which another replica has just revoked gets nothing. */
static void serve_backup(struct api_request *request)
{
    api_request_read(request, NULL, take_backup);
}

const struct route backup_routes[] = {
    {"GET", "/v1/backup", ROUTE_ADMINS, .serve = serve_backup},
    {0},
};
