#include "base/secret.h"

#include <sodium.h>

enum { RANDOM_BYTES = 24 };

/* The prefix lets secret scanners, and people, tell what it is. */
char *secret_make(void)
{
    unsigned char random[RANDOM_BYTES];
    char hex[2 * sizeof random + 1];
    randombytes_buf(random, sizeof random);
    return g_strconcat("berth_", sodium_bin2hex(hex, sizeof hex, random, sizeof random), NULL);
}

/* Stored hashes are of random secrets, which no dictionary holds, so a fast hash without salt is enough. */
void secret_hash(struct bytes secret, unsigned char hash[SECRET_HASH_SIZE])
{
    crypto_generichash(hash, SECRET_HASH_SIZE, (const unsigned char *)secret.data, secret.length, NULL, 0);
}
