#include "api/request/forward.h"

#include <string.h>

enum { FORMAT = 1 };
enum write_tag { WRITE_FORMAT = 1, WRITE_METHOD, WRITE_URI, WRITE_HASH, WRITE_KEY, WRITE_BODY, WRITE_SUPPLEMENT };
enum answer_tag { ANSWER_STATUS = 1, ANSWER_BODY };

/* A person may have chosen the admin token, so its hash could be guessed at, and is left out. */
void forward_encode_write(const struct forwarded_write *write, GString *out)
{
    codec_put_number(out, WRITE_FORMAT, FORMAT);
    codec_put_text(out, WRITE_METHOD, write->method);
    codec_put_text(out, WRITE_URI, write->uri);
    codec_put_bytes(out, WRITE_HASH, write->credentials.hash, write->credentials.is_admin_token ? 0 : TOKEN_HASH_SIZE);
    codec_put_text(out, WRITE_KEY, write->idempotency_key);
    codec_put_bytes(out, WRITE_BODY, write->body.data, write->body.length);
    if (write->supplement.length > 0)
        codec_put_bytes(out, WRITE_SUPPLEMENT, write->supplement.data, write->supplement.length);
}

static void decode_credentials(struct codec_reader *field, struct credentials *credentials)
{
    credentials->is_admin_token = field->bytes.length == 0;
    if (field->bytes.length == TOKEN_HASH_SIZE)
        memcpy(credentials->hash, field->bytes.data, TOKEN_HASH_SIZE);
}

bool forward_decode_write(struct bytes bytes, struct forwarded_write *write)
{
    *write = (struct forwarded_write){0};
    struct codec_reader field = codec_read(bytes);
    while (codec_next(&field)) {
        switch (field.tag) {
        case WRITE_FORMAT:
            codec_number(&field, FORMAT, FORMAT);
            break;
        case WRITE_METHOD:
            write->method = codec_text(&field);
            break;
        case WRITE_URI:
            write->uri = codec_text(&field);
            break;
        case WRITE_HASH:
            decode_credentials(&field, &write->credentials);
            break;
        case WRITE_KEY:
            write->idempotency_key = codec_text(&field);
            break;
        case WRITE_BODY:
            write->body = field.bytes;
            break;
        case WRITE_SUPPLEMENT:
            write->supplement = field.bytes;
            break;
        }
    }
    return !field.damaged && write->method && write->uri && write->body.data;
}

void forward_encode_answer(unsigned status, struct bytes body, GString *out)
{
    codec_put_number(out, ANSWER_STATUS, status);
    codec_put_bytes(out, ANSWER_BODY, body.data, body.length);
}

bool forward_decode_answer(struct bytes bytes, unsigned *status, struct bytes *body)
{
    *status = 0;
    *body = (struct bytes){"", 0};
    struct codec_reader field = codec_read(bytes);
    while (codec_next(&field)) {
        if (field.tag == ANSWER_STATUS)
            *status = codec_number(&field, 200, 599);
        else if (field.tag == ANSWER_BODY)
            *body = field.bytes;
    }
    return !field.damaged && *status != 0;
}
