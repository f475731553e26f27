/* Sizes that trade speed against memory. No result depends on any of them. */
#ifndef WF_CUDA_TUNING_H
#define WF_CUDA_TUNING_H

enum {
    WF_WARP = 32,
    WF_SECTOR_BYTES = 32,
    WF_QUAD = 4, /* the positions that a sink takes at a time */
    WF_BLOCK = 256,
    WF_BLOCK_WARPS = WF_BLOCK / WF_WARP,
    WF_TURNS_BLOCK = WF_BLOCK / 2, /* so that fewer warps wait for a block's last one to end */

    /* What each thread asks for before it uses any of it, and how many blocks a kernel leaves room
     * for on a multiprocessor. Together they cover the latency of HBM. */
    WF_TILE_BYTES = 128,
    WF_FLAT_RESIDENT_BLOCKS = 3,
    WF_STRIDED_RESIDENT_BLOCKS = 2, /* a third would spill, which costs more than it hides */
    WF_PRODUCT_TILE_BYTES = 64,
    WF_EXACT_TILE_BYTES = 64,
    WF_EXACT_RESIDENT_BLOCKS = 3,
    WF_MAX_STRANDS = 4,

    WF_MAX_PARTIALS = 1 << 16,
    WF_MAX_PIECES = 1 << 14,
    WF_MAX_EXACT_BLOCKS = 1 << 10,
    WF_TURNS_BETWEEN_FLUSHES = 32, /* of four terms each, in the exact pass */
    WF_TILES_BETWEEN_TRIES = 16    /* to sum in registers, once a warp has failed to */
};

/* The terms that a block adds to its superaccumulators before it empties them. */
#ifndef WF_TERMS_AT_ONCE
#define WF_TERMS_AT_ONCE (1 << 28)
#endif

#endif
