// flags: -x c++ -std=c++17 -lcublas -cudart shared
// How calls of cuBLAS go with streams, graphs, bad arguments and bad memory. The argument names a scene.
#include "dense.h"
#include <atomic>
#include <map>
#include <string>
#include <sys/wait.h>
#include <unistd.h>

static cublasHandle_t handle;
static const float one = 1, zero = 0;
const int n = 8;

static float *device(int count, const float *value = nullptr)
{
    float *memory;
    cudaMalloc(&memory, count * sizeof(float));
    if (value)
        EXPECT(
            !cublasSetVector(count, sizeof(float), std::vector<float>(count, *value).data(), 1, memory, 1));
    return memory;
}

static float first(const float *memory)
{
    float value;
    EXPECT(!cublasGetVector(1, sizeof value, memory, 1, &value, 1));
    return value;
}

static cublasStatus_t square(const float *a, float *c, const float *beta = &zero)
{
    return cublasSgemm(handle, N, N, n, n, n, &one, a, n, a, n, beta, c, n);
}

// A call returns while its stream is held up, with the scalar that it was given then.
static void streams()
{
    static std::atomic<bool> released;
    cudaStream_t stream, kept;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    EXPECT(!cublasSetStream(handle, stream) && !cublasGetStream(handle, &kept) && kept == stream);
    float *x = device(n, &one), factor = 3, sum;
    cudaLaunchHostFunc(
        stream,
        [](void *) {
            while (!released)
                usleep(100);
        },
        nullptr);
    EXPECT(!cublasSscal(handle, n, &factor, x, 1));
    factor = 100;
    EXPECT(first(x) == 1);
    released = true;
    EXPECT(!cublasSasum(handle, n, x, 1, &sum) && sum == 3 * n);
}

static void graphs()
{
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamCreate(&stream);
    cublasSetStream(handle, stream);
    float *a = device(n * n, &one), *c = device(n * n, &zero), sum;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    EXPECT(!square(a, c, &one));
    EXPECT(!cudaStreamEndCapture(stream, &graph) && first(c) == 0);

    cudaGraphNode_t node;
    cudaGraphNodeType type;
    cudaKernelNodeParams parameters;
    size_t count = 1;
    EXPECT(!cudaGraphGetNodes(graph, &node, &count) && count == 1);
    EXPECT(!cudaGraphNodeGetType(node, &type) && type == cudaGraphNodeTypeKernel);
    EXPECT(cudaGraphKernelNodeGetParams(node, &parameters) == cudaErrorInvalidDeviceFunction);
    EXPECT(!cudaGraphDebugDotPrint(graph, "/dev/null", 0) && !cudaGraphInstantiate(&executable, graph));
    cudaGraphExecUpdateResultInfo update;
    EXPECT(!cudaGraphExecUpdate(executable, graph, &update));
    for (int i = 0; i < 3; i++)
        cudaGraphLaunch(executable, stream);
    EXPECT(first(c) == 3 * n);

    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    EXPECT(cublasSasum(handle, n, a, 1, &sum) != CUBLAS_STATUS_SUCCESS); // it would have to wait
    EXPECT(cudaStreamEndCapture(stream, &graph) == cudaErrorStreamCaptureInvalidated);
}

// As cuBLAS's manual lists them.
static void arguments()
{
    const cublasStatus_t invalid = CUBLAS_STATUS_INVALID_VALUE;
    const cublasFillMode_t upper = CUBLAS_FILL_MODE_UPPER;
    float *a = device(n * n, &one), *c = device(n * n, &zero), host[4];
    int info;
    EXPECT(cublasSgemm(nullptr, N, N, n, n, n, &one, a, n, a, n, &one, c, n) ==
           CUBLAS_STATUS_NOT_INITIALIZED);
    EXPECT(cublasSgemm(handle, (operation)7, N, n, n, n, &one, a, n, a, n, &one, c, n) == invalid);
    EXPECT(cublasSgemm(handle, N, N, n, -1, n, &one, a, n, a, n, &one, c, n) == invalid);
    EXPECT(cublasSgemm(handle, N, CUBLAS_OP_T, 2, n, 2, &one, a, n, a, n - 1, &one, c, n) == invalid);
    EXPECT(cublasSgemm(handle, N, N, 0, n, n, &one, a, 0, a, n, &one, c, n) == invalid);
    EXPECT(cublasSgemm(handle, N, N, n, n, n, nullptr, a, n, a, n, &one, c, n) == invalid);
    EXPECT(!cublasSgemm(handle, N, N, 0, n, n, &one, nullptr, 1, nullptr, n, &one, nullptr, 1));
    EXPECT(cublasSgemmStridedBatched(handle, N, N, n, n, n, &one, a, n, 0, a, n, 0, &one, c, n, 0, -1) ==
           invalid);
    EXPECT(cublasSgemv(handle, (operation)7, n, n, &one, a, n, a, 1, &one, c, 1) == invalid);
    EXPECT(cublasSgbmv(handle, N, n, n, 2, 2, &one, a, 4, a, 1, &one, c, 1) == invalid);
    EXPECT(cublasSsyrk(handle, CUBLAS_FILL_MODE_FULL, N, n, n, &one, a, n, &one, c, n) == invalid);
    EXPECT(cublasStrsm(handle, CUBLAS_SIDE_RIGHT, upper, N, CUBLAS_DIAG_UNIT, 2, n, &one, a, 2, c, n) ==
           invalid);
    EXPECT(cublasSgeam(handle, CUBLAS_OP_T, N, n, n, &one, c, n, &one, a, n, c, n) == invalid);
    EXPECT(cublasSgetrsBatched(handle, N, n, 1, nullptr, 1, nullptr, nullptr, n, &info, 1) == invalid &&
           info == -5);
    EXPECT(cublasSetPointerMode(handle, (cublasPointerMode_t)2) == invalid);
    EXPECT(cublasSetVector(4, 0, host, 1, c, 1) == invalid);
    EXPECT(cublasGetVector(4, 4, host, 1, host, 1) == CUBLAS_STATUS_MAPPING_ERROR);
    EXPECT(cublasGemmEx(handle, N, N, n, n, n, &one, a, CUDA_R_16F, n, a, CUDA_R_32F, n, &one, c, CUDA_R_32F,
                        n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT) == CUBLAS_STATUS_NOT_SUPPORTED);
    EXPECT(cublasLoggerConfigure(1, 0, 0, nullptr) == CUBLAS_STATUS_NOT_SUPPORTED);
    EXPECT(first(c) == 0 && cudaGetLastError() == cudaSuccess);
    EXPECT(!cublasDestroy(handle) && square(a, c) == CUBLAS_STATUS_NOT_INITIALIZED);
}

static void bad_memory(const std::string &kind)
{
    float *a = device(n * n, &one), *c = device(n * n), host[n * n] = {0};
    if (kind == "freed")
        cudaFree(a);
    if (kind == "batch")
        cublasSgemmBatched(handle, N, N, n, n, n, &one, pointers({a, a}), n, pointers({a, host}), n, &zero,
                           pointers({c, c}), n, 2);
    else if (kind == "null")
        cublasScopy(handle, n, a, 1, nullptr, 1);
    else
        square(kind == "host" ? host : a, kind == "short" ? c + 1 : c);
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
    puts(cublasGetStatusName(square(c, c)));
}

// For `ocelot check`: what is written has a value, and what a routine ignores needs none.
static void initialised()
{
    float *a = device(n * n, &one), *c = device(n * n), *half = device(n * n), *x = device(n), sum;
    square(a, c);
    cublasSsyrk(handle, CUBLAS_FILL_MODE_LOWER, N, n, n, &one, c, n, &zero, half, n);
    cublasSsymv(handle, CUBLAS_FILL_MODE_LOWER, n, &one, half, n, c, 1, &zero, x, 1);
    EXPECT(!cublasSasum(handle, n, x, 1, &sum) && sum == n * n * n * n * n * n);
}

static void uninitialised()
{
    square(device(n * n, &one), device(n * n), &one);
}

static void race()
{
    float *a = device(n * n, &one), *c = device(n * n);
    cudaDeviceSynchronize();
    for (int i = 0; i < 2; i++) {
        cudaStream_t stream;
        cudaStreamCreate(&stream);
        cublasSetStream(handle, stream);
        square(a, c);
    }
}

// Leaves products queued that are large enough for OpenBLAS's threads, once the first of them has ended.
static float *keep_busy(int size, int count)
{
    float *a = device(size * size, &one), *c = device(size * size, &zero);
    cudaEvent_t first_ended;
    cudaEventCreate(&first_ended);
    for (int i = 0; i < count; i++) {
        EXPECT(!cublasSgemm(handle, N, N, size, size, size, &one, a, size, a, size, &one, c, size));
        if (i == 0)
            cudaEventRecord(first_ended);
    }
    while (cudaEventQuery(first_ended) == cudaErrorNotReady)
        usleep(100);
    return c;
}

static void exits()
{
    keep_busy(700, 200);
    exit(failures);
}

static void forks()
{
    const int size = 300, count = 40;
    float *c = keep_busy(size, count);
    for (int i = 0, status; i < 10; i++) {
        if (fork() == 0)
            _exit(0);
        EXPECT(wait(&status) > 0 && status == 0);
    }
    EXPECT(first(c) == size * count && first(c + size * size - 1) == size * count);
}

int main(int, char **argv)
{
    EXPECT(!cublasCreate(&handle));
    if (argv[2])
        return bad_memory(argv[2]), 0;
#define SCENE(name) {#name, name}
    std::map<std::string, void (*)()>{SCENE(streams),     SCENE(graphs),        SCENE(arguments),
                                      SCENE(initialised), SCENE(uninitialised), SCENE(race),
                                      SCENE(exits),       SCENE(forks)}
        .at(argv[1])();
    return verdict();
}
