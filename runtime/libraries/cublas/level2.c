/* Level 2: a matrix and vectors. A packed matrix is called A too. */
#include "runtime/libraries/cublas/routine.h"

#include <stdlib.h>
#include <string.h>

#define TIMES_X(I) void *x, I incx, void *beta, void *y, I incy

static void describe_vectors(const oc_blas_call *call, oc_blas_uses *uses, int64_t rows, int64_t columns)
{
    OC_VECTOR(x, OC_BY_ALPHA, call->transa ? rows : columns);
    OC_VECTOR(y, OC_BY_BETA | OC_OUT, call->transa ? columns : rows);
}

/* General matrices */

#define GEMV(I) int transa, I m, I n, void *alpha, void *A, I lda, TIMES_X(I)
#define GBMV(I) int transa, I m, I n, I kl, I ku, void *alpha, void *A, I lda, TIMES_X(I)
#define GEMV_BATCHED(I) \
    int transa, I m, I n, void *alpha, void *A[], I lda, void *x[], I incx, void *beta, void *y[], I incy, \
        I batch
#define GEMV_STRIDED(I) \
    int transa, I m, I n, void *alpha, void *A, I lda, int64_t strideA, void *x, I incx, int64_t stridex, \
        void *beta, void *y, I incy, int64_t stridey, I batch

static void describe_gemv(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_MATRIX(A, OC_BY_ALPHA, call->m, call->n);
    describe_vectors(call, uses, call->m, call->n);
}

static void describe_gbmv(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_USE(A, OC_BY_ALPHA, OC_SHAPE_BAND, call->m, call->n, .above = call->ku, .below = call->kl);
    describe_vectors(call, uses, call->m, call->n);
}

/* Puts `count` copies of a vector's one element in its place. `*owned` is the caller's to free. */
static oc_result spread(oc_blas_slot *vector, int64_t count, void **owned)
{
    oc_matrix one = {vector->address, (oc_element)vector->type, 0, 0};
    oc_matrix copies = oc_matrix_allocate(one.type, (size_t)count, 1);
    OC_REQUIRE((*owned = copies.address), OUT_OF_MEMORY);
    vector->address = copies.address;
    return oc_matrix_convert(copies, one, (size_t)count, 1, true);
}

/* BLAS refuses an increment of 0. On a card, the results that share an element race for it. */
static oc_result compute_gemv(const oc_blas_call *call)
{
    oc_blas_slot x = call->slots[OC_SLOT_x], y = call->slots[OC_SLOT_y];
    void *own_x = NULL, *own_y = NULL;
    oc_result result = OC_CUDA_SUCCESS;
    if (!x.ld && !call->alpha_is_zero)
        result = spread(&x, call->transa ? call->m : call->n, &own_x);
    if (!y.ld && result == OC_CUDA_SUCCESS)
        result = spread(&y, call->transa ? call->n : call->m, &own_y);
    if (result == OC_CUDA_SUCCESS) {
        OC_OPENBLAS(gemv, call->precision, OC_TRANS(call->transa), OC_INT(call->m), OC_INT(call->n),
                    call->alpha, call->A, OC_INT(call->lda), x.address, OC_INT(x.ld ? x.ld : 1), call->beta,
                    y.address, OC_INT(y.ld ? y.ld : 1));
        if (own_y)
            memcpy(call->y, own_y, oc_element_bytes(y.type));
    }
    free(own_x);
    free(own_y);
    return result;
}

OC_BLAS_ROUTINE(gemv, GEMV, OC_OPENBLAS_gemv, OC_ZERO_INCREMENT | OC_EMPTY_IS_UNCHECKED, describe_gemv,
                compute_gemv);
OC_BLAS_ROUTINE(gbmv, GBMV, OC_OPENBLAS_gbmv, .describe = describe_gbmv);

OC_BLAS_FOUR(gemv_v2, GEMV, gemv);
OC_BLAS_FOUR(gbmv_v2, GBMV, gbmv);
OC_BLAS_FOUR(gemvBatched, GEMV_BATCHED, gemv);
OC_BLAS_FOUR(gemvStridedBatched, GEMV_STRIDED, gemv);

#define HALF_GEMV(letters, input, output) \
    static int resolve_##letters(oc_blas_call *call) \
    { \
        call->Atype = call->xtype = input; \
        call->ytype = output; \
        return OC_BLAS_SUCCESS; \
    } \
    OC_BLAS_FUNCTION(letters##gemvBatched, GEMV_BATCHED, gemv, OC_R_32F, resolve_##letters); \
    OC_BLAS_FUNCTION(letters##gemvStridedBatched, GEMV_STRIDED, gemv, OC_R_32F, resolve_##letters)

HALF_GEMV(HSH, OC_R_16F, OC_R_16F);
HALF_GEMV(HSS, OC_R_16F, OC_R_32F);
HALF_GEMV(TST, OC_R_16BF, OC_R_16BF);
HALF_GEMV(TSS, OC_R_16BF, OC_R_32F);

/* Symmetric and Hermitian matrices */

#define SYMV(I) int uplo, I n, void *alpha, void *A, I lda, TIMES_X(I)
#define SBMV(I) int uplo, I n, I k, void *alpha, void *A, I lda, TIMES_X(I)
#define SPMV(I) int uplo, I n, void *alpha, void *A, TIMES_X(I)

static void describe_symv(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_TRIANGLE(A, OC_BY_ALPHA, call->n);
    describe_vectors(call, uses, call->n, call->n);
}

static void describe_sbmv(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_HALF(A, OC_BY_ALPHA, BAND, call->n, call->k);
    describe_vectors(call, uses, call->n, call->n);
}

static void describe_spmv(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_PACKED(A, OC_BY_ALPHA, call->n);
    describe_vectors(call, uses, call->n, call->n);
}

OC_BLAS_PLAIN(FOUR, symv, SYMV, describe_symv, 0);
OC_BLAS_PLAIN(REAL, sbmv, SBMV, describe_sbmv, 0);
OC_BLAS_PLAIN(REAL, spmv, SPMV, describe_spmv, 0);
OC_BLAS_PLAIN(COMPLEX, hemv, SYMV, describe_symv, 0);
OC_BLAS_PLAIN(COMPLEX, hbmv, SBMV, describe_sbmv, 0);
OC_BLAS_PLAIN(COMPLEX, hpmv, SPMV, describe_spmv, 0);

/* Triangular matrices */

#define TRMV(I) int uplo, int transa, int diag, I n, void *A, I lda, void *x, I incx
#define TBMV(I) int uplo, int transa, int diag, I n, I k, void *A, I lda, void *x, I incx
#define TPMV(I) int uplo, int transa, int diag, I n, void *A, void *x, I incx

static void describe_trmv(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_TRIANGLE(A, OC_IN, call->n);
    OC_VECTOR(x, OC_IN_OUT, call->n);
}

static void describe_tbmv(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_HALF(A, OC_IN, BAND, call->n, call->k);
    OC_VECTOR(x, OC_IN_OUT, call->n);
}

static void describe_tpmv(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_PACKED(A, OC_IN, call->n);
    OC_VECTOR(x, OC_IN_OUT, call->n);
}

OC_BLAS_PLAIN(FOUR, trmv, TRMV, describe_trmv, 0);
OC_BLAS_PLAIN(FOUR, trsv, TRMV, describe_trmv, 0);
OC_BLAS_PLAIN(FOUR, tbmv, TBMV, describe_tbmv, 0);
OC_BLAS_PLAIN(FOUR, tbsv, TBMV, describe_tbmv, 0);
OC_BLAS_PLAIN(FOUR, tpmv, TPMV, describe_tpmv, 0);
OC_BLAS_PLAIN(FOUR, tpsv, TPMV, describe_tpmv, 0);

/* Updates of rank 1 and 2 */

#define GER(I) I m, I n, void *alpha, void *x, I incx, void *y, I incy, void *A, I lda
#define SPR(I) int uplo, I n, void *alpha, void *x, I incx, void *A
#define SYR(I) SPR(I), I lda
#define SPR2(I) int uplo, I n, void *alpha, void *x, I incx, void *y, I incy, void *A
#define SYR2(I) SPR2(I), I lda

static void describe_ger(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_VECTOR(x, OC_BY_ALPHA, call->m);
    OC_VECTOR(y, OC_BY_ALPHA, call->n);
    OC_MATRIX(A, OC_IN_OUT, call->m, call->n);
}

static void describe_syr(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_VECTOR(x, OC_BY_ALPHA, call->n);
    OC_TRIANGLE(A, OC_IN_OUT, call->n);
}

static void describe_spr(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_VECTOR(x, OC_BY_ALPHA, call->n);
    OC_PACKED(A, OC_IN_OUT, call->n);
}

static void describe_syr2(const oc_blas_call *call, oc_blas_uses *uses)
{
    describe_syr(call, uses);
    OC_VECTOR(y, OC_BY_ALPHA, call->n);
}

static void describe_spr2(const oc_blas_call *call, oc_blas_uses *uses)
{
    describe_spr(call, uses);
    OC_VECTOR(y, OC_BY_ALPHA, call->n);
}

OC_BLAS_PLAIN(REAL, ger, GER, describe_ger, 0);
OC_BLAS_COMPLEX(geru_v2, GER, ger);
OC_BLAS_PLAIN(COMPLEX, gerc, GER, describe_ger, 0);
OC_BLAS_PLAIN(FOUR, syr, SYR, describe_syr, 0);
OC_BLAS_PLAIN(REAL, spr, SPR, describe_spr, 0);
OC_BLAS_PLAIN(REAL, syr2, SYR2, describe_syr2, 0);
OC_BLAS_PLAIN(REAL, spr2, SPR2, describe_spr2, 0);
OC_BLAS_PLAIN(COMPLEX, her, SYR, describe_syr, OC_REAL_ALPHA);
OC_BLAS_PLAIN(COMPLEX, hpr, SPR, describe_spr, OC_REAL_ALPHA);
OC_BLAS_PLAIN(COMPLEX, her2, SYR2, describe_syr2, 0);
OC_BLAS_PLAIN(COMPLEX, hpr2, SPR2, describe_spr2, 0);

/* BLAS has no complex syr2. */
static oc_result compute_complex_syr2(const oc_blas_call *call)
{
    oc_element type = call->precision;
    double complex alpha = oc_element_load(type, call->alpha);
    oc_matrix a = {call->A, type, 1, (size_t)call->lda};
    for (int64_t j = 0; j < call->n && !call->alpha_is_zero; j++) {
        double complex xj = alpha * oc_element_load(type, oc_blas_element(call, OC_SLOT_x, call->n, j));
        double complex yj = alpha * oc_element_load(type, oc_blas_element(call, OC_SLOT_y, call->n, j));
        for (int64_t i = call->uplo == OC_BLAS_UPPER ? 0 : j;
             i < (call->uplo == OC_BLAS_UPPER ? j + 1 : call->n); i++) {
            uint8_t *to = oc_matrix_at(&a, (size_t)i, (size_t)j);
            double complex xi = oc_element_load(type, oc_blas_element(call, OC_SLOT_x, call->n, i));
            double complex yi = oc_element_load(type, oc_blas_element(call, OC_SLOT_y, call->n, i));
            oc_element_store(type, to, oc_element_load(type, to) + xi * yj + yi * xj);
        }
    }
    return OC_CUDA_SUCCESS;
}

OC_BLAS_ROUTINE(complex_syr2, SYR2, .describe = describe_syr2, compute_complex_syr2);
OC_BLAS_COMPLEX(syr2_v2, SYR2, complex_syr2);
