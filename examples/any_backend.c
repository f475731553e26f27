/* One binary for every node. wf_alloc gives GPU memory where there is a GPU and host memory
 * elsewhere, and the sum runs where its data lives. The bits are the same. */
#include "must.h"

enum { TRIPLES = 1000000, N = 3 * TRIPLES };

int main(void)
{
    /* The large terms cancel, which leaves 0.1 a million times. */
    static double values[N];
    for (size_t i = 0; i < TRIPLES; i++) {
        double large = 1e9 * (double)(i + 1);
        values[3 * i] = large;
        values[3 * i + 1] = 0.1;
        values[3 * i + 2] = -large;
    }

    double plain = 0;
    for (size_t i = 0; i < N; i++)
        plain += values[i];

    void *x;
    double sum;
    must(wf_alloc(NULL, sizeof values, &x));
    must(wf_copy(NULL, x, values, sizeof values));
    must(wf_sum_f64(NULL, x, N, &sum));
    must(wf_free(NULL, x));

    printf("backend     %s (%s)\n", wf_last_backend(NULL), wf_last_reason(NULL));
    const char *no_cuda = wf_cuda_unavailable(NULL);
    if (no_cuda)
        printf("no GPU      %s\n", no_cuda);
    printf("plain loop  %.17g\n", plain);
    printf("wf_sum      %.17g\n", sum);
}
