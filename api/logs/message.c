#include "api/logs/message.h"

enum log_message_tag {
    KIND = 1,
    READ,
    NODE,
    ATTEMPT,
    STREAM,
    TAIL,
    FOLLOW,
    LIFETIME,
    PLACE,
    DATA,
    READER_STATE,
    IN_FRAMES,
    CURSOR
};

void log_message_encode(const struct log_message *message, GString *out)
{
    codec_put_number(out, KIND, message->kind);
    codec_put_text(out, READ, message->read);
    codec_put_text(out, NODE, message->node);
    codec_put_text(out, ATTEMPT, message->attempt);
    codec_put_text(out, STREAM, message->stream);
    codec_put_unless(out, TAIL, message->tail, 0);
    codec_put_unless(out, FOLLOW, message->follow, false);
    codec_put_unless(out, LIFETIME, message->lifetime_ms, 0);
    codec_put_unless(out, PLACE, message->place, 0);
    if (message->data.length > 0)
        codec_put_bytes(out, DATA, message->data.data, message->data.length);
    codec_put_unless(out, READER_STATE, message->reader_state, 0);
    codec_put_unless(out, IN_FRAMES, message->in_frames, false);
    codec_put_text(out, CURSOR, message->cursor);
}

bool log_message_decode(struct bytes bytes, struct log_message *message)
{
    *message = (struct log_message){.read = "", .node = "", .attempt = "", .stream = "", .cursor = "", .data = {"", 0}};
    struct codec_reader field = codec_read(bytes);
    while (codec_next(&field)) {
        switch (field.tag) {
        case KIND:
            message->kind = codec_number(&field, LOG_FETCH, LOG_ACK);
            break;
        case READ:
            message->read = codec_text(&field);
            break;
        case NODE:
            message->node = codec_text(&field);
            break;
        case ATTEMPT:
            message->attempt = codec_text(&field);
            break;
        case STREAM:
            message->stream = codec_text(&field);
            break;
        case TAIL:
            message->tail = codec_number(&field, -1, INT64_MAX);
            break;
        case FOLLOW:
            message->follow = field.number != 0;
            break;
        case LIFETIME:
            message->lifetime_ms = codec_number(&field, 0, INT32_MAX);
            break;
        case PLACE:
            message->place = codec_number(&field, LOG_CHUNK_MORE, LOG_CHUNK_GONE);
            break;
        case DATA:
            message->data = field.bytes;
            break;
        case READER_STATE:
            message->reader_state = codec_number(&field, LOG_READER_LEFT, LOG_READER_READY);
            break;
        case IN_FRAMES:
            message->in_frames = field.number != 0;
            break;
        case CURSOR:
            message->cursor = codec_text(&field);
            break;
        }
    }
    return !field.damaged && message->kind != 0;
}
