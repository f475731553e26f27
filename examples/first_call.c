#include <stdio.h>
#include <warpfold.h>

int main(void)
{
    double x[] = {1e100, 1, -1e100}, sum;
    if (wf_sum_f64(NULL, x, 3, &sum) != WF_OK)
        return fprintf(stderr, "%s\n", wf_last_error()), 1;
    printf("%g on %s\n", sum, wf_last_backend(NULL));
}
