// flags: -std=c++17 -lcufft
// A plan with callbacks gives what a plan without them gives, when the host does their work.
#include "verdict.h"
#include <cmath>
#include <cufftXt.h>

const int ROOM = 2000;

// Callbacks see the module's variables, as the host has left them.
__constant__ int gain;
__device__ int stores;

template <class T, int PARTS> struct alignas(PARTS * sizeof(T)) Element {
    T parts[PARTS];
};

template <class E> __host__ __device__ E scaled(E element, int factor)
{
    for (auto &part : element.parts)
        part *= factor;
    return element;
}

template <class E> __device__ E load(void *data, size_t offset, void *info, void *shared)
{
    volatile int *own = (int *)shared + threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    *own = *(int *)info + offset % 3;
    return scaled(((E *)data)[offset], *own);
}

template <class E> __device__ void store(void *data, size_t offset, E element, void *, void *)
{
    ((E *)data)[offset + 1] = scaled(element, gain);
    atomicAdd(&stores, 1);
}

template <class In, class Out> __global__ void take_addresses(void **addresses)
{
    addresses[0] = (void *)load<In>;
    addresses[1] = (void *)store<Out>;
}

template <class T> static T *zeroed(int count)
{
    T *memory;
    cudaMallocManaged(&memory, count * sizeof(T));
    return (T *)memset(memory, 0, count * sizeof(T));
}

template <class In, class Out>
static void trial(cufftType type, cufftXtCallbackType loads, cufftXtCallbackType keeps, int results)
{
    In *input = zeroed<In>(ROOM), *loaded = zeroed<In>(ROOM);
    Out *output = zeroed<Out>(ROOM + 2), *plain = zeroed<Out>(ROOM);
    void **addresses = zeroed<void *>(2);
    int *base = zeroed<int>(1), n[] = {9, 20}, from[] = {9, 21}, to[] = {9, 22}, factor = 3, count = 0;
    *base = 2;
    for (int i = 0; i < ROOM; i++) {
        input[i].parts[0] = i * i % 7;
        loaded[i] = scaled(input[i], *base + i % 3);
    }
    take_addresses<In, Out><<<1, 1>>>(addresses);
    cudaDeviceSynchronize();
    cudaMemcpyToSymbol(stores, &count, sizeof count);

    cufftHandle plan;
    int direction = type == CUFFT_Z2D ? CUFFT_INVERSE : CUFFT_FORWARD;
    EXPECT(!cufftPlanMany(&plan, 2, n, from, 2, 400, to, 3, 600, type, 3));
    EXPECT(!cufftXtExec(plan, loaded, plain, direction) && !cudaDeviceSynchronize());
    EXPECT(cufftXtSetCallback(plan, &addresses[0], cufftXtCallbackType(loads ^ 1), nullptr) ==
           CUFFT_INVALID_TYPE);
    EXPECT(cufftXtSetCallback(plan, (void **)&input, loads, nullptr) == CUFFT_INVALID_VALUE);
    EXPECT(!cufftXtSetCallback(plan, &addresses[0], loads, (void **)&base));
    EXPECT(!cufftXtSetCallbackSharedSize(plan, loads, 4096));
    EXPECT(!cufftXtSetCallback(plan, &addresses[1], keeps, nullptr));
    cudaMemcpyToSymbol(gain, &factor, sizeof factor);
    EXPECT(!cufftXtExec(plan, input, output, direction));
    EXPECT(!cudaMemcpyFromSymbol(&count, stores, sizeof count) && count == 3 * 9 * results);
    int wrong = 0;
    for (int i = 0; i < ROOM; i++) // the gaps too, where a card would leave its working
        wrong += fabs(output[i + 1].parts[0] - scaled(plain[i], factor).parts[0]) > 1e-2;
    EXPECT(!wrong && plain[0].parts[0] > 100);

    EXPECT(!cufftXtClearCallback(plan, keeps) && !cufftXtExec(plan, input, output, direction));
    EXPECT(!cufftDestroy(plan) && !cudaDeviceSynchronize() && !memcmp(&output[3], &plain[3], sizeof(Out)));
}

int main()
{
    trial<Element<float, 2>, Element<float, 2>>(CUFFT_C2C, CUFFT_CB_LD_COMPLEX, CUFFT_CB_ST_COMPLEX, 20);
    trial<Element<float, 1>, Element<float, 2>>(CUFFT_R2C, CUFFT_CB_LD_REAL, CUFFT_CB_ST_COMPLEX, 11);
    trial<Element<double, 2>, Element<double, 1>>(CUFFT_Z2D, CUFFT_CB_LD_COMPLEX_DOUBLE,
                                                  CUFFT_CB_ST_REAL_DOUBLE, 20);
    return verdict();
}
