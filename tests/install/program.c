#include <warpfold.h>

int main(void)
{
    double x[] = {1e100, 1, -1e100}, sum = 0;
    return wf_sum_f64(NULL, x, 3, &sum) != WF_OK || sum != 1;
}
