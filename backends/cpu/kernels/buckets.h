/* Exact sums of any finite doubles, or of their products, at a cost that does not depend
 * on them. */
#ifndef WF_CPU_KERNELS_BUCKETS_H
#define WF_CPU_KERNELS_BUCKETS_H

#include "backends/cpu/kernels/entries.h"

enum {
    WF_BUCKET_BITS = 8,
    WF_BUCKETS = WF_ACC_LIMBS * WF_ACC_LIMB_BITS / WF_BUCKET_BITS,
    WF_MOST_BUCKETED = 1 << 13 /* terms between emptyings */
};

/* Bucket k counts units of 2^(WF_ACC_LOW_EXPONENT + 8 * k), in two's complement. If `terms` is zero
 * the buckets are empty, whatever the rest holds. */
typedef struct wf_buckets {
    int64_t terms;
    wf_range places; /* of the bits that the terms have */
    wf_u128 sum[WF_BUCKETS];
} wf_buckets;

/* Adds whole vectors of terms that are multiples of 2^places.begin and below 2^places.end. The
 * buckets are first emptied into `acc`, if they must be. */
void WF_KERNEL(fill_buckets)(wf_buckets *buckets, wf_accumulator *acc, const wf_terms *terms,
                             wf_range places);

void WF_KERNEL(empty_buckets)(wf_buckets *buckets, wf_accumulator *acc);

#endif
