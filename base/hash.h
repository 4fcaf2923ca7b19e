/* Hashing of the program's own small keys. It is fast, and is not for text that users choose. */
#pragma once

#include <stdint.h>
#include <string.h>

/* For a struct that has no padding. Only its whole words count. */
static inline uint32_t hash_words(const void *key, size_t size)
{
    uint64_t hash = 0, word;
    for (size_t at = 0; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, (const char *)key + at, sizeof word);
        hash = (hash ^ hash >> 32 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return (uint32_t)(hash >> 32);
}
