/* Marks a function whose loops the compiler vectorises. The build targets the baseline processor, and the loader picks
 * the AVX2 copy where there is one. Neither copy fuses operations, so both give the same bits. */
#pragma once

/* The choice is made before ThreadSanitizer has started, which it does not survive. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(BERTH_SCALAR) && !defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif
