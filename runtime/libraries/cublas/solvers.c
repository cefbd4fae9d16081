/* The batched factorisations and solvers, over the LAPACK in OpenBLAS.
 *
 * `infos` is the device's array of results, one for each item, and `info` the host's verdict on the
 * arguments. The number of right-hand sides is called k. */
#include "runtime/libraries/cublas/routine.h"

#include <stdlib.h>
#include <string.h>

static oc_matrix matrix_of(const oc_blas_call *call, unsigned slot)
{
    return (oc_matrix){call->slots[slot].address, call->precision, 1, (size_t)call->slots[slot].ld};
}

/* Counting from 1, or 0 if there is none. */
static int first_zero_on_diagonal(oc_matrix a, int64_t n)
{
    for (size_t i = 0; i < (size_t)n; i++)
        if (oc_element_load(a.type, oc_matrix_at(&a, i, i)) == 0)
            return (int)i + 1;
    return 0;
}

/* LU. Null pivots mean that no rows are exchanged. */

#define GETRF(I) I n, void *A[], I lda, void *pivots, void *infos, I batch
#define GETRS(I) int transa, I n, I k, void *A[], I lda, void *pivots, void *B[], I ldb, void *info, I batch
#define GETRI(I) I n, void *A[], I lda, void *pivots, void *C[], I ldc, void *infos, I batch
#define MATINV(I) I n, void *A[], I lda, void *C[], I ldc, void *infos, I batch

#define ELIMINATE(letter, type) \
    static void letter##pivot(const oc_blas_call *call, int64_t k) \
    { \
        type *a = (type *)call->A; \
        int64_t best = k, ld = call->lda; \
        for (int64_t i = k + 1; i < call->n; i++) \
            best = cabs((double complex)a[i + k * ld]) > cabs((double complex)a[best + k * ld]) ? i : best; \
        ((int *)call->pivots)[k] = (int)best + 1; \
        for (int64_t j = 0; j < call->n; j++) { \
            type kept = a[k + j * ld]; \
            a[k + j * ld] = a[best + j * ld]; \
            a[best + j * ld] = kept; \
        } \
    } \
    static void letter##eliminate(const oc_blas_call *call, int64_t first, int64_t end) \
    { \
        type *a = (type *)call->A; \
        for (int64_t k = first, n = call->n, ld = call->lda; k < end; k++) { \
            if (call->pivots) \
                letter##pivot(call, k); \
            for (int64_t i = k + 1; i < n && a[k + k * ld] != 0; i++) \
                a[i + k * ld] /= a[k + k * ld]; \
            for (int64_t j = k + 1; j < end; j++) \
                for (int64_t i = k + 1; i < n; i++) \
                    a[i + j * ld] -= a[i + k * ld] * a[k + j * ld]; \
        } \
    }
OC_EACH_PRECISION(ELIMINATE)

/* Eliminates a few columns at a time, and has OpenBLAS bring the rest up to date. */
static void factor_by_panels(const oc_blas_call *call)
{
    enum { PANEL_COLUMNS = 8 };
    oc_matrix a = matrix_of(call, OC_SLOT_A);
    double complex one, minus_one;
    oc_element_store(a.type, &one, 1);
    oc_element_store(a.type, &minus_one, -1);
    for (size_t first = 0, n = (size_t)call->n;; first += PANEL_COLUMNS) {
        size_t end = OC_MIN(first + PANEL_COLUMNS, n);
        OC_IN_PRECISION(a.type, eliminate)(call, (int64_t)first, (int64_t)end);
        if (end == n)
            return;
        int *width = OC_INT(PANEL_COLUMNS), *rest = OC_INT(n - end), *ld = OC_INT(call->lda);
        void *right = oc_matrix_at(&a, first, end);
        OC_OPENBLAS(trsm, a.type, "L", "L", "N", "U", width, rest, &one, oc_matrix_at(&a, first, first), ld,
                    right, ld);
        OC_OPENBLAS(gemm, a.type, "N", "N", rest, rest, width, &minus_one, oc_matrix_at(&a, end, first), ld,
                    right, ld, &one, oc_matrix_at(&a, end, end), ld);
    }
}

static int check_getrf(const oc_blas_call *call)
{
    OC_LIB_CHECK(oc_openblas_require(OC_OPENBLAS_getrf, call->precision));
    OC_LIB_CHECK(oc_openblas_require(OC_OPENBLAS_trsm, call->precision));
    return oc_openblas_require(OC_OPENBLAS_gemm, call->precision);
}

static void describe_getrf(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_MATRIX(A, OC_IN_OUT, call->n, call->n);
    OC_ARRAY(pivots, call->pivots ? OC_OUT : 0, call->n, INT);
    OC_ARRAY(infos, call->infos ? OC_OUT : 0, 1, INT);
}

/* A card chooses a complex pivot by its modulus, and LAPACK by the sum of its parts. */
static oc_result compute_getrf(const oc_blas_call *call)
{
    if (call->pivots && !oc_element_is_complex(call->precision))
        OC_OPENBLAS(getrf, call->precision, OC_INT(call->n), OC_INT(call->n), call->A, OC_INT(call->lda),
                    call->pivots, OC_INT(0));
    else
        factor_by_panels(call);
    if (call->infos)
        *(int *)call->infos = first_zero_on_diagonal(matrix_of(call, OC_SLOT_A), call->n);
    return OC_CUDA_SUCCESS;
}

/* Solves for `count` right-hand sides with the factors in A. */
static oc_result solve(const oc_blas_call *call, oc_matrix sides, int64_t count)
{
    int *pivots = reallocarray(NULL, (size_t)call->n, sizeof *pivots);
    OC_REQUIRE(pivots, OUT_OF_MEMORY);
    for (int i = 0; i < call->n; i++) {
        pivots[i] = call->pivots ? ((const int *)call->pivots)[i] : i + 1;
        if (pivots[i] >= 1 && pivots[i] <= call->n)
            continue;
        oc_result_explain("illegal address: a pivot of cuBLAS's is %d, in a matrix of %d rows", pivots[i],
                          (int)call->n);
        free(pivots);
        return OC_CUDA_ILLEGAL_ADDRESS;
    }
    bool conjugates = call->transa == OC_BLAS_OP_C && oc_element_is_complex(call->precision);
    OC_OPENBLAS(getrs, call->precision, OC_TRANS(conjugates ? OC_BLAS_OP_C : call->transa != OC_BLAS_OP_N),
                OC_INT(call->n), OC_INT(count), call->A, OC_INT(call->lda), pivots, sides.address,
                OC_INT(sides.column_step), OC_INT(0));
    free(pivots);
    return OC_CUDA_SUCCESS;
}

static void describe_getrs(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_MATRIX(A, OC_IN, call->n, call->n);
    OC_ARRAY(pivots, call->pivots ? OC_IN : 0, call->n, INT);
    OC_MATRIX(B, OC_IN_OUT, call->n, call->k);
}

static oc_result compute_getrs(const oc_blas_call *call)
{
    return solve(call, matrix_of(call, OC_SLOT_B), call->k);
}

static void describe_getri(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_MATRIX(A, OC_IN, call->n, call->n);
    OC_ARRAY(pivots, call->pivots ? OC_IN : 0, call->n, INT);
    OC_MATRIX(C, OC_OUT, call->n, call->n);
    OC_ARRAY(infos, OC_OUT, 1, INT);
}

static oc_result compute_getri(const oc_blas_call *call)
{
    oc_matrix inverse = matrix_of(call, OC_SLOT_C);
    *(int *)call->infos = first_zero_on_diagonal(matrix_of(call, OC_SLOT_A), call->n);
    for (size_t j = 0, n = (size_t)call->n; j < n; j++) {
        memset(oc_matrix_at(&inverse, 0, j), 0, n * oc_element_bytes(inverse.type));
        oc_element_store(inverse.type, oc_matrix_at(&inverse, j, j), 1);
    }
    return solve(call, inverse, call->n);
}

enum { LARGEST_MATINV = 32 };

static int check_matinv(const oc_blas_call *call)
{
    OC_BLAS_REQUIRE(call->n <= LARGEST_MATINV, INVALID_VALUE);
    return check_getrf(call);
}

static oc_result compute_matinv(const oc_blas_call *call)
{
    double complex factors[LARGEST_MATINV * LARGEST_MATINV];
    int pivots[LARGEST_MATINV];
    oc_blas_call factored = *call;
    factored.A = (uint8_t *)factors;
    factored.lda = call->n;
    factored.pivots = (uint8_t *)pivots;
    OC_CHECK(oc_matrix_convert(matrix_of(&factored, OC_SLOT_A), matrix_of(call, OC_SLOT_A), (size_t)call->n,
                               (size_t)call->n, true));
    OC_CHECK(compute_getrf(&factored));
    return compute_getri(&factored);
}

OC_BLAS_ROUTINE(getrf, GETRF, OC_OPENBLAS_getrf, .describe = describe_getrf, compute_getrf, check_getrf);
OC_BLAS_ROUTINE(getrs, GETRS, OC_OPENBLAS_getrs, .describe = describe_getrs, compute_getrs);
OC_BLAS_ROUTINE(getri, GETRI, OC_OPENBLAS_getrs, .describe = describe_getri, compute_getri);
OC_BLAS_ROUTINE(matinv, MATINV, OC_OPENBLAS_getrs, .describe = describe_getri, compute_matinv, check_matinv);
OC_BLAS_FOUR_NARROW(getrfBatched, GETRF, getrf);
OC_BLAS_FOUR_NARROW(getrsBatched, GETRS, getrs);
OC_BLAS_FOUR_NARROW(getriBatched, GETRI, getri);
OC_BLAS_FOUR_NARROW(matinvBatched, MATINV, matinv);

/* QR, and least squares */

#define GEQRF(I) I m, I n, void *A[], I lda, void *tau[], void *info, I batch
#define GELS(I) \
    int transa, I m, I n, I k, void *A[], I lda, void *C[], I ldc, void *info, void *infos, I batch

static void describe_geqrf(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_MATRIX(A, OC_IN_OUT, call->m, call->n);
    OC_ARRAY(tau, OC_OUT, OC_MIN(call->m, call->n), PRECISION);
}

static oc_result compute_geqrf(const oc_blas_call *call)
{
    void *work = oc_matrix_allocate(call->precision, (size_t)call->n, 1).address;
    OC_REQUIRE(work, OUT_OF_MEMORY);
    OC_OPENBLAS(geqr2, call->precision, OC_INT(call->m), OC_INT(call->n), call->A, OC_INT(call->lda),
                call->tau, work, OC_INT(0));
    free(work);
    return OC_CUDA_SUCCESS;
}

static void describe_gels(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_MATRIX(A, OC_IN_OUT, call->m, call->n);
    OC_MATRIX(C, OC_IN_OUT, call->m, call->k);
    OC_ARRAY(infos, call->infos ? OC_OUT : 0, 1, INT);
}

static int check_gels(const oc_blas_call *call)
{
    if (call->transa != OC_BLAS_OP_N || (call->m && call->m < call->n))
        return oc_lib_unsupported("with a transposed matrix, or with fewer rows than columns");
    OC_LIB_CHECK(oc_openblas_require(OC_OPENBLAS_geqr2, call->precision));
    return oc_openblas_require(OC_OPENBLAS_ormqr, call->precision);
}

static oc_result compute_gels(const oc_blas_call *call)
{
    oc_element type = call->precision;
    oc_matrix scratch = oc_matrix_allocate(type, (size_t)OC_MAX(call->n, call->k), 2);
    OC_REQUIRE(scratch.address, OUT_OF_MEMORY);
    void *tau = scratch.address, *work = oc_matrix_at(&scratch, 0, 1);
    double complex one;
    oc_element_store(type, &one, 1);
    int *m = OC_INT(call->m), *n = OC_INT(call->n), *k = OC_INT(call->k), *lda = OC_INT(call->lda),
        *ldc = OC_INT(call->ldc);
    OC_OPENBLAS(geqr2, type, m, n, call->A, lda, tau, work, OC_INT(0));
    OC_OPENBLAS(ormqr, type, "L", oc_element_is_complex(type) ? "C" : "T", m, k, n, call->A, lda, tau,
                call->C, ldc, work, OC_INT(0));
    OC_OPENBLAS(trsm, type, "L", "U", "N", "N", n, k, &one, call->A, lda, call->C, ldc);
    if (call->infos)
        *(int *)call->infos = first_zero_on_diagonal(matrix_of(call, OC_SLOT_A), call->n);
    free(scratch.address);
    return OC_CUDA_SUCCESS;
}

OC_BLAS_ROUTINE(geqrf, GEQRF, OC_OPENBLAS_geqr2, .describe = describe_geqrf, compute_geqrf);
OC_BLAS_ROUTINE(gels, GELS, OC_OPENBLAS_trsm, .describe = describe_gels, compute_gels, check_gels);
OC_BLAS_FOUR_NARROW(geqrfBatched, GEQRF, geqrf);
OC_BLAS_FOUR_NARROW(gelsBatched, GELS, gels);
