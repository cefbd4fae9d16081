// flags: -std=c++17 -lcublas -lcublasLt
// The types and algorithms that cuBLAS's `Ex` functions and cuBLASLt take, and their statuses for the rest.
#include "common.h"
#include <cublasLt.h>
#include <cublas_v2.h>
#include <map>
#include <string>

static const std::vector<int> types = {CUDA_R_32F, CUDA_R_64F, CUDA_R_16F, CUDA_R_8I,  CUDA_C_32F,
                                       CUDA_C_64F, CUDA_C_8I,  CUDA_R_32I, CUDA_R_16BF};
static const std::vector<int> computes = {0, 1, 2, 4, 5, 10, 14, 64, 65, 68, 69, 70, 71, 72, 73, 74, 75, 77};
static cublasHandle_t blas;
static char *a, *b, *c;
alignas(16) static char scalars[5][64] = {{1, 0, 1, 1, 1, 1, 1, 1}}; // the first is not 0 in any type

typedef std::vector<int> choice;

// Calls with every choice of one number from each list. Shows the choices that have any but the commonest
// status.
template <class Call> static void survey(const char *name, std::vector<choice> lists, Call call)
{
    std::map<int, std::vector<std::string>> by_status;
    size_t count = 1;
    for (const choice &list : lists)
        count *= list.size();
    FILE *kept = stdout;
    stdout = stderr;
    for (size_t index = 0; index < count; index++) {
        cudaDataType t[5];
        std::string text;
        for (size_t i = 0, rest = index; i < lists.size(); rest /= lists[i++].size())
            text += (i ? "," : " ") + std::to_string(t[i] = (cudaDataType)lists[i][rest % lists[i].size()]);
        by_status[call(t)].push_back(text);
    }
    stdout = kept;
    CHECK(cudaDeviceSynchronize());
    int commonest = by_status.begin()->first;
    for (auto &[status, choices] : by_status)
        commonest = choices.size() > by_status[commonest].size() ? status : commonest;
    printf("%s: mostly %d\n", name, commonest);
    for (auto &[status, choices] : by_status)
        for (size_t i = 0; status != commonest && i < choices.size(); i++)
            printf("%s%s%s", i ? "" : ("  " + std::to_string(status) + " for").c_str(), choices[i].c_str(),
                   i + 1 < choices.size() ? "" : "\n");
}

#define SURVEY(lists, function, ...) \
    survey(#function, lists, [](const cudaDataType *t) { return function(blas, __VA_ARGS__); })
#define TYPES(count) std::vector<choice>(count, types)
#define PRODUCT CUBLAS_OP_T, CUBLAS_OP_N, 16, 16, 16, scalars[0]

static void vectors()
{
    SURVEY(TYPES(1), cublasIamaxEx, 4, a, t[0], 1, (int *)scalars[1]);
    SURVEY(TYPES(1), cublasIaminEx, 4, a, t[0], 1, (int *)scalars[1]);
    SURVEY(TYPES(3), cublasAsumEx, 4, a, t[0], 1, scalars[1], t[1], t[2]);
    SURVEY(TYPES(3), cublasNrm2Ex, 4, a, t[0], 1, scalars[1], t[1], t[2]);
    SURVEY(TYPES(4), cublasDotEx, 4, a, t[0], 1, b, t[1], 1, scalars[1], t[2], t[3]);
    SURVEY(TYPES(4), cublasDotcEx, 4, a, t[0], 1, b, t[1], 1, scalars[1], t[2], t[3]);
    SURVEY(TYPES(3), cublasScalEx, 4, scalars[0], t[0], c, t[1], 1, t[2]);
    SURVEY(TYPES(4), cublasAxpyEx, 4, scalars[0], t[0], a, t[1], 1, c, t[2], 1, t[3]);
    SURVEY(TYPES(2), cublasCopyEx, 4, a, t[0], 1, c, t[1], 1);
    SURVEY(TYPES(2), cublasSwapEx, 4, a, t[0], 1, c, t[1], 1);
    SURVEY(TYPES(4), cublasRotEx, 4, a, t[0], 1, c, t[1], 1, scalars[0], scalars[0], t[2], t[3]);
    SURVEY(TYPES(4), cublasRotmEx, 4, a, t[0], 1, c, t[1], 1, scalars[0], t[2], t[3]);
    SURVEY(TYPES(3), cublasRotgEx, scalars[1], scalars[2], t[0], scalars[3], scalars[4], t[1], t[2]);
}

static void products()
{
    const std::vector<choice> all = {types, types, types, computes};
    SURVEY(all, cublasGemmEx, PRODUCT, a, t[0], 16, b, t[1], 16, scalars[0], c, t[2], 16,
           (cublasComputeType_t)t[3], CUBLAS_GEMM_DEFAULT);
    SURVEY(all, cublasGemmStridedBatchedEx, PRODUCT, a, t[0], 16, 256, b, t[1], 16, 256, scalars[0], c, t[2],
           16, 256, 2, (cublasComputeType_t)t[3], CUBLAS_GEMM_DEFAULT);
    SURVEY(TYPES(3), cublasSgemmEx, CUBLAS_OP_T, CUBLAS_OP_N, 16, 16, 16, (float *)scalars, a, t[0], 16, b,
           t[1], 16, (float *)scalars, c, t[2], 16);
    SURVEY(TYPES(3), cublasCgemmEx, CUBLAS_OP_T, CUBLAS_OP_N, 16, 16, 16, (float2 *)scalars, a, t[0], 16, b,
           t[1], 16, (float2 *)scalars, c, t[2], 16);
    std::vector<choice> algorithms = {{-2, -1, 0, 1, 23, 24, 98, 99, 100, 115, 116, 998, 999, 1000}};
    SURVEY(algorithms, cublasGemmEx, PRODUCT, a, CUDA_R_32F, 16, b, CUDA_R_32F, 16, scalars[0], c, CUDA_R_32F,
           16, CUBLAS_COMPUTE_32F, (cublasGemmAlgo_t)t[0]);
    std::vector<choice> bytes = {{0, 1}, {0}, {16, 17, 18}, {16, 17, 18}, {0, 1, 2}};
    SURVEY(bytes, cublasGemmEx, (cublasOperation_t)t[0], (cublasOperation_t)t[1], 16, 16, 16, scalars[0],
           a + t[4], CUDA_R_8I, t[2], b, CUDA_R_8I, t[3], scalars[0], c, CUDA_R_32I, 17, CUBLAS_COMPUTE_32I,
           CUBLAS_GEMM_DEFAULT);
}

// Whether it takes those types of A and B, of C, of D, of the sums and of the factors.
static bool lt_product(const cudaDataType *t)
{
    cublasLtMatmulDescOpaque_t operation;
    cublasLtMatrixLayoutOpaque_t layouts[3];
    cublasOperation_t trans = CUBLAS_OP_T;
    if (cublasLtMatmulDescInit(&operation, (cublasComputeType_t)t[3], t[4]))
        return false;
    cublasLtMatmulDescSetAttribute(&operation, CUBLASLT_MATMUL_DESC_TRANSA, &trans, sizeof trans);
    for (int i = 0; i < 3; i++)
        cublasLtMatrixLayoutInit(&layouts[i], t[i], 16, 16, 16);
    return !cublasLtMatmul((cublasLtHandle_t)blas, &operation, scalars[0], a, &layouts[0], b, &layouts[0],
                           scalars[0], c + 8192, &layouts[1], c, &layouts[2], nullptr, nullptr, 0, nullptr);
}

int main()
{
    a = Array<char>(16384), b = Array<char>(16384), c = Array<char>(16384);
    if (cublasCreate(&blas))
        return 1;
    vectors();
    products();
    survey("cublasLtMatmul", {types, types, types, {64, 65, 68, 69, 70, 71, 72, 73}, types}, lt_product);
}
