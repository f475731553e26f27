/* A target is a context together with the places where operands go. */
#ifndef TESTS_TARGET_H
#define TESTS_TARGET_H

#include "tests/harness/types.h"

typedef enum place {
    PLACE_HOST,
    PLACE_BEFORE_GUARD, /* host memory that ends at an unreadable page */
    PLACE_AFTER_GUARD,  /* or starts just after one */
    PLACE_DEVICE,
    PLACE_DEVICE_ALONE, /* an allocation of its own, so that a memory checker sees its end */
    PLACE_EITHER        /* host or device, drawn for each operand */
} place;

typedef struct target {
    char name[64];
    wf_backend backend;
    const char *isa;     /* WARPFOLD_ISA, or NULL */
    const char *staging; /* WARPFOLD_STAGING, or NULL */
    size_t most_bytes;   /* larger cases would take too long here; 0 for no limit */
    int threads;
    place inputs, outputs;
    bool explicit_views; /* views give every optional field, where they live included */

    wf_context *ctx;
    wf_context *gpu; /* allocates and copies device memory */
    unsigned char *arena;
    size_t arena_used, arena_blocks;
} target;

typedef struct target_set {
    target target[12];
    size_t count;
} target_set;

/* Each instruction set of this processor, and several thread counts. */
void targets_open_cpu(target_set *set);

/* Each way of involving a GPU, the plainest first. Returns NULL, or why there is no usable GPU. */
const char *targets_open_cuda(target_set *set);

/* Whether WARPFOLD_TEST_REQUIRE_GPU makes a missing GPU a failure. */
bool gpu_is_required(void);

void targets_close(target_set *set);

/* Makes the contexts of a target whose settings are filled in. */
void target_open(target *t);
void target_close(target *t);

/* Makes a context while a variable has this value, or is unset if it is NULL. */
wf_context *context_with(const char *variable, const char *value);

/* Stops the program if a call that only sets a test up has failed. */
void require(wf_status status);

typedef struct block {
    unsigned char *data; /* aligned to 64 bytes, unless it ends at a guard */
    size_t size;
    place place;
} block;

static inline bool on_device(place p)
{
    return p == PLACE_DEVICE || p == PLACE_DEVICE_ALONE;
}

/* A copy of host bytes in some place. PLACE_EITHER gives device memory. */
block block_create(target *t, place p, const void *bytes, size_t size);

/* The block's bytes in host memory, which last until block_destroy. */
unsigned char *block_fetch(target *t, block *b);
void block_destroy(target *t, block *b);

#endif
