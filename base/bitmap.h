/* A row of bits in bytes, lowest first, which is the same on every machine and so can be stored as it is. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline size_t bitmap_bytes(uint32_t bits)
{
    return ((size_t)bits + CHAR_BIT - 1) / CHAR_BIT;
}

static inline bool bitmap_has(const uint8_t *bitmap, uint32_t bit)
{
    return bitmap[bit / CHAR_BIT] >> bit % CHAR_BIT & 1;
}

static inline void bitmap_add(uint8_t *bitmap, uint32_t bit)
{
    bitmap[bit / CHAR_BIT] |= 1U << bit % CHAR_BIT;
}

/* Returns whether it was set. */
static inline bool bitmap_remove(uint8_t *bitmap, uint32_t bit)
{
    bool was_set = bitmap_has(bitmap, bit);
    bitmap[bit / CHAR_BIT] &= ~(1U << bit % CHAR_BIT);
    return was_set;
}

/* The first bit that is set from that one on, or `bits` if none is. */
static inline uint32_t bitmap_next(const uint8_t *bitmap, uint32_t bits, uint32_t bit)
{
    while (bit < bits && !bitmap_has(bitmap, bit))
        bit += bitmap[bit / CHAR_BIT] ? 1 : CHAR_BIT - bit % CHAR_BIT;
    return bit < bits ? bit : bits;
}
