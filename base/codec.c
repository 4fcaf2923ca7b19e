#include "base/codec.h"

#include <string.h>

#include "base/buffer.h"

enum { VARINT_MAX = 10 };

static size_t encode_varint(char *out, uint64_t value)
{
    size_t length = 0;
    for (; value >= 0x80; value >>= 7)
        out[length++] = (char)(value | 0x80);
    out[length++] = (char)value;
    return length;
}

static void put_pair(GString *out, uint64_t key, uint64_t value)
{
    char *at = buffer_reserve(out, (size_t)2 * VARINT_MAX);
    at += encode_varint(at, key);
    buffer_end_at(out, at + encode_varint(at, value));
}

void codec_put_number(GString *out, unsigned tag, int64_t number)
{
    put_pair(out, (uint64_t)tag << 1, ((uint64_t)number << 1) ^ (uint64_t)(number >> 63));
}

void codec_put_unless(GString *out, unsigned tag, int64_t number, int64_t assumed)
{
    if (number != assumed)
        codec_put_number(out, tag, number);
}

void codec_put_real(GString *out, unsigned tag, double real)
{
    int64_t bits;
    memcpy(&bits, &real, sizeof bits);
    codec_put_number(out, tag, bits);
}

void codec_put_bytes(GString *out, unsigned tag, const void *data, size_t length)
{
    put_pair(out, (uint64_t)tag << 1 | 1, length);
    buffer_append(out, data, length);
}

void codec_put_text(GString *out, unsigned tag, const char *text)
{
    if (text)
        codec_put_bytes(out, tag, text, strlen(text) + 1);
}

size_t codec_begin(GString *out, unsigned tag)
{
    put_pair(out, (uint64_t)tag << 1 | 1, 0);
    return out->len;
}

void codec_end(GString *out, size_t begun)
{
    char encoded[VARINT_MAX];
    size_t length = encode_varint(encoded, out->len - begun);
    out->str[begun - 1] = encoded[0];
    if (length > 1)
        g_string_insert_len(out, (gssize)begun, encoded + 1, (gssize)length - 1);
}

struct codec_reader codec_read(struct bytes bytes)
{
    return (struct codec_reader){.rest = bytes};
}

static bool take_varint(struct bytes *rest, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64 && rest->length > 0; shift += 7) {
        unsigned char byte = (unsigned char)*rest->data++;
        rest->length--;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

bool codec_next(struct codec_reader *field)
{
    if (field->damaged || field->rest.length == 0)
        return false;
    uint64_t key, value;
    if (!take_varint(&field->rest, &key) || !take_varint(&field->rest, &value) || key > UINT32_MAX ||
        ((key & 1) && value > field->rest.length)) {
        field->damaged = true;
        return false;
    }
    field->tag = (unsigned)(key >> 1);
    field->number = key & 1 ? 0 : (int64_t)((value >> 1) ^ -(value & 1));
    field->bytes = (struct bytes){field->rest.data, key & 1 ? value : 0};
    field->rest.data += field->bytes.length;
    field->rest.length -= field->bytes.length;
    return true;
}

const char *codec_text(struct codec_reader *field)
{
    if (field->bytes.length > 0 && strnlen(field->bytes.data, field->bytes.length) == field->bytes.length - 1)
        return field->bytes.data;
    field->damaged = true;
    return "";
}

int64_t codec_number(struct codec_reader *field, int64_t least, int64_t most)
{
    if (field->number >= least && field->number <= most)
        return field->number;
    field->damaged = true;
    return least;
}

double codec_real(struct codec_reader *field, double least, double most)
{
    double real;
    memcpy(&real, &field->number, sizeof real);
    if (real >= least && real <= most)
        return real;
    field->damaged = true;
    return least;
}
