// flags: -std=c++17 -lcublasLt
// cuBLASLt's epilogues and pointer modes. Each output is shown by two weighted sums of its rounded elements.
#include "common.h"
#include <cmath>
#include <cublasLt.h>

const int M = 32, N = 16, K = 16, MASK_LD = 128;
const int USES_MASK = 2 | 8, USES_BIAS = 4 | 16 | 256 | 512, USES_AUX = 128; // bits of an epilogue
const size_t WORK_BYTES = 1 << 22;
static cublasLtHandle_t handle;

template <class T> static Array<T> eighths(unsigned seed, size_t count)
{
    return Array<T>(count,
                    [=](unsigned i) { return (T)((int)(scramble(seed * 1000 + i) % 9) / 8.f - 0.5f); });
}

template <class T> static void show(const char *what, const Array<T> &array)
{
    double plain = 0, weighted = 0;
    unsigned index = 0;
    for (T value : array.fetch())
        plain += (float)value, weighted += (float)value * (scramble(index++) % 5 - 2.);
    printf(", %s %.0f %.0f", what, round(plain + 0.123) + 0., round(weighted + 0.123) + 0.);
}

static bool beta_is_hosts(int mode)
{
    return mode == CUBLASLT_POINTER_MODE_HOST || mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST;
}

template <class T> static void product(cudaDataType type, int epilogue, int mode = CUBLASLT_POINTER_MODE_HOST)
{
    Array<T> a = eighths<T>(1, M * K), b = eighths<T>(2, K * N), c = eighths<T>(3, M * N), d(M * N);
    Array<T> bias = eighths<T>(4, M), aux = eighths<T>(5, M * N);
    Array<unsigned char> mask(MASK_LD / 8 * N, [](unsigned i) { return scramble(i); });
    Array<float> alphas(M, [](unsigned i) { return 1 + i % 3; }),
        betas(M, [](unsigned i) { return 2.f - i % 5; });
    static Array<char> work(WORK_BYTES);
    const float alpha = 4, beta = -1;
    bool has_mask = epilogue & USES_MASK;

    cublasLtMatmulDescOpaque_t operation;
    cublasLtMatrixLayoutOpaque_t first, second, third;
    cublasLtMatmulDescInit(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F);
    cublasLtMatrixLayoutInit(&first, type, M, K, M);
    cublasLtMatrixLayoutInit(&second, type, K, N, K);
    cublasLtMatrixLayoutInit(&third, type, M, N, M);
    auto set = [&](cublasLtMatmulDescAttributes_t attribute, auto value) {
        cublasLtMatmulDescSetAttribute(&operation, attribute, &value, sizeof value);
    };
    set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
    set(CUBLASLT_MATMUL_DESC_POINTER_MODE, mode);
    if (epilogue & USES_BIAS)
        set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.data);
    if (epilogue & USES_AUX) {
        set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, has_mask ? (void *)mask : aux);
        set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, (int64_t)(has_mask ? MASK_LD : M));
    }
    if (epilogue == CUBLASLT_EPILOGUE_BGRADA || epilogue == CUBLASLT_EPILOGUE_BGRADB) {
        set(CUBLASLT_MATMUL_DESC_TRANSB, CUBLAS_OP_T);
        cublasLtMatrixLayoutInit(&second, type, N, K, N);
    }
    int status = cublasLtMatmul(handle, &operation, mode ? alphas : &alpha, a, &first, b, &second,
                                beta_is_hosts(mode) ? &beta : betas, c, &third, d, &third, nullptr, work,
                                WORK_BYTES, 0);
    printf("type %d, epilogue %d, mode %d: %d", type, epilogue, mode, status);
    show("D", d), show("bias", bias), show("aux", aux);
    std::vector<unsigned char> bits = mask.fetch();
    for (size_t i = 0; i < bits.size(); i++)
        bits[i] *= i % (MASK_LD / 8) < M / 8;
    printf(", mask %08x\n", digest(bits));
}

template <class T> static void survey(cudaDataType type)
{
    for (int epilogue : {CUBLASLT_EPILOGUE_DEFAULT, CUBLASLT_EPILOGUE_RELU, CUBLASLT_EPILOGUE_RELU_AUX,
                         CUBLASLT_EPILOGUE_BIAS, CUBLASLT_EPILOGUE_RELU_BIAS, CUBLASLT_EPILOGUE_RELU_AUX_BIAS,
                         CUBLASLT_EPILOGUE_DRELU, CUBLASLT_EPILOGUE_DRELU_BGRAD, CUBLASLT_EPILOGUE_GELU,
                         CUBLASLT_EPILOGUE_GELU_AUX, CUBLASLT_EPILOGUE_GELU_BIAS,
                         CUBLASLT_EPILOGUE_GELU_AUX_BIAS, CUBLASLT_EPILOGUE_DGELU,
                         CUBLASLT_EPILOGUE_DGELU_BGRAD, CUBLASLT_EPILOGUE_BGRADA, CUBLASLT_EPILOGUE_BGRADB})
        product<T>(type, epilogue);
    product<T>(type, CUBLASLT_EPILOGUE_DEFAULT | CUBLASLT_EPILOGUE_RELU);
    product<T>(type, CUBLASLT_EPILOGUE_DEFAULT, CUBLASLT_POINTER_MODE_DEVICE);
}

// Products of bytes round and saturate. Of these types, only they take a vector of factors on the card.
static void bytes(int mode)
{
    auto small = [](unsigned i) { return (int)(scramble(i) % 21) - 10; };
    Array<int8_t> a(M * K, small), b(K * N, small), c(M * N, small), d(M * N);
    Array<float> factors(M + 4, [](unsigned i) { return (1 + i % 5) / 4.f; });
    const float alpha = 0.5, beta = -1;
    const cublasOperation_t trans = CUBLAS_OP_T;
    cublasLtMatmulDescOpaque_t operation;
    cublasLtMatrixLayoutOpaque_t first, second, third;
    cublasLtMatmulDescInit(&operation, CUBLAS_COMPUTE_32I, CUDA_R_32F);
    cublasLtMatmulDescSetAttribute(&operation, CUBLASLT_MATMUL_DESC_TRANSA, &trans, sizeof trans);
    cublasLtMatmulDescSetAttribute(&operation, CUBLASLT_MATMUL_DESC_POINTER_MODE, &mode, sizeof mode);
    cublasLtMatrixLayoutInit(&first, CUDA_R_8I, K, M, K);
    cublasLtMatrixLayoutInit(&second, CUDA_R_8I, K, N, K);
    cublasLtMatrixLayoutInit(&third, CUDA_R_8I, M, N, M);
    int status = cublasLtMatmul(handle, &operation, mode ? factors : &alpha, a, &first, b, &second,
                                beta_is_hosts(mode) ? &beta : factors + 4, c, &third, d, &third, nullptr,
                                nullptr, 0, 0);
    printf("bytes, mode %d: %d, %08x\n", mode, status, digest(d.fetch()));
}

int main()
{
    if (cublasLtCreate(&handle))
        return 1;
    survey<float>(CUDA_R_32F);
    survey<__half>(CUDA_R_16F);
    for (int mode : {CUBLASLT_POINTER_MODE_HOST, CUBLASLT_POINTER_MODE_DEVICE,
                     CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST})
        bytes(mode);
}
