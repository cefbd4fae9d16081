// A synchronous copy between devices joins the work of both, as the CUDA reference promises.
#include "../graphs.h"

#include <unistd.h>

static void delay()
{
    CHECK(cudaLaunchHostFunc(
        0, [](void *) { usleep(20000); }, nullptr));
}

int main()
{
    unsigned *far;
    start();
    CHECK(cudaSetDevice(1));
    CHECK(cudaMalloc(&far, 4));
    CHECK(cudaMemset(far, 0, 4));
    delay();
    append<<<1, 1>>>(far, 1);
    CHECK(cudaSetDevice(0));
    CHECK(cudaMemcpy(number, far, 4, cudaMemcpyDefault));
    delay();
    append<<<1, 1>>>(number, 2);
    CHECK(cudaMemcpy(far, number, 4, cudaMemcpyDeviceToDevice));
    CHECK(cudaSetDevice(1));
    append<<<1, 1>>>(far, 3);
    CHECK(cudaMemcpyPeer(number, 0, far, 1, 4));
    CHECK(cudaSetDevice(0));
    show("between devices");
}
