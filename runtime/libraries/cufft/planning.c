/* cuFFT's many ways of describing a transform. Each comes as Plan, MakePlan, GetSize and Estimate. */
#include "runtime/libraries/cufft/plan.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { R2C = 0x2a, C2R = 0x2c, C2C = 0x29, D2Z = 0x6a, Z2D = 0x6c, Z2Z = 0x69, DOUBLE_BIT = 0x40 };
enum { R_32F = 0, R_64F = 1, R_16F = 2, C_32F = 4, C_64F = 5, C_16F = 6, R_16BF = 14, C_16BF = 15 };

/* No address space holds more elements, and sums of such offsets in bytes cannot overflow. */
static const long long most_elements = 1LL << 47;

typedef struct {
    long long embed[OC_FFT_MAX_RANK], stride, distance;
} layout;

/* What the program asked for, unchecked. */
typedef struct {
    int refusal; /* a status, if reading the arguments has failed already */
    int rank, type;
    long long lengths[OC_FFT_MAX_RANK], batch;
    bool is_strided;
    layout input, output;
} request;

static request packed(int rank, int x, int y, int z, int type, int batch)
{
    return (request){.rank = rank, .type = type, .lengths = {x, y, z}, .batch = batch};
}

static void read_list(long long *to, const void *from, int count, bool is_wide)
{
    for (int i = 0; i < count; i++)
        to[i] = is_wide ? ((const long long *)from)[i] : ((const int *)from)[i];
}

/* Without embeddings, the strides and distances mean nothing. */
static request many(bool is_wide, int rank, const void *n, const void *inembed, long long istride,
                    long long idist, const void *onembed, long long ostride, long long odist, int type,
                    long long batch)
{
    if (rank < 1 || rank > OC_FFT_MAX_RANK || !n)
        return (request){.refusal = OC_CUFFT_INVALID_VALUE};
    if ((!inembed != !onembed || (inembed && (idist < 1 || odist < 1))) && oc_cufft_is_strict())
        return (request){.refusal = OC_CUFFT_INVALID_VALUE};
    request r = {.rank = rank,
                 .type = type,
                 .batch = batch,
                 .is_strided = inembed && onembed,
                 .input = {.stride = istride, .distance = idist},
                 .output = {.stride = ostride, .distance = odist}};
    read_list(r.lengths, n, rank, is_wide);
    read_list(r.input.embed, inembed, r.is_strided ? rank : 0, is_wide);
    read_list(r.output.embed, onembed, r.is_strided ? rank : 0, is_wide);
    return r;
}

static request with_data_types(request r, int input, int output, int execution)
{
    static const int types[][4] = {{C_32F, C_32F, C_32F, C2C}, {R_32F, C_32F, C_32F, R2C},
                                   {C_32F, R_32F, C_32F, C2R}, {C_64F, C_64F, C_64F, Z2Z},
                                   {R_64F, C_64F, C_64F, D2Z}, {C_64F, R_64F, C_64F, Z2D}};
    for (size_t i = 0; i < OC_COUNT(types); i++)
        if (input == types[i][0] && output == types[i][1] && execution == types[i][2])
            r.type = types[i][3];
    if (execution == C_16F || execution == C_16BF || execution == R_16F || execution == R_16BF)
        r.refusal = oc_lib_unsupported("in half precision or bfloat16");
    return r;
}

static bool multiply(long long *product, long long factor)
{
    return !__builtin_mul_overflow(*product, factor, product) && *product <= most_elements;
}

/* The outermost embedding is never needed. */
static int read_strides(const request *r, const layout *side, size_t strides[OC_FFT_AXES])
{
    long long stride = side->stride, reach = r->batch > 1 ? side->distance : 0;
    OC_CUFFT_REQUIRE(stride >= 1 && reach >= 0, INVALID_VALUE);
    strides[0] = (size_t)reach;
    OC_CUFFT_REQUIRE(multiply(&reach, r->batch), INVALID_SIZE);
    for (int i = r->rank; i-- > 0;) {
        strides[OC_FFT_AXES - r->rank + i] = (size_t)(reach = stride);
        OC_CUFFT_REQUIRE(multiply(&reach, r->lengths[i]), INVALID_SIZE);
        OC_CUFFT_REQUIRE(i == 0 || (side->embed[i] >= 0 && multiply(&stride, side->embed[i])), INVALID_SIZE);
    }
    return OC_CUFFT_SUCCESS;
}

static int read_shape(const request *r, oc_fft_shape *shape)
{
    OC_LIB_CHECK(r->refusal);
    int single = r->type & ~DOUBLE_BIT;
    OC_CUFFT_REQUIRE(single == C2C || single == R2C || single == C2R, INVALID_TYPE);
    *shape = (oc_fft_shape){.kind = single == C2C   ? OC_FFT_COMPLEX
                                    : single == R2C ? OC_FFT_FROM_REAL
                                                    : OC_FFT_TO_REAL,
                            .is_double = r->type & DOUBLE_BIT,
                            .lengths = {(size_t)r->batch, 1, 1, 1},
                            .is_strided = r->is_strided};
    long long elements = r->batch;
    for (int i = 0; i < r->rank; i++) {
        OC_CUFFT_REQUIRE(elements >= 1 && r->lengths[i] >= 1 && multiply(&elements, r->lengths[i]),
                         INVALID_SIZE);
        shape->lengths[OC_FFT_AXES - r->rank + i] = (size_t)r->lengths[i];
    }
    if (r->is_strided) {
        OC_LIB_CHECK(read_strides(r, &r->input, shape->input_strides));
        OC_LIB_CHECK(read_strides(r, &r->output, shape->output_strides));
    }
    return OC_CUFFT_SUCCESS;
}

static const oc_kiss *load_kiss(void)
{
    static _Atomic(const oc_kiss *) kiss;
    Dl_info self;
    char *own = !kiss && dladdr(&most_elements, &self) ? realpath(self.dli_fname, NULL) : NULL, *path;
    if (own && asprintf(&path, "%.*s/libocelot-fft.so", (int)(strrchr(own, '/') - own), own) >= 0) {
        void *library = oc_lib_load((const char *[]){path, NULL}, "libstdc++6");
        kiss = library ? dlsym(library, "ocelot_kiss") : NULL;
        free(path);
    }
    free(own);
    return kiss;
}

static int estimate(request r, size_t *work_bytes)
{
    oc_fft_shape shape;
    OC_LIB_CHECK(read_shape(&r, &shape));
    OC_CUFFT_REQUIRE(work_bytes, INVALID_VALUE);
    *work_bytes = 0;
    return OC_CUFFT_SUCCESS;
}

static int measure(int plan, request r, size_t *work_bytes)
{
    return oc_cufft_find(plan) ? estimate(r, work_bytes) : OC_CUFFT_INVALID_PLAN;
}

static int make(int plan, request r, size_t *work_bytes)
{
    oc_cufft_plan *found = oc_cufft_find(plan);
    oc_fft_shape shape;
    OC_CUFFT_REQUIRE(found && !found->fft, INVALID_PLAN);
    OC_LIB_CHECK(read_shape(&r, &shape));
    /* A line's tables take the host's memory as they are filled, so a length that cannot fit stops here. */
    for (size_t axis = 1; axis < OC_FFT_AXES; axis++)
        OC_CUFFT_REQUIRE(shape.lengths[axis] <= oc_platform.memory_bytes / (4 * sizeof(double complex)),
                         ALLOC_FAILED);
    const oc_kiss *kiss = load_kiss();
    OC_CUFFT_REQUIRE(kiss, SETUP_FAILED);
    oc_fft *fft = oc_fft_create(kiss, &shape);
    OC_CUFFT_REQUIRE(fft, ALLOC_FAILED);
    found->fft = fft;
    if (work_bytes)
        *work_bytes = 0;
    return OC_CUFFT_SUCCESS;
}

static int create(int *plan, request r)
{
    OC_LIB_CHECK(oc_lib_api_cufftCreate(plan));
    int status = make(*plan, r, NULL);
    if (status != OC_CUFFT_SUCCESS)
        (void)oc_lib_api_cufftDestroy(*plan);
    return status;
}

/* The two steps let a list of parameters be a macro, and still reach tools as text. */
#define DEFINE(name, ...) OC_LIB_API(name, CONTEXT, __VA_ARGS__)

#define DEFINE_FOR_HANDLE(prefix, suffix, description, ...) \
    DEFINE(prefix##MakePlan##suffix, int plan, __VA_ARGS__, size_t *work_bytes) \
    { \
        return make(plan, description, work_bytes); \
    } \
    DEFINE(prefix##GetSize##suffix, int plan, __VA_ARGS__, size_t *work_bytes) \
    { \
        return measure(plan, description, work_bytes); \
    }

#define DEFINE_ALL(suffix, description, ...) \
    DEFINE_FOR_HANDLE(cufft, suffix, description, __VA_ARGS__) \
    DEFINE(cufftPlan##suffix, int *plan, __VA_ARGS__) \
    { \
        return create(plan, description); \
    } \
    DEFINE(cufftEstimate##suffix, __VA_ARGS__, size_t *work_bytes) \
    { \
        return estimate(description, work_bytes); \
    }

#define INPUT(integer) int rank, const integer *n, const integer *inembed, integer istride, integer idist
#define OUTPUT(integer) const integer *onembed, integer ostride, integer odist
#define MANY(type) \
    many(sizeof *n > sizeof(int), rank, n, inembed, istride, idist, onembed, ostride, odist, type, batch)

DEFINE_ALL(1d, packed(1, nx, 1, 1, type, batch), int nx, int type, int batch)
DEFINE_ALL(2d, packed(2, nx, ny, 1, type, 1), int nx, int ny, int type)
DEFINE_ALL(3d, packed(3, nx, ny, nz, type, 1), int nx, int ny, int nz, int type)
DEFINE_ALL(Many, MANY(type), INPUT(int), OUTPUT(int), int type, int batch)
DEFINE_FOR_HANDLE(cufft, Many64, MANY(type), INPUT(int64_t), OUTPUT(int64_t), int type, int64_t batch)

DEFINE(cufftXtMakePlanMany, int plan, INPUT(int64_t), int input_type, OUTPUT(int64_t), int output_type,
       int64_t batch, size_t *work_bytes, int execution_type)
{
    return make(plan, with_data_types(MANY(0), input_type, output_type, execution_type), work_bytes);
}

DEFINE(cufftXtGetSizeMany, int plan, INPUT(int64_t), int input_type, OUTPUT(int64_t), int output_type,
       int64_t batch, size_t *work_bytes, int execution_type)
{
    return measure(plan, with_data_types(MANY(0), input_type, output_type, execution_type), work_bytes);
}
