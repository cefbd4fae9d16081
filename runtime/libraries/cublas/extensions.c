/* The routines that go beyond BLAS and work element by element. */
#include "runtime/libraries/cublas/routine.h"

#include <string.h>

/* Sums of matrices */

#define GEAM(I) \
    int transa, int transb, I m, I n, void *alpha, void *A, I lda, void *beta, void *B, I ldb, void *C, I ldc

static void describe_geam(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_OPERAND(A, OC_BY_ALPHA, call->transa, call->m, call->n);
    OC_OPERAND(B, OC_BY_BETA, call->transb, call->m, call->n);
    OC_MATRIX(C, OC_OUT, call->m, call->n);
}

static int check_geam(const oc_blas_call *call)
{
    OC_BLAS_REQUIRE(!call->C || call->A != call->C || (!call->transa && call->lda == call->ldc),
                    INVALID_VALUE);
    OC_BLAS_REQUIRE(!call->C || call->B != call->C || (!call->transb && call->ldb == call->ldc),
                    INVALID_VALUE);
    return OC_BLAS_SUCCESS;
}

enum { TILE = 32 }; /* so that a transposed operand stays in the cache */

#define ADD_STRIP(letter, type) \
    OC_INLINE type letter##term(const oc_blas_slot *matrix, int64_t trans, int64_t i, int64_t j) \
    { \
        type value = ((const type *)matrix->address)[trans ? j + i * matrix->ld : i + j * matrix->ld]; \
        return trans == OC_BLAS_OP_C ? OC_CONJUGATE(value) : value; \
    } \
    static void letter##add_strip(void *data, size_t strip, unsigned worker) \
    { \
        (void)worker; \
        const oc_blas_call call = *(const oc_blas_call *)data; \
        type alpha = *(const type *)call.alpha, beta = *(const type *)call.beta; \
        for (int64_t top = 0, left = (int64_t)strip * TILE; top < call.m; top += TILE) \
            for (int64_t j = left; j < OC_MIN(left + TILE, call.n); j++) \
                for (int64_t i = top; i < OC_MIN(top + TILE, call.m); i++) { \
                    type sum = call.alpha_is_zero \
                                   ? 0 \
                                   : alpha * letter##term(&call.slots[OC_SLOT_A], call.transa, i, j); \
                    if (!call.beta_is_zero) \
                        sum += beta * letter##term(&call.slots[OC_SLOT_B], call.transb, i, j); \
                    ((type *)call.C)[i + j * call.ldc] = sum; \
                } \
    }
OC_EACH_PRECISION(ADD_STRIP)

static oc_result compute_geam(const oc_blas_call *call)
{
    return oc_task_parallel(((size_t)call->n + TILE - 1) / TILE, OC_IN_PRECISION(call->precision, add_strip),
                            (void *)call);
}

OC_BLAS_ROUTINE(geam, GEAM, .flags = OC_NULL_FACTOR, describe_geam, compute_geam, check_geam);
OC_BLAS_FOUR(geam, GEAM, geam);

/* Products with a diagonal matrix */

#define DGMM(I) int side, I m, I n, void *A, I lda, void *x, I incx, void *C, I ldc

static int64_t diagonal_length(const oc_blas_call *call)
{
    return call->side == OC_BLAS_LEFT ? call->m : call->n;
}

static void describe_dgmm(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_MATRIX(A, OC_IN, call->m, call->n);
    OC_VECTOR(x, OC_IN, diagonal_length(call));
    OC_MATRIX(C, OC_OUT, call->m, call->n);
}

#define SCALE_COLUMN(letter, type) \
    static void letter##scale_column(void *data, size_t column, unsigned worker) \
    { \
        (void)worker; \
        const oc_blas_call *call = data; \
        bool is_left = call->side == OC_BLAS_LEFT; \
        const type *x = (const type *)oc_blas_element(call, OC_SLOT_x, diagonal_length(call), \
                                                      is_left ? 0 : (int64_t)column); \
        const type *from = (const type *)call->A + column * (size_t)call->lda; \
        type *to = (type *)call->C + column * (size_t)call->ldc; \
        for (int64_t i = 0, rows = call->m, step = is_left ? call->incx : 0; i < rows; i++) \
            to[i] = from[i] * x[i * step]; \
    }
OC_EACH_PRECISION(SCALE_COLUMN)

static oc_result compute_dgmm(const oc_blas_call *call)
{
    return oc_task_parallel((size_t)call->n, OC_IN_PRECISION(call->precision, scale_column), (void *)call);
}

OC_BLAS_ROUTINE(dgmm, DGMM, .flags = OC_ZERO_INCREMENT, describe_dgmm, compute_dgmm);
OC_BLAS_FOUR(dgmm, DGMM, dgmm);

/* Packing and unpacking triangles. The packed one is called x. */

#define TPTTR(I) int uplo, I n, void *x, void *A, I lda
#define TRTTP(I) int uplo, I n, void *A, I lda, void *x

static void describe_unpack(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_PACKED(x, OC_IN, call->n);
    OC_TRIANGLE(A, OC_OUT, call->n);
}

static void describe_pack(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_TRIANGLE(A, OC_IN, call->n);
    OC_PACKED(x, OC_OUT, call->n);
}

static oc_result move_triangle(const oc_blas_call *call, bool packs)
{
    oc_matrix whole = {call->A, call->precision, 1, (size_t)call->lda};
    uint8_t *packed = call->x;
    for (size_t j = 0, n = (size_t)call->n; j < n; j++) {
        bool is_upper = call->uplo == OC_BLAS_UPPER;
        uint8_t *column = oc_matrix_at(&whole, is_upper ? 0 : j, j);
        size_t size_bytes = (is_upper ? j + 1 : n - j) * oc_element_bytes(call->precision);
        memmove(packs ? packed : column, packs ? column : packed, size_bytes);
        packed += size_bytes;
    }
    return OC_CUDA_SUCCESS;
}

static oc_result compute_unpack(const oc_blas_call *call)
{
    return move_triangle(call, false);
}

static oc_result compute_pack(const oc_blas_call *call)
{
    return move_triangle(call, true);
}

OC_BLAS_ROUTINE(tpttr, TPTTR, .describe = describe_unpack, compute_unpack);
OC_BLAS_ROUTINE(trttp, TRTTP, .describe = describe_pack, compute_pack);
OC_BLAS_FOUR_NARROW(tpttr, TPTTR, tpttr);
OC_BLAS_FOUR_NARROW(trttp, TRTTP, trttp);
