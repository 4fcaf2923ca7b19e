/* The secret of a token, and its hash. Whoever makes a secret hands on only the hash to be stored. */
#pragma once

#include "base/codec.h"

enum { SECRET_HASH_SIZE = 32 };

/* Free it. */
char *secret_make(void);
void secret_hash(struct bytes secret, unsigned char hash[SECRET_HASH_SIZE]);
