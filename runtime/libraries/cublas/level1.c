/* Level 1: vectors. */
#include "runtime/libraries/cublas/routine.h"

#include <math.h>
#include <string.h>

/* The Ex forms. The vectors' type decides the precision, and each function wants particular types beside it.
 */

static int resolve(oc_blas_call *call)
{
    int64_t type = call->xtype != OC_BLAS_NO_TYPE ? call->xtype : call->atype;
    call->precision = oc_element_is_half(type) ? OC_R_32F : (oc_element)type;
    oc_element real = oc_precision_real(call->precision);
    if ((real != OC_R_32F && real != OC_R_64F) || (call->ytype != OC_BLAS_NO_TYPE && call->ytype != type))
        return oc_lib_unsupported("with these types of vectors");
    return OC_BLAS_SUCCESS;
}

/* Defines resolve_NAME. The conditions may use `real`, which is the type of the precision's parts. */
#define RESOLVE(name, execution_type, condition) \
    static int resolve_##name(oc_blas_call *call) \
    { \
        OC_LIB_CHECK(resolve(call)); \
        __attribute__((unused)) oc_element real = oc_precision_real(call->precision); \
        if (call->compute != (execution_type) || !(condition)) \
            return oc_lib_unsupported("with these types of scalars and of execution"); \
        return OC_BLAS_SUCCESS; \
    }

RESOLVE(asum, call->precision, call->resulttype == real)
RESOLVE(nrm2, real, call->resulttype == (oc_element_is_half(call->xtype) ? call->xtype : real))
RESOLVE(dot, call->precision, call->resulttype == call->xtype)
RESOLVE(scaling, call->precision, call->alphatype == call->precision)
RESOLVE(rot, call->precision, call->ctype == call->xtype || (call->precision != real && call->ctype == real))
RESOLVE(rotm, real, call->precision == real && call->paramtype == call->xtype)
RESOLVE(rotg, real, call->precision == real && call->ctype == call->atype)
RESOLVE(rotmg, real,
        call->precision == real && call->btype == call->atype && call->ctype == call->atype &&
            call->stype == call->atype && call->paramtype == call->atype)

/* One parameter gives the type of two scalars. */
static int resolve_rotation(oc_blas_call *call)
{
    call->stype = call->ctype;
    call->btype = call->atype;
    return call->atype == OC_BLAS_NO_TYPE ? resolve_rot(call) : resolve_rotg(call);
}

#define EX(name, list, routine, resolve) OC_BLAS_FUNCTION(name##Ex, list, routine, OC_R_32F, resolve)

/* Reductions */

#define REDUCE(I) I n, void *x, I incx, void *result
#define FIND_EX(I) I n, void *x, int xtype, I incx, void *result
#define SUM_EX(I) FIND_EX(I), int resulttype, int compute
#define DOT(I) I n, void *x, I incx, void *y, I incy, void *result
#define DOT_EX(I) \
    I n, void *x, int xtype, I incx, void *y, int ytype, I incy, void *result, int resulttype, int compute

static void describe_find(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_VECTOR(x, OC_IN, call->n);
    OC_SCALARS(result, OC_OUT, 1, INT);
}

static void describe_sum(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_VECTOR(x, OC_IN, call->n);
    OC_SCALARS(result, OC_OUT, 1, REAL);
}

static void describe_dot(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_VECTOR(x, OC_IN, call->n);
    OC_VECTOR(y, OC_IN, call->n);
    OC_SCALARS(result, OC_OUT, 1, PRECISION);
}

/* A card adds in a tree. OpenBLAS keeps a few running sums, which in single precision are several percent out
 * after ten million terms, and the scasum of its release 0.3.21 is plainly wrong with AVX-512. So these sums
 * are made here, in double precision. `term` is an expression of `i`. */
#define RETURN_SUM(count, term) \
    do { \
        double sums[SUM_LANES] = {0}, total = 0; \
        int64_t first = 0; \
        for (; first + SUM_LANES <= (count); first += SUM_LANES) \
            _Pragma("GCC unroll 8") for (int64_t lane = 0, i = first; lane < SUM_LANES; lane++, i++) \
                sums[lane] += (term); \
        for (int64_t i = first; i < (count); i++) \
            total += (term); \
        for (size_t lane = 0; lane < SUM_LANES; lane++) \
            total += sums[lane]; \
        return total; \
    } while (0)

enum { SUM_LANES = 8 };

OC_INLINE double sum_products(const float *x, int64_t x_step, const float *y, int64_t y_step, int64_t count)
{
    RETURN_SUM(count, (double)x[i * x_step] * y[i * y_step]);
}

static double ssum_magnitudes(const void *x, int64_t step, int64_t count)
{
    RETURN_SUM(count, fabsf(((const float *)x)[i * step]));
}

static double dsum_magnitudes(const void *x, int64_t step, int64_t count)
{
    RETURN_SUM(count, fabs(((const double *)x)[i * step]));
}

/* The dot product of one part, real (0) or imaginary (1), of each vector of singles. */
static double dot_parts(const oc_blas_call *call, size_t x_part, size_t y_part)
{
    int64_t n = call->n, parts = oc_element_is_complex(call->precision) ? 2 : 1;
    if (!n)
        return 0;
    const float *x = (const float *)oc_blas_element(call, OC_SLOT_x, n, 0) + x_part;
    const float *y = (const float *)oc_blas_element(call, OC_SLOT_y, n, 0) + y_part;
    if (parts == 1 && call->incx == 1 && call->incy == 1)
        return sum_products(x, 1, y, 1, n); /* which vectorises */
    return sum_products(x, call->incx * parts, y, call->incy * parts, n);
}

static oc_result compute_dot_with(bool conjugates, const oc_blas_call *call)
{
    double sign = conjugates ? -1 : 1; /* of x's imaginary parts */
    if (call->precision == OC_R_32F) {
        *(float *)call->result = (float)dot_parts(call, 0, 0);
    } else if (call->precision == OC_C_32F) {
        ((float *)call->result)[0] = (float)(dot_parts(call, 0, 0) - sign * dot_parts(call, 1, 1));
        ((float *)call->result)[1] = (float)(dot_parts(call, 0, 1) + sign * dot_parts(call, 1, 0));
    } else {
        oc_openblas_arguments arguments = {
            {OC_INT(call->n), call->x, OC_INT(call->incx), call->y, OC_INT(call->incy)}};
        oc_openblas_call(conjugates ? OC_OPENBLAS_dotc : OC_OPENBLAS_dot, call->precision, &arguments,
                         call->precision, call->result);
    }
    return OC_CUDA_SUCCESS;
}

static oc_result compute_dot(const oc_blas_call *call)
{
    return compute_dot_with(false, call);
}

static oc_result compute_dotc(const oc_blas_call *call)
{
    return compute_dot_with(true, call);
}

static oc_result compute_asum(const oc_blas_call *call)
{
    oc_element real = oc_precision_real(call->precision);
    size_t parts = oc_element_is_complex(call->precision) ? 2 : 1;
    double total = 0;
    for (size_t part = 0; call->n && part < parts; part++)
        total += (real == OC_R_32F ? ssum_magnitudes : dsum_magnitudes)(
            call->x + part * oc_element_bytes(real), call->incx * (int64_t)parts, call->n);
    oc_element_store(real, call->result, total);
    return OC_CUDA_SUCCESS;
}

/* A card passes over NaNs, and OpenBLAS does not always. `sign` is 1 for the greatest and -1 for the least.
 */
#define FIND(letter, type, absolute) \
    static int64_t letter##find(const oc_blas_call *call, type sign) \
    { \
        bool is_complex = oc_element_is_complex(call->precision); \
        const type *x = (const type *)call->x; \
        type best = -INFINITY; \
        int64_t found = call->n > 0; \
        for (int64_t i = 0, step = call->incx * (1 + is_complex); i < call->n; i++, x += step) { \
            type size = sign * (absolute(x[0]) + (is_complex ? absolute(x[1]) : 0)); \
            if (size > best) { \
                best = size; \
                found = i + 1; \
            } \
        } \
        return found; \
    }
FIND(s, float, fabsf)
FIND(d, double, fabs)

static oc_result compute_find(const oc_blas_call *call, float sign)
{
    *(int *)call->result =
        (int)(oc_precision_real(call->precision) == OC_R_32F ? sfind(call, sign) : dfind(call, sign));
    return OC_CUDA_SUCCESS;
}

static oc_result compute_amax(const oc_blas_call *call)
{
    return compute_find(call, 1);
}

static oc_result compute_amin(const oc_blas_call *call)
{
    return compute_find(call, -1);
}

enum { ONE_VECTOR = OC_LEVEL_1 | OC_FORWARD_ONLY };

OC_BLAS_ROUTINE(amax, REDUCE, .flags = ONE_VECTOR, describe_find, compute_amax);
OC_BLAS_ROUTINE(amin, REDUCE, .flags = ONE_VECTOR, describe_find, compute_amin);
OC_BLAS_ROUTINE(asum, REDUCE, .flags = ONE_VECTOR, describe_sum, compute_asum);
OC_BLAS_ROUTINE(nrm2, REDUCE, OC_OPENBLAS_nrm2, ONE_VECTOR, .describe = describe_sum);
OC_BLAS_ROUTINE(dot, DOT, OC_OPENBLAS_dot, OC_LEVEL_1, .describe = describe_dot, compute_dot);
OC_BLAS_ROUTINE(dotc, DOT, OC_OPENBLAS_dotc, OC_LEVEL_1, .describe = describe_dot, compute_dotc);

#define REDUCTIONS(name, s, d, c, z) \
    OC_BLAS_FUNCTION(s##name##_v2, REDUCE, name, OC_R_32F, NULL); \
    OC_BLAS_FUNCTION(d##name##_v2, REDUCE, name, OC_R_64F, NULL); \
    OC_BLAS_FUNCTION(c##name##_v2, REDUCE, name, OC_C_32F, NULL); \
    OC_BLAS_FUNCTION(z##name##_v2, REDUCE, name, OC_C_64F, NULL)

REDUCTIONS(amax, Is, Id, Ic, Iz);
REDUCTIONS(amin, Is, Id, Ic, Iz);
REDUCTIONS(asum, S, D, Sc, Dz);
REDUCTIONS(nrm2, S, D, Sc, Dz);
OC_BLAS_REAL(dot_v2, DOT, dot);
OC_BLAS_COMPLEX(dotu_v2, DOT, dot);
OC_BLAS_COMPLEX(dotc_v2, DOT, dotc);
EX(Iamax, FIND_EX, amax, resolve);
EX(Iamin, FIND_EX, amin, resolve);
EX(Asum, SUM_EX, asum, resolve_asum);
EX(Nrm2, SUM_EX, nrm2, resolve_nrm2);
EX(Dot, DOT_EX, dot, resolve_dot);
EX(Dotc, DOT_EX, dotc, resolve_dot);

/* Scaling and adding */

#define SCAL(I) I n, void *alpha, void *x, I incx
#define SCAL_EX(I) I n, void *alpha, int alphatype, void *x, int xtype, I incx, int compute
#define AXPY(I) SCAL(I), void *y, I incy
#define AXPY_EX(I) \
    I n, void *alpha, int alphatype, void *x, int xtype, I incx, void *y, int ytype, I incy, int compute

static void describe_scal(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_VECTOR(x, OC_IN_OUT, call->n);
}

/* Releases of OpenBLAS disagree on zero times a NaN. */
#define SCALE(letter, type) \
    static void letter##scale(const oc_blas_call *call, size_t count, size_t step, size_t parts) \
    { \
        type alpha = *(const type *)call->alpha, *x = (type *)call->x; \
        for (size_t part = 0; part < parts; part++) \
            for (size_t i = 0; i < count; i++) \
                x[i * step + part] *= alpha; \
    }
OC_EACH_PRECISION(SCALE)

static oc_result compute_scal(const oc_blas_call *call)
{
    size_t parts = oc_element_is_complex(call->precision) && !oc_element_is_complex(call->alphatype) ? 2 : 1;
    oc_element type = parts == 2 ? oc_precision_real(call->precision) : call->precision;
    OC_IN_PRECISION(type, scale)(call, (size_t)call->n, (size_t)call->incx * parts, parts);
    return OC_CUDA_SUCCESS;
}

static void describe_axpy(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_VECTOR(x, OC_BY_ALPHA, call->n);
    OC_VECTOR(y, OC_IN_OUT, call->n);
}

/* Without AVX, OpenBLAS's zaxpy is wrong for an increment of 0. */
static oc_result compute_axpy(const oc_blas_call *call)
{
    if (call->incx || call->precision != OC_C_64F || call->alpha_is_zero) {
        OC_OPENBLAS(axpy, call->precision, OC_INT(call->n), call->alpha, call->x, OC_INT(call->incx), call->y,
                    OC_INT(call->incy));
        return OC_CUDA_SUCCESS;
    }
    double complex term = *(const double complex *)call->alpha * *(const double complex *)call->x;
    for (int64_t i = 0; i < call->n; i++)
        *(double complex *)oc_blas_element(call, OC_SLOT_y, call->n, i) += term;
    return OC_CUDA_SUCCESS;
}

OC_BLAS_ROUTINE(scal, SCAL, .flags = ONE_VECTOR, describe_scal, compute_scal);
OC_BLAS_ROUTINE(real_scal, SCAL, .flags = ONE_VECTOR | OC_REAL_ALPHA, describe_scal, compute_scal);
OC_BLAS_ROUTINE(axpy, AXPY, OC_OPENBLAS_axpy, OC_LEVEL_1, describe_axpy, compute_axpy);

OC_BLAS_FOUR(scal_v2, SCAL, scal);
OC_BLAS_FUNCTION(Csscal_v2, SCAL, real_scal, OC_C_32F, NULL);
OC_BLAS_FUNCTION(Zdscal_v2, SCAL, real_scal, OC_C_64F, NULL);
OC_BLAS_FOUR(axpy_v2, AXPY, axpy);
EX(Scal, SCAL_EX, scal, resolve_scaling);
EX(Axpy, AXPY_EX, axpy, resolve_scaling);

/* Moving, which keeps every bit */

#define PAIR(I) I n, void *x, I incx, void *y, I incy
#define PAIR_EX(I) I n, void *x, int xtype, I incx, void *y, int ytype, I incy

static void describe_pair(const oc_blas_call *call, oc_blas_uses *uses, unsigned x_access, unsigned y_access)
{
    OC_VECTOR(x, x_access, call->n);
    OC_VECTOR(y, y_access, call->n);
    uses->items[0].view = uses->items[1].view = OC_AS_STORED;
}

static void describe_copy(const oc_blas_call *call, oc_blas_uses *uses)
{
    describe_pair(call, uses, OC_IN, OC_OUT);
}

static void describe_swap(const oc_blas_call *call, oc_blas_uses *uses)
{
    describe_pair(call, uses, OC_IN_OUT, OC_IN_OUT);
}

static oc_result compute_copy(const oc_blas_call *call)
{
    size_t size_bytes = oc_element_bytes(call->xtype);
    if (call->incx == 1 && call->incy == 1)
        memmove(call->y, call->x, (size_t)call->n * size_bytes);
    else
        for (int64_t i = 0; i < call->n; i++)
            memmove(oc_blas_element(call, OC_SLOT_y, call->n, i),
                    oc_blas_element(call, OC_SLOT_x, call->n, i), size_bytes);
    return OC_CUDA_SUCCESS;
}

static oc_result compute_swap(const oc_blas_call *call)
{
    size_t size_bytes = oc_element_bytes(call->xtype);
    for (int64_t i = 0; i < call->n; i++) {
        uint8_t *x = oc_blas_element(call, OC_SLOT_x, call->n, i),
                *y = oc_blas_element(call, OC_SLOT_y, call->n, i), kept[sizeof(double complex)];
        memcpy(kept, x, size_bytes);
        memmove(x, y, size_bytes);
        memcpy(y, kept, size_bytes);
    }
    return OC_CUDA_SUCCESS;
}

OC_BLAS_ROUTINE(copy, PAIR, .flags = OC_LEVEL_1, describe_copy, compute_copy);
OC_BLAS_ROUTINE(swap, PAIR, .flags = OC_LEVEL_1, describe_swap, compute_swap);

OC_BLAS_FOUR(copy_v2, PAIR, copy);
OC_BLAS_FOUR(swap_v2, PAIR, swap);
EX(Copy, PAIR_EX, copy, resolve);
EX(Swap, PAIR_EX, swap, resolve);

/* Rotations. The four scalars of rotmg, d1, d2, x1 and y1, are called a, b, c and s here. */

#define ROT(I) PAIR(I), void *c, void *s
#define ROT_EX(I) PAIR_EX(I), void *c, void *s, int ctype, int compute
#define ROTM(I) PAIR(I), void *param
#define ROTM_EX(I) PAIR_EX(I), void *param, int paramtype, int compute
#define ROTG(I) void *a, void *b, void *c, void *s
#define ROTG_EX(I) void *a, void *b, int atype, void *c, void *s, int ctype, int compute
#define ROTMG(I) ROTG(I), void *param
#define ROTMG_EX(I) \
    void *a, int atype, void *b, int btype, void *c, int ctype, void *s, int stype, void *param, \
        int paramtype, int compute

enum { ROTM_PARAMETERS = 5 };

static void describe_rot(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_VECTOR(x, OC_IN_OUT, call->n);
    OC_VECTOR(y, OC_IN_OUT, call->n);
    OC_SCALARS(c, OC_IN, 1, REAL);
    OC_SCALARS(s, OC_IN, 1, PRECISION);
}

static int resolve_real_sine(oc_blas_call *call)
{
    call->stype = oc_precision_real(call->precision);
    return OC_BLAS_SUCCESS;
}

static void describe_rotm(const oc_blas_call *call, oc_blas_uses *uses)
{
    OC_VECTOR(x, OC_IN_OUT, call->n);
    OC_VECTOR(y, OC_IN_OUT, call->n);
    OC_SCALARS(param, OC_IN, ROTM_PARAMETERS, PRECISION);
}

/* A card takes any other flag for the identity's, and OpenBLAS goes by its sign. */
static oc_result compute_rotm(const oc_blas_call *call)
{
    double flag = creal(oc_element_load(call->precision, call->param));
    if (flag == -1 || flag == 0 || flag == 1)
        OC_OPENBLAS(rotm, call->precision, OC_INT(call->n), call->x, OC_INT(call->incx), call->y,
                    OC_INT(call->incy), call->param);
    return OC_CUDA_SUCCESS;
}

static void describe_rotg(const oc_blas_call *call, oc_blas_uses *uses)
{
    (void)call;
    OC_SCALARS(a, OC_IN_OUT, 1, PRECISION);
    OC_SCALARS(b, OC_IN_OUT, 1, PRECISION);
    OC_SCALARS(c, OC_OUT, 1, REAL);
    OC_SCALARS(s, OC_OUT, 1, PRECISION);
}

static void describe_rotmg(const oc_blas_call *call, oc_blas_uses *uses)
{
    (void)call;
    OC_SCALARS(a, OC_IN_OUT, 1, PRECISION);
    OC_SCALARS(b, OC_IN_OUT, 1, PRECISION);
    OC_SCALARS(c, OC_IN_OUT, 1, PRECISION);
    OC_SCALARS(s, OC_IN, 1, PRECISION);
    OC_SCALARS(param, OC_OUT, ROTM_PARAMETERS, PRECISION);
}

OC_BLAS_ROUTINE(rot, ROT, OC_OPENBLAS_rot, OC_LEVEL_1, .describe = describe_rot);
OC_BLAS_ROUTINE(rotm, ROTM, OC_OPENBLAS_rotm, OC_LEVEL_1, describe_rotm, compute_rotm);
OC_BLAS_ROUTINE(rotg, ROTG, OC_OPENBLAS_rotg, .describe = describe_rotg);
OC_BLAS_ROUTINE(rotmg, ROTMG, OC_OPENBLAS_rotmg, .describe = describe_rotmg);

OC_BLAS_FOUR(rot_v2, ROT, rot);
OC_BLAS_FUNCTION(Csrot_v2, ROT, rot, OC_C_32F, resolve_real_sine);
OC_BLAS_FUNCTION(Zdrot_v2, ROT, rot, OC_C_64F, resolve_real_sine);
OC_BLAS_REAL(rotm_v2, ROTM, rotm);
OC_BLAS_FOUR_NARROW(rotg_v2, ROTG, rotg);
OC_BLAS_BIND(Srotmg_v2, rotmg, OC_R_32F, NULL, ROTMG(int));
OC_BLAS_BIND(Drotmg_v2, rotmg, OC_R_64F, NULL, ROTMG(int));
EX(Rot, ROT_EX, rot, resolve_rotation);
EX(Rotm, ROTM_EX, rotm, resolve_rotm);
OC_BLAS_BIND(RotgEx, rotg, OC_R_32F, resolve_rotation, ROTG_EX(int));
OC_BLAS_BIND(RotmgEx, rotmg, OC_R_32F, resolve_rotmg, ROTMG_EX(int));
