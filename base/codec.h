/* The encoding of everything that Berth stores: a run of tagged fields, each a number or a run of bytes.
 *
 * A field starts with the varint `tag << 1 | is_bytes`. A number follows as a zigzag varint; bytes follow their length.
 * Readers skip the tags that they do not know, so a later release may add fields. A tag never changes its meaning. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Bytes that belong to someone else. */
struct bytes {
    const char *data;
    size_t length;
};

void codec_put_number(GString *out, unsigned tag, int64_t number);
/* Writes nothing when the number is the one that the reader assumes. */
void codec_put_unless(GString *out, unsigned tag, int64_t number, int64_t assumed);
/* As a number, of its IEEE 754 bits. */
void codec_put_real(GString *out, unsigned tag, double real);
void codec_put_bytes(GString *out, unsigned tag, const void *data, size_t length);
/* Writes nothing for NULL. The NUL is stored too, so that a reader can use the text where it lies. */
void codec_put_text(GString *out, unsigned tag, const char *text);
/* What is written between the two calls becomes the bytes of one field. */
size_t codec_begin(GString *out, unsigned tag);
void codec_end(GString *out, size_t begun);

/* Read with `struct codec_reader field = codec_read(bytes); while (codec_next(&field)) switch (field.tag) ...`,
 * then check `damaged`. No input makes a reader leave its bytes. */
struct codec_reader {
    unsigned tag;
    int64_t number;     /* 0 in a field of bytes */
    struct bytes bytes; /* empty in a number */
    bool damaged;
    struct bytes rest;
};

struct codec_reader codec_read(struct bytes bytes);
bool codec_next(struct codec_reader *field);
/* These mark the reader damaged, and return "" or `least`, when the field is something else. */
const char *codec_text(struct codec_reader *field);
int64_t codec_number(struct codec_reader *field, int64_t least, int64_t most);
double codec_real(struct codec_reader *field, double least, double most);

static inline struct bytes bytes_of(const GString *string)
{
    return (struct bytes){string->str, string->len};
}
