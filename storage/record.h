/* What the store keeps: bytes under a kind and a key. It gives them no meaning. */
#pragma once

#include "base/codec.h"

enum { STORE_KINDS = 32 };

struct store_record {
    unsigned kind; /* below STORE_KINDS */
    struct bytes key;
    struct bytes value; /* `data` is NULL when the record is deleted */
};
