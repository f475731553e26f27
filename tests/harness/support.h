/* Seeded random numbers and allocation. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PICK(r, array) ((array)[below(r, COUNT(array))])

typedef struct rng {
    uint64_t state;
} rng;

/* SplitMix64. Draw once per statement, so that a seed means the same under every compiler. */
static inline uint64_t random_bits(rng *r)
{
    uint64_t z = r->state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31;
}

static inline size_t below(rng *r, size_t limit)
{
    return limit ? random_bits(r) % limit : 0;
}

static inline int between(rng *r, int least, int most)
{
    return least + (int)below(r, (size_t)(most - least) + 1);
}

static inline bool one_in(rng *r, size_t n)
{
    return below(r, n) == 0;
}

/* Zeroed memory. A test cannot go on without it. */
static inline void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory) {
        perror("tests");
        abort();
    }
    return memory;
}

#endif
