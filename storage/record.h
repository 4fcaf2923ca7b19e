/* What the store keeps: bytes under a kind and a key. It gives them no meaning. */
#pragma once

#include "base/codec.h"

/* Raised by the first release that writes something which an older one would misread. */
enum { STORE_FORMAT = 1 };

struct store_record {
    const char *kind; /* a word, such as "jobs" */
    struct bytes key;
    struct bytes value; /* `data` is NULL when the record is deleted */
};

/* Appends the record as one field. */
void store_record_put(GString *out, unsigned tag, const struct store_record *record);
/* Reads such a field, or marks the reader damaged. The record points into the reader's bytes. */
struct store_record store_record_read(struct codec_reader *field);
