#include "api/request/forward.h"

#include "base/json/parse.h"
#include "service/replica/replica.h"

#include <string.h>

enum { FORMAT = 1 };
enum write_tag { WRITE_FORMAT = 1, WRITE_METHOD, WRITE_TARGET, WRITE_HASH, WRITE_KEY, WRITE_BODY, WRITE_SUPPLEMENT };
enum answer_tag { ANSWER_STATUS = 1, ANSWER_BODY };

/* A person may have chosen the admin token, so its hash could be guessed at, and is left out. */
void forward_encode(const struct flight *flight, GString *out)
{
    const struct call *call = &flight->call;
    codec_put_number(out, WRITE_FORMAT, FORMAT);
    codec_put_text(out, WRITE_METHOD, flight->route->method);
    codec_put_text(out, WRITE_TARGET, exchange_target(flight->exchange));
    codec_put_bytes(out, WRITE_HASH, flight->credentials.hash,
                    flight->credentials.is_admin_token ? 0 : TOKEN_HASH_SIZE);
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

static bool decode(struct flight *flight, struct bytes write, const char **method, const char **target)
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
        case WRITE_TARGET:
            *target = codec_text(&field);
            break;
        case WRITE_HASH:
            decode_credentials(&field, &flight->credentials);
            break;
        case WRITE_KEY:
            flight->call.idempotency_key = codec_text(&field);
            break;
        case WRITE_BODY:
            flight->call.raw_body = field.bytes;
            break;
        case WRITE_SUPPLEMENT:
            flight->call.supplement = field.bytes;
            break;
        }
    }
    return !field.damaged && *method && *target && flight->call.raw_body.data;
}

static bool admit(struct flight *flight, struct bytes write, struct error *error)
{
    const char *method = NULL, *target = NULL;
    if (decode(flight, write, &method, &target) && target_parse(&flight->target, target, error))
        flight->route = target_route(&flight->target, method, route_tables, error);
    if (!flight->route || !flight->route->handle)
        return error_set(error, ERROR_UNAVAILABLE,
                         "the leader runs a release that does not know this request; finish upgrading the replicas");

    struct call *call = &flight->call;
    const struct token *token = auth_find(replica_model(flight->api->replica), &flight->credentials, error);
    return token && auth_permits(token, flight->route, flight->target.parameters[0], error) &&
           target_check_query(&flight->target, flight->route, error) &&
           (call->body = json_parse(call->raw_body.data, call->raw_body.length, error));
}

void forward_execute(struct api *api, struct bytes write, GString *answer)
{
    struct flight *flight = flight_create(api, NULL);
    struct error error;
    if (admit(flight, write, &error))
        flight_run(flight, flight->route->handle);
    else
        flight_keep_error(flight, &error, NULL);
    codec_put_number(answer, ANSWER_STATUS, flight->status);
    codec_put_bytes(answer, ANSWER_BODY, flight->answer->str, flight->answer->len);
    flight_destroy(flight);
}

void forward_accept(struct flight *flight, struct bytes answer)
{
    struct bytes body = {"", 0};
    flight->status = 0;
    struct codec_reader field = codec_read(answer);
    while (codec_next(&field)) {
        if (field.tag == ANSWER_STATUS)
            flight->status = codec_number(&field, 200, 599);
        else if (field.tag == ANSWER_BODY)
            body = field.bytes;
    }
    if (flight->answer)
        g_string_free(flight->answer, TRUE);
    flight->answer = g_string_new_len(body.data, (gssize)body.length);
    if (field.damaged || flight->status == 0) {
        struct error error;
        error_set(&error, ERROR_UNAVAILABLE, "the leader's answer was damaged; the write may have happened");
        flight_keep_error(flight, &error, NULL);
    }
}
