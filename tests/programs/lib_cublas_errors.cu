// flags: -x c++ -lcublas -lcublasLt
// The statuses of cuBLAS and cuBLASLt for bad and borderline arguments. Every pointer is null or has room
// for the call, so that one which is accepted does no harm.
#include <cstdio>
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <initializer_list>
#include <unistd.h>

const int ROOM = 4096, BATCH = 2;
const cublasOperation_t N = CUBLAS_OP_N, T = CUBLAS_OP_T, H = CUBLAS_OP_C, BAD_OP = (cublasOperation_t)7;
const cublasFillMode_t UPPER = CUBLAS_FILL_MODE_UPPER, FULL = CUBLAS_FILL_MODE_FULL;
const cublasSideMode_t LEFT = CUBLAS_SIDE_LEFT, RIGHT = CUBLAS_SIDE_RIGHT;
const cublasDiagType_t UNIT = CUBLAS_DIAG_UNIT;

static FILE *out; // the real library complains on stdout, which is therefore sent to stderr
static cublasHandle_t blas;
static float *a, *b, *c, **as, **bs, **cs;
static int *integers;
alignas(16) static const float one[4] = {1}; // with room to be read as any type

#define SHOW(...) fprintf(out, "%s: %d\n", #__VA_ARGS__, (int)(__VA_ARGS__))

static float *zeroes()
{
    float *memory;
    cudaMalloc(&memory, ROOM * sizeof *memory);
    cudaMemset(memory, 0, ROOM * sizeof *memory);
    return memory;
}

static float **batch_in(float *memory)
{
    float *items[BATCH] = {memory, memory + ROOM / 2}, **array = (float **)zeroes();
    cudaMemcpy(array, items, sizeof items, cudaMemcpyHostToDevice);
    return array;
}

static void helpers()
{
    float host[64] = {0};
    SHOW(cublasSscal(nullptr, 4, one, a, 1));
    SHOW(cublasSetPointerMode(blas, (cublasPointerMode_t)2));
    SHOW(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_HOST));
    SHOW(cublasSetMathMode(blas, (cublasMath_t)7));
    SHOW(cublasSetMathMode(blas, CUBLAS_DEFAULT_MATH));
    SHOW(cublasSetSmCountTarget(blas, -1));
    SHOW(cublasSetVector(-1, 4, host, 1, a, 1));
    SHOW(cublasSetVector(4, 0, host, 1, a, 1));
    SHOW(cublasGetVector(4, 4, a, 0, host, 1));
    SHOW(cublasSetMatrix(4, 4, 4, host, 3, a, 4));
    SHOW(cublasSetMatrix(4, 1, 4, host, 3, a, 4));
    SHOW(cublasSetMatrix(4, -1, 4, host, 4, a, 4));
    SHOW(cublasSetMatrix(0, 4, 0, host, 4, a, 4));
    SHOW(cublasSetMathMode(blas, (cublasMath_t)32));
    SHOW(cublasSetAtomicsMode(blas, (cublasAtomicsMode_t)2));
    SHOW(cublasSetWorkspace(blas, a + 1, 100));
    SHOW(cublasSetWorkspace(blas, a + 1, 8192));
    SHOW(cublasSetStream(blas, nullptr));
    for (int status : {0, 1, 3, 7, 8, 11, 13, 14, 15, 16, 99})
        fprintf(out, "%s: %s\n", cublasGetStatusName((cublasStatus_t)status),
                cublasGetStatusString((cublasStatus_t)status));
    SHOW(cublasGetMatrix(0, 4, 4, a, 4, host, 4));
}

static void level1()
{
    float result = -1;
    int index = -1;
    SHOW(cublasSaxpy(blas, -1, one, a, 1, c, 1));
    SHOW(cublasSaxpy(blas, 4, one, a, 0, c, 1));
    SHOW(cublasSscal(blas, 4, one, c + 8, -1));
    SHOW(cublasScopy(blas, 4, a, 0, c, 1));
    SHOW(cublasSdot(blas, -1, a, 1, b, 1, &result));
    SHOW(cublasSnrm2(blas, 4, a, 0, &result));
    SHOW(cublasSasum(blas, 4, a + 8, -1, &result));
    SHOW(cublasIsamax(blas, 0, a, 1, &index));
    SHOW(result == 0 && index == 0);
    SHOW(cublasDotEx(blas, 4, a, CUDA_R_16F, 1, b, CUDA_R_32F, 1, &result, CUDA_R_32F, CUDA_R_32F));
    SHOW(cublasAxpyEx(blas, 4, one, CUDA_R_32F, a, CUDA_R_32F, 1, c, CUDA_R_32F, 1, CUDA_R_64F));
    SHOW(cublasScalEx(blas, 4, one, CUDA_R_32F, c, CUDA_R_8I, 1, CUDA_R_32F));
}

static void level2()
{
    SHOW(cublasSgemv(blas, N, -1, 4, one, a, 4, b, 1, one, c, 1));
    SHOW(cublasSgemv(blas, T, 4, 2, one, a, 3, b, 1, one, c, 1));
    SHOW(cublasSgemv(blas, N, 4, 4, one, a, 4, b, 0, one, c, 1));
    SHOW(cublasSgemv(blas, N, 4, 4, one, a, 4, b, 1, one, c, 0));
    SHOW(cublasSgemv(blas, N, 0, 4, one, a, 0, b, 1, one, c, 1));
    SHOW(cublasSgbmv(blas, N, 4, 4, -1, 1, one, a, 4, b, 1, one, c, 1));
    SHOW(cublasSgbmv(blas, N, 4, 4, 2, 2, one, a, 4, b, 1, one, c, 1));
    SHOW(cublasSsymv(blas, FULL, 4, one, a, 4, b, 1, one, c, 1));
    SHOW(cublasSsbmv(blas, UPPER, 4, 2, one, a, 2, b, 1, one, c, 1));
    SHOW(cublasSspmv(blas, UPPER, 4, one, a, b, 0, one, c, 1));
    SHOW(cublasStrmv(blas, UPPER, N, (cublasDiagType_t)2, 4, a, 4, c, 1));
    SHOW(cublasStrsv(blas, UPPER, N, UNIT, 4, a, 3, c, 1));
    SHOW(cublasSger(blas, 4, 4, one, a, 0, b, 1, c, 4));
    SHOW(cublasSsyr2(blas, UPPER, 4, one, a, 1, b, 1, c, 3));
}

static void level3()
{
    const cuComplex *x = (const cuComplex *)a, *factor = (const cuComplex *)one;
    cuComplex *z = (cuComplex *)c;
    SHOW(cublasSgemm(blas, N, BAD_OP, 4, 4, 4, one, a, 4, b, 4, one, c, 4));
    SHOW(cublasSgemm(blas, N, N, 4, 4, -1, one, a, 4, b, 4, one, c, 4));
    SHOW(cublasSgemm(blas, T, N, 2, 4, 4, one, a, 3, b, 4, one, c, 4));
    SHOW(cublasSgemm(blas, N, N, 4, 4, 4, one, a, 4, b, 3, one, c, 4));
    SHOW(cublasSgemm(blas, N, N, 4, 4, 4, one, a, 4, b, 4, one, c, 3));
    SHOW(cublasSgemm(blas, N, N, 0, 4, 4, one, a, 0, b, 4, one, c, 0));
    SHOW(cublasSgemm(blas, N, N, 4, 4, 0, one, a, 4, b, 0, one, c, 4));
    SHOW(cublasSgemm(blas, N, N, 4, 1, 4, one, a, 4, b, 1, one, c, 1));
    SHOW(cublasSgemm(blas, N, N, 4, 4, 4, nullptr, a, 4, b, 4, one, c, 4));
    SHOW(cublasSgemm(blas, N, N, 4, 4, 4, one, nullptr, 4, b, 4, one, c, 4));
    SHOW(cublasSgemm(blas, N, N, 4, 4, 4, one, a, 4, b, 4, one, nullptr, 4));
    SHOW(cublasSgemm(blas, N, N, 4, 4, 4, one + 1, nullptr, 4, nullptr, 4, one, c, 4));
    SHOW(cublasSgemm(blas, N, N, 4, 4, 0, one, nullptr, 4, nullptr, 4, one, c, 4));
    SHOW(cublasSgemm(blas, N, N, 0, 4, 4, nullptr, nullptr, 4, nullptr, 4, nullptr, nullptr, 4));
    SHOW(cublasSsymm(blas, (cublasSideMode_t)2, UPPER, 4, 4, one, a, 4, b, 4, one, c, 4));
    SHOW(cublasSsymm(blas, RIGHT, UPPER, 2, 4, one, a, 2, b, 4, one, c, 4));
    SHOW(cublasSsyrk(blas, FULL, N, 4, 4, one, a, 4, one, c, 4));
    SHOW(cublasSsyrk(blas, UPPER, H, 4, 4, one, a, 4, one, c, 4));
    SHOW(cublasCsyrk(blas, UPPER, H, 4, 4, factor, x, 4, factor, z, 4));
    SHOW(cublasCherk(blas, UPPER, T, 4, 4, one, x, 4, one, z, 4));
    SHOW(cublasStrsm(blas, LEFT, UPPER, N, UNIT, 4, 2, one, a, 3, c, 4));
    SHOW(cublasStrmm(blas, LEFT, UPPER, N, UNIT, 4, 4, one, a, 4, b, 4, c, 3));
    SHOW(cublasSgeam(blas, T, N, 4, 4, one, c, 4, one, b, 4, c, 4));
    SHOW(cublasSgeam(blas, N, N, 4, 4, one, c, 5, one, b, 4, c, 4));
    SHOW(cublasSdgmm(blas, LEFT, 4, 4, a, 4, b, 0, c, 4));
}

static void batches()
{
    int info = 1;
    SHOW(cublasSgemmBatched(blas, N, N, 4, 4, 4, one, as, 4, bs, 4, one, cs, 4, -1));
    SHOW(cublasSgemmBatched(blas, N, N, 4, 4, 4, one, as, 4, bs, 4, one, cs, 4, 0));
    SHOW(cublasSgemmBatched(blas, N, N, 4, 4, 4, one, as, 3, bs, 4, one, cs, 4, BATCH));
    SHOW(cublasSgemmStridedBatched(blas, N, N, 4, 4, 4, one, a, 4, 0, b, 4, 0, one, c, 4, 16, -1));
    SHOW(cublasSgemmStridedBatched(blas, N, N, 4, 4, 4, one, a, 4, 0, b, 4, 0, one, c, 4, 0, BATCH));
    SHOW(cublasSgemvBatched(blas, N, 4, 4, one, as, 4, bs, 0, one, cs, 1, BATCH));
    SHOW(cublasStrsmBatched(blas, LEFT, UPPER, N, UNIT, 4, 4, one, as, 4, cs, 3, BATCH));
    SHOW(cublasSgetrfBatched(blas, 4, cs, 3, nullptr, integers, BATCH));
    SHOW(cublasSgetrsBatched(blas, N, 4, 1, as, 3, nullptr, cs, 4, &info, BATCH));
    SHOW(info);
    SHOW(cublasSgeqrfBatched(blas, -1, 4, cs, 4, bs, &info, BATCH));
    SHOW(info);
    SHOW(cublasSgelsBatched(blas, N, 2, 4, 1, bs, 4, cs, 4, &info, integers, BATCH));
    SHOW(cublasSmatinvBatched(blas, 33, as, 33, cs, 33, integers, BATCH));
}

static int mixed(cudaDataType first, cudaDataType second, cudaDataType result, cublasComputeType_t compute,
                 int ld = 16, int algorithm = CUBLAS_GEMM_DEFAULT)
{
    return cublasGemmEx(blas, T, N, 4, 4, 4, one, a, first, ld, b, second, ld, one, c, result, 16, compute,
                        (cublasGemmAlgo_t)algorithm);
}

static void mixed_products()
{
    SHOW(mixed(CUDA_R_16F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F));
    SHOW(mixed(CUDA_R_16F, CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_16F));
    SHOW(mixed(CUDA_R_16BF, CUDA_R_16BF, CUDA_R_16F, CUBLAS_COMPUTE_32F));
    SHOW(mixed(CUDA_R_16F, CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_32F_FAST_TF32));
    SHOW(mixed(CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_64F));
    SHOW(mixed(CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, (cublasComputeType_t)99));
    SHOW(mixed(CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F, 3));
    SHOW(mixed(CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F, 16, 77));
    SHOW(mixed(CUDA_R_8I, CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I, 5));
    SHOW(mixed(CUDA_R_8I, CUDA_R_8I, CUDA_R_8I, CUBLAS_COMPUTE_32I));
}

// A good product of 16 by 16 singles, but for one attribute of its operation or of A's layout.
template <class Value> static int lt_product(bool of_layout, int attribute, Value value)
{
    cublasLtMatmulDescOpaque_t operation;
    cublasLtMatrixLayoutOpaque_t first, others;
    cublasLtMatmulDescInit(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F);
    cublasLtMatrixLayoutInit(&first, CUDA_R_32F, 16, 16, 16);
    cublasLtMatrixLayoutInit(&others, CUDA_R_32F, 16, 16, 16);
    cublasStatus_t status =
        of_layout ? cublasLtMatrixLayoutSetAttribute(&first, (cublasLtMatrixLayoutAttribute_t)attribute,
                                                     &value, sizeof value)
                  : cublasLtMatmulDescSetAttribute(&operation, (cublasLtMatmulDescAttributes_t)attribute,
                                                   &value, sizeof value);
    return status ? -status
                  : cublasLtMatmul((cublasLtHandle_t)blas, &operation, one, a, &first, b, &others, one, c,
                                   &others, c, &others, nullptr, nullptr, 0, nullptr);
}

#define OPERATION(attribute, value) lt_product(false, CUBLASLT_MATMUL_DESC_##attribute, value)
#define LAYOUT(attribute, value) lt_product(true, CUBLASLT_MATRIX_LAYOUT_##attribute, value)

// A negative status is that of setting the attribute.
static void lt()
{
    SHOW(OPERATION(TRANSA, T));
    SHOW(OPERATION(TRANSC, T));
    SHOW(OPERATION(SCALE_TYPE, CUDA_R_64F));
    SHOW(OPERATION(EPILOGUE, 3));
    SHOW(LAYOUT(ROWS, (uint64_t)8));
    SHOW(LAYOUT(ROWS, 8));
    SHOW(LAYOUT(LD, (int64_t)8));
    SHOW(LAYOUT(TYPE, CUDA_R_16F));
    SHOW(LAYOUT(BATCH_COUNT, 2));
}

int main()
{
    out = fdopen(dup(STDOUT_FILENO), "w");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    as = batch_in(a = zeroes()), bs = batch_in(b = zeroes()), cs = batch_in(c = zeroes());
    integers = (int *)zeroes();
    SHOW(cublasCreate(&blas));
    for (auto part : {helpers, level1, level2, level3, batches, mixed_products, lt}) {
        part();
        SHOW(cudaDeviceSynchronize());
    }
    return fclose(out);
}
