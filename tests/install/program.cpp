#include <warpfold.h>

int main()
{
    const float x[] = {1e30f, 1, -1e30f};
    double sum = 0;
    return wf_sum(nullptr, x, 3, &sum) != WF_OK || sum != 1;
}
