#include "api/request/forward.h"

#include "base/json/parse.h"
#include "service/replica/replica.h"

#include <string.h>

enum { FORMAT = 1 };
enum write_tag { WRITE_FORMAT = 1, WRITE_METHOD, WRITE_URI, WRITE_HASH, WRITE_KEY, WRITE_BODY, WRITE_SUPPLEMENT };
enum answer_tag { ANSWER_STATUS = 1, ANSWER_BODY };

/* A person may have chosen the admin token, so its hash could be guessed at, and is left out. */
void forward_encode(const struct api_request *request, GString *out)
{
    const struct call *call = &request->call;
    codec_put_number(out, WRITE_FORMAT, FORMAT);
    codec_put_text(out, WRITE_METHOD, request->route->method);
    codec_put_text(out, WRITE_URI, exchange_uri(request->exchange));
    codec_put_bytes(out, WRITE_HASH, request->credentials.hash,
                    request->credentials.is_admin_token ? 0 : TOKEN_HASH_SIZE);
    codec_put_text(out, WRITE_KEY, call->idempotency_key);
    codec_put_bytes(out, WRITE_BODY, call->raw_body.data, call->raw_body.length);
    if (call->supplement.length > 0)
        codec_put_bytes(out, WRITE_SUPPLEMENT, call->supplement.data, call->supplement.length);
}

static void decode_credentials(struct codec_reader *field, struct credentials *credentials)
{
    credentials->is_admin_token = field->bytes.length == 0;
    if (field->bytes.length == TOKEN_HASH_SIZE)
        memcpy(credentials->hash, field->bytes.data, TOKEN_HASH_SIZE);
}

static bool decode(struct api_request *request, struct bytes write, const char **method, const char **uri)
{
    struct codec_reader field = codec_read(write);
    while (codec_next(&field)) {
        switch (field.tag) {
        case WRITE_FORMAT:
            codec_number(&field, FORMAT, FORMAT);
            break;
        case WRITE_METHOD:
            *method = codec_text(&field);
            break;
        case WRITE_URI:
            *uri = codec_text(&field);
            break;
        case WRITE_HASH:
            decode_credentials(&field, &request->credentials);
            break;
        case WRITE_KEY:
            request->call.idempotency_key = codec_text(&field);
            break;
        case WRITE_BODY:
            request->call.raw_body = field.bytes;
            break;
        case WRITE_SUPPLEMENT:
            request->call.supplement = field.bytes;
            break;
        }
    }
    return !field.damaged && *method && *uri && request->call.raw_body.data;
}

static bool admit(struct api_request *request, struct bytes write, struct error *error)
{
    const char *method = NULL, *uri = NULL;
    if (decode(request, write, &method, &uri) && uri_parse(&request->uri, uri, error))
        request->route = uri_route(&request->uri, method, route_tables, error);
    if (!request->route || !request->route->handle)
        return error_set(error, ERROR_UNAVAILABLE,
                         "the leader runs a release that does not know this request; finish upgrading the replicas");

    struct call *call = &request->call;
    const struct token *token = auth_find(replica_model(request->api->replica), &request->credentials, error);
    return token && auth_permits(token, request->route, request->uri.parameters[0], error) &&
           uri_check_query(&request->uri, request->route, error) &&
           (call->body = json_parse(call->raw_body.data, call->raw_body.length, error));
}

void forward_execute(struct api *api, struct bytes write, GString *answer)
{
    struct api_request *request = api_request_create(api, NULL);
    struct error error;
    if (admit(request, write, &error))
        api_request_run(request, request->route->handle);
    else
        api_request_keep_error(request, &error, NULL);
    codec_put_number(answer, ANSWER_STATUS, request->status);
    codec_put_bytes(answer, ANSWER_BODY, request->answer->str, request->answer->len);
    api_request_destroy(request);
}

void forward_accept(struct api_request *request, struct bytes answer)
{
    struct bytes body = {"", 0};
    request->status = 0;
    struct codec_reader field = codec_read(answer);
    while (codec_next(&field)) {
        if (field.tag == ANSWER_STATUS)
            request->status = codec_number(&field, 200, 599);
        else if (field.tag == ANSWER_BODY)
            body = field.bytes;
    }
    if (request->answer)
        g_string_free(request->answer, TRUE);
    request->answer = g_string_new_len(body.data, (gssize)body.length);
    if (field.damaged || request->status == 0) {
        struct error error;
        error_set(&error, ERROR_UNAVAILABLE, "the leader's answer was damaged; the write may have happened");
        api_request_keep_error(request, &error, NULL);
    }
}
