/* The sweep: rows over operation, type, layout, option and data, each beside a plain loop. */
#ifndef WF_BENCH_SWEEP_H
#define WF_BENCH_SWEEP_H

#include <string>
#include <vector>
#include <warpfold.h>

namespace sweep {

enum class filter { none, mask, skip_nan };

/* A row-major array of outer x n x inner elements, whose middle axis is reduced or scanned. */
struct layout {
    std::string name;
    size_t outer, n, inner;
    std::vector<int64_t> offsets = {}; /* segments of that axis */
    size_t halo = 0;                   /* if set, the result is one: of all but so wide a rim */

    size_t elements() const
    {
        return outer * n * inner;
    }

    size_t segments() const
    {
        return offsets.empty() ? 1 : offsets.size() - 1;
    }
};

struct arrays {
    void *x, *y;
    uint8_t *mask;
    void *out;
};

using loop = void (*)(const layout &, const arrays &);

struct operation {
    const char *name;
    wf_op op;
    wf_map map;
    bool scan, reads_y, weighted; /* weights are kept in y */
    wf_type type;
    size_t components;             /* of a vector; otherwise 0 */
    size_t bytes, result_bytes;    /* of one position, and of one result */
    loop plain, masked, skips_nan; /* null if the sweep leaves that out */
};

/* With the loop that a user would write for each. */
const std::vector<operation> &operations();

/* Where an element lies: its place in the array and in its line, each from 0 to 1. */
struct place {
    size_t index;
    double overall, along;
    size_t line;
};

struct field {
    const char *name;
    /* `depth` is how many powers of two reach from 1 to the type's least value. */
    double (*at)(const place &, int depth);
};

const std::vector<field> &fields();

/* Writes x, y and the mask. Under a filter, about a third of x is land: a fill value, or NaN. */
void fill(const arrays &a, const operation &op, const layout &l, const field &f, filter how);

} // namespace sweep

#endif
