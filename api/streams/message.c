#include "api/streams/message.h"

enum leg_message_tag { KIND = 1, TO, FROM, SEQUENCE, NODE, LIFETIME, BODY };

void leg_message_encode(const struct leg_message *message, GString *out)
{
    codec_put_number(out, KIND, message->kind);
    codec_put_unless(out, TO, message->to, 0);
    codec_put_unless(out, FROM, message->from, 0);
    codec_put_unless(out, SEQUENCE, message->sequence, 0);
    codec_put_text(out, NODE, message->node);
    codec_put_unless(out, LIFETIME, message->lifetime_ms, 0);
    if (message->body.length > 0)
        codec_put_bytes(out, BODY, message->body.data, message->body.length);
}

bool leg_message_decode(struct bytes bytes, struct leg_message *message)
{
    *message = (struct leg_message){.node = "", .body = {"", 0}};
    struct codec_reader field = codec_read(bytes);
    while (codec_next(&field)) {
        switch (field.tag) {
        case KIND:
            message->kind = codec_number(&field, LEG_NOTICE, LEG_CLOSE);
            break;
        case TO:
            message->to = field.number;
            break;
        case FROM:
            message->from = field.number;
            break;
        case SEQUENCE:
            message->sequence = field.number;
            break;
        case NODE:
            message->node = codec_text(&field);
            break;
        case LIFETIME:
            message->lifetime_ms = codec_number(&field, 0, INT32_MAX);
            break;
        case BODY:
            message->body = field.bytes;
            break;
        }
    }
    return !field.damaged && message->kind != 0;
}
