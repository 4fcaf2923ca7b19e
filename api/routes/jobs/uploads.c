/* The routes of uploads: a user offers one and sends its parts, and a node fetches those for an attempt that it has. */
#include "api/handler/query.h"
#include "api/request/request.h"
#include "api/routes/jobs/admission.h"
#include "base/json/read.h"
#include "base/json/write.h"
#include "base/text.h"
#include "service/model/job/retention.h"
#include "service/model/task/attempt.h"
#include "service/model/user/upload.h"
#include "service/replica/lookup.h"

#include <inttypes.h>

enum { PARTS_MAX = UPLOAD_BYTES_MAX / UPLOAD_PART_BYTES };

/* Whose upload the call is about; or NULL. */
static const char *read_user(struct call *call)
{
    const char *user = call_query(call, "user") ? call_query(call, "user") : call->caller.user;
    if (!upload_is_digest(call->parameters[0]))
        error_set(call->error, ERROR_NOT_FOUND, "an upload is named by its SHA-256, as 64 digits of lower-case hex");
    else if (!call_acts_for(call, user))
        error_set(call->error, ERROR_FORBIDDEN, "only an admin may upload for another user; leave \"user\" out");
    else if (!text_is_name(user, TEXT_NAME_MARKS))
        error_invalid(call->error, "user", "a user's name is 1 to %d letters, digits and _ . @ -", TEXT_NAME_MAX);
    else
        return user;
    return NULL;
}

static bool answer_with(struct call *call, const struct upload *upload)
{
    call->answer = json_object();
    json_put(call->answer, "size", json_integer(upload->size_bytes));
    json_put(call->answer, "parts", json_integer(upload_part_count(upload->size_bytes)));
    json_put(call->answer, "received", json_integer(upload->parts));
    return true;
}

static bool offer(struct call *call)
{
    const char *user = read_user(call);
    int64_t size_bytes = 0;
    if (!user || !query_refuse_body(call) || !query_integer(call, "size", 1, INT64_MAX, &size_bytes))
        return false;
    if (size_bytes == 0)
        return error_invalid(call->error, "size", "\"size\" is required: the archive's, in bytes");
    if (size_bytes > UPLOAD_BYTES_MAX)
        return error_set(call->error, ERROR_TOO_LARGE, "an upload is at most %d MiB; leave out its largest files",
                         UPLOAD_MIB_MAX);
    const struct upload *known = upload_find(call->model, user, call->parameters[0]);
    if (known && known->size_bytes != size_bytes)
        return error_set(call->error, ERROR_CONFLICT, "the upload of this digest has another size, %" PRId64,
                         known->size_bytes);
    struct admission admission = admission_of(call);
    if (!admission_check_room(&admission, upload_added_bytes(known, size_bytes), call->error))
        return false;
    answer_with(call, upload_offer(call->model, user, call->parameters[0], size_bytes));
    admission_make_room(&admission);
    return true;
}

/* One that has come already is taken as a repeat, so that two clients can send the same folder at once. */
static bool put_part(struct call *call)
{
    const char *user = read_user(call);
    if (!user)
        return false;
    struct upload *upload = upload_find(call->model, user, call->parameters[0]);
    if (!upload)
        return error_set(call->error, ERROR_NOT_FOUND, "there is no such upload, or it has expired; offer it first");
    int64_t part, last = MIN(upload->parts, upload_part_count(upload->size_bytes) - 1);
    if (!g_ascii_string_to_signed(call->parameters[1], 10, 0, last, &part, NULL))
        return error_set(call->error, ERROR_CONFLICT, "parts come in order, from 0; send part %" PRId64, last);
    int64_t length = upload_part_bytes(upload->size_bytes, part);
    if ((int64_t)call->raw_body.length != length)
        return error_invalid(call->error, NULL, "part %" PRId64 " of this upload is %" PRId64 " bytes", part, length);
    if (part == upload->parts && call->no_room) {
        *call->error = *call->no_room;
        return false;
    }
    if (part == upload->parts)
        upload_add_part(upload, call->raw_body);
    return answer_with(call, upload);
}

/* ---- For nodes */

/* Leaves the part's key as the request's state, and no key past the last part. */
static bool find_part(struct call *call)
{
    struct id id;
    int64_t part = 0;
    if (!query_integer(call, "part", 0, PARTS_MAX, &part))
        return false;
    const struct attempt *attempt = id_parse(call->parameters[1], &id) ? attempt_find(call->model, id) : NULL;
    bool is_nodes = attempt && g_str_equal(attempt->node_name, call->parameters[0]);
    const struct upload *upload = is_nodes ? retention_upload_of(attempt->task->job) : NULL;
    if (!upload)
        return error_set(call->error, ERROR_NOT_FOUND, "the node has no such live attempt, or it has no upload");
    struct api_request *request = api_request_of(call);
    g_free(request->state);
    request->state = part < upload->parts ? upload_part_key(upload, part) : NULL;
    request->free_state = g_free;
    return true;
}

static void send_bytes(struct api_request *request, struct bytes bytes)
{
    api_request_send_answer(request, &(struct exchange_answer){200, "application/octet-stream", bytes});
}

static void send_part(void *request, struct bytes value, const struct error *error)
{
    struct error lost;
    error_set(&lost, ERROR_GONE, "the store has lost a part of the upload");
    if (value.length > 0)
        send_bytes(request, upload_part_of_record(value));
    else
        api_request_fail(request, error ? error : &lost);
}

static void read_part(struct api_request *request)
{
    if (request->state)
        lookup_record(request->api->replica, RECORD_UPLOAD_PART, request->state, send_part, request);
    else
        send_bytes(request, (struct bytes){"", 0});
}

static void serve_part(struct api_request *request)
{
    api_request_read(request, find_part, read_part);
}

const struct route upload_routes[] = {
    {"PUT", "/v1/uploads/{digest}", ROUTE_USERS, offer, "size user"},
    {"PUT", "/v1/uploads/{digest}/parts/{part}", ROUTE_USERS, put_part, "user", .has_raw_body = true},
    {"GET", "/v1/nodes/{name}/uploads/{attempt}", ROUTE_NODES, find_part, "part", .serve = serve_part},
    {0},
};
