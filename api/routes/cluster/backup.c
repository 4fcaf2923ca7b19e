/* A backup of the whole cluster, as the file that `berth restore` takes. */
#include "service/replica/backup.h"
#include "api/request/request.h"
#include "api/routes/tables.h"

static void send_backup(void *flight, GBytes *backup, const struct error *error)
{
    if (error) {
        flight_fail(flight, error);
        return;
    }
    struct exchange_answer answer = {200, "application/octet-stream"};
    answer.body.data = g_bytes_get_data(backup, &answer.body.length);
    flight_send_answer(flight, &answer);
    g_bytes_unref(backup);
}

static void take_backup(struct flight *flight)
{
    backup_take(flight->api->replica, send_backup, flight);
}

/* The read comes first, so that a token which another replica has just revoked gets nothing. */
static void serve_backup(struct flight *flight)
{
    flight_read(flight, NULL, take_backup);
}

const struct route backup_routes[] = {
    {"GET", "/v1/backup", ROUTE_ADMINS, .serve = serve_backup},
    {0},
};
