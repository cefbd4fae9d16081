/* The general matrix product, in all its forms. */
#include "runtime/libraries/cublas/routine.h"

#define SIZES(I) int transa, int transb, I m, I n, I k, void *alpha
#define GEMM(I) SIZES(I), void *A, I lda, void *B, I ldb, void *beta, void *C, I ldc
#define BATCHED(I) SIZES(I), void *A[], I lda, void *B[], I ldb, void *beta, void *C[], I ldc, I batch
#define STRIDED(I) \
    SIZES(I), void *A, I lda, int64_t strideA, void *B, I ldb, int64_t strideB, void *beta, void *C, I ldc, \
        int64_t strideC, I batch
#define TYPED(I) \
    SIZES(I), void *A, int Atype, I lda, void *B, int Btype, I ldb, void *beta, void *C, int Ctype, I ldc
#define GEMM_EX(I) TYPED(I), int compute, int algorithm
#define BATCHED_EX(I) \
    SIZES(I), void *A[], int Atype, I lda, void *B[], int Btype, I ldb, void *beta, void *C[], int Ctype, \
        I ldc, I batch, int compute, int algorithm
#define STRIDED_EX(I) \
    SIZES(I), void *A, int Atype, I lda, int64_t strideA, void *B, int Btype, I ldb, int64_t strideB, \
        void *beta, void *C, int Ctype, I ldc, int64_t strideC, I batch, int compute, int algorithm

static void describe(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_OPERAND(A, OC_BY_ALPHA, call->transa, call->m, call->k);
    OC_OPERAND(B, OC_BY_ALPHA, call->transb, call->k, call->n);
    OC_MATRIX(C, OC_BY_BETA | OC_OUT, call->m, call->n);
}

static int check(const oc_blas_call *call)
{
    enum { PACKED = 4 };
    if (call->Ctype == OC_R_32I && (call->lda | call->ldb | (int64_t)call->A | (int64_t)call->B) % PACKED)
        return oc_lib_unsupported(
            "with integer matrices whose addresses or leading dimensions are not multiples of 4");
    return OC_BLAS_SUCCESS;
}

OC_BLAS_ROUTINE(gemm, GEMM, OC_OPENBLAS_gemm, OC_NULL_IS_INVALID, describe, .check = check);

static int resolve_ex(oc_blas_call *call)
{
    oc_element scale;
    if (!oc_product_resolve((oc_product_types){call->compute, call->Atype, call->Btype, call->Ctype},
                            &call->precision, &scale))
        return oc_lib_unsupported("with types %d, %d and %d and compute type %d", (int)call->Atype,
                                  (int)call->Btype, (int)call->Ctype, (int)call->compute);
    call->alphatype = call->betatype = scale;
    return OC_BLAS_SUCCESS;
}

static int resolve_single(oc_blas_call *call)
{
    oc_element precision = call->precision;
    call->compute = OC_COMPUTE_32F;
    OC_LIB_CHECK(resolve_ex(call));
    return call->precision == precision ? OC_BLAS_SUCCESS
                                        : oc_lib_unsupported("with type %d", (int)call->Ctype);
}

static int resolve_half(oc_blas_call *call)
{
    call->compute = OC_COMPUTE_16F;
    call->Atype = call->Btype = call->Ctype = OC_R_16F;
    return resolve_ex(call);
}

OC_BLAS_FOUR(gemm_v2, GEMM, gemm);
OC_BLAS_XT_FOUR(gemm, GEMM);
OC_BLAS_FOUR(gemmBatched, BATCHED, gemm);
OC_BLAS_FOUR(gemmStridedBatched, STRIDED, gemm);
OC_BLAS_COMPLEX(gemm3m, GEMM, gemm);
OC_BLAS_FUNCTION(Cgemm3mBatched, BATCHED, gemm, OC_C_32F, NULL);
OC_BLAS_FUNCTION(Cgemm3mStridedBatched, STRIDED, gemm, OC_C_32F, NULL);
OC_BLAS_FUNCTION(Hgemm, GEMM, gemm, OC_R_32F, resolve_half);
OC_BLAS_FUNCTION(HgemmBatched, BATCHED, gemm, OC_R_32F, resolve_half);
OC_BLAS_FUNCTION(HgemmStridedBatched, STRIDED, gemm, OC_R_32F, resolve_half);
OC_BLAS_FUNCTION(SgemmEx, TYPED, gemm, OC_R_32F, resolve_single);
OC_BLAS_FUNCTION(CgemmEx, TYPED, gemm, OC_C_32F, resolve_single);
OC_BLAS_FUNCTION(Cgemm3mEx, TYPED, gemm, OC_C_32F, resolve_single);
OC_BLAS_FUNCTION(GemmEx, GEMM_EX, gemm, OC_R_32F, resolve_ex);
OC_BLAS_FUNCTION(GemmBatchedEx, BATCHED_EX, gemm, OC_R_32F, resolve_ex);
OC_BLAS_FUNCTION(GemmStridedBatchedEx, STRIDED_EX, gemm, OC_R_32F, resolve_ex);

/* Grouped batches: each group is a batch, and the host's arrays hold their arguments. */

typedef struct {
    const int *transa, *transb;
    const void *m, *n, *k, *lda, *ldb, *ldc, *sizes;
    uint8_t *alpha, *beta, *A, *B, *C;
    int64_t count;
    oc_product_types types;
} groups;

static bool is_wide(void)
{
    return oc_lib_data();
}

static int64_t integer(const void *array, int64_t index)
{
    return is_wide() ? ((const int64_t *)array)[index] : ((const int *)array)[index];
}

static int submit_groups(const void *handle, groups all)
{
    static oc_blas_function batch = {.routine = &gemm, .resolve = resolve_ex};
    const oc_blas_handle *found = oc_blas_find_handle(handle);
    int64_t count = is_wide() ? all.count : (int)all.count;
    OC_BLAS_REQUIRE(found, NOT_INITIALIZED);
    OC_BLAS_REQUIRE(count >= 0, INVALID_VALUE);
    OC_BLAS_REQUIRE(!count || (all.transa && all.transb && all.m && all.n && all.k && all.lda && all.ldb &&
                               all.ldc && all.sizes && all.alpha && all.beta),
                    INVALID_VALUE);
    size_t first_bytes = 0;
    for (int64_t i = 0; i < count; i++) {
        oc_blas_call call = oc_blas_empty_call(&batch);
        call.transa = all.transa[i];
        call.transb = all.transb[i];
        call.m = integer(all.m, i);
        call.n = integer(all.n, i);
        call.k = integer(all.k, i);
        call.batch = integer(all.sizes, i);
        call.compute = all.types.compute;
        call.slots[OC_SLOT_A] = (oc_blas_slot){all.A + first_bytes, integer(all.lda, i), 0, all.types.a};
        call.slots[OC_SLOT_B] = (oc_blas_slot){all.B + first_bytes, integer(all.ldb, i), 0, all.types.b};
        call.slots[OC_SLOT_C] = (oc_blas_slot){all.C + first_bytes, integer(all.ldc, i), 0, all.types.c};
        OC_LIB_CHECK(resolve_ex(&call));
        call.alpha = all.alpha + (size_t)i * oc_element_bytes(call.alphatype);
        call.beta = all.beta + (size_t)i * oc_element_bytes(call.betatype);
        OC_LIB_CHECK(oc_blas_submit(found, &batch, OC_BLAS_TEXT(BATCHED(int)), &call));
        first_bytes += (size_t)call.batch * sizeof(void *);
    }
    return OC_BLAS_SUCCESS;
}

#define GROUP_SIZES \
    void *handle, const int *transa, const int *transb, const void *m, const void *n, const void *k, \
        void *alpha
#define GROUPED(I) \
    GROUP_SIZES, void *A, const void *lda, void *B, const void *ldb, void *beta, void *C, const void *ldc, \
        I count, const void *sizes
#define GROUPED_EX(I) \
    GROUP_SIZES, void *A, int Atype, const void *lda, void *B, int Btype, const void *ldb, void *beta, \
        void *C, int Ctype, const void *ldc, I count, const void *sizes, int compute
#define SUBMIT_GROUPS(...) \
    submit_groups( \
        handle, \
        (groups){transa, transb, m, n, k, lda, ldb, ldc, sizes, alpha, beta, A, B, C, count, {__VA_ARGS__}})

static int grouped_single(GROUPED(int64_t))
{
    return SUBMIT_GROUPS(OC_COMPUTE_32F, OC_R_32F, OC_R_32F, OC_R_32F);
}

static int grouped_double(GROUPED(int64_t))
{
    return SUBMIT_GROUPS(OC_COMPUTE_64F, OC_R_64F, OC_R_64F, OC_R_64F);
}

static int grouped_ex(GROUPED_EX(int64_t))
{
    return SUBMIT_GROUPS(compute, Atype, Btype, Ctype);
}

#define BIND_GROUPED(name, function, list) \
    OC_LIB_BIND(name, function, CONTEXT, "int", OC_BLAS_TEXT(list(int)), NULL); \
    OC_LIB_BIND(name##_64, function, CONTEXT, "int", OC_BLAS_TEXT(list(int64_t)), "wide")

BIND_GROUPED(cublasSgemmGroupedBatched, grouped_single, GROUPED);
BIND_GROUPED(cublasDgemmGroupedBatched, grouped_double, GROUPED);
BIND_GROUPED(cublasGemmGroupedBatchedEx, grouped_ex, GROUPED_EX);
