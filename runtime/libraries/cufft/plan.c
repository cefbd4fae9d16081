/* cuFFT: the library's identity, the life of plans, their settings, and running them. */
#include "runtime/libraries/cufft/plan.h"

#include "runtime/device/host.h"
#include "runtime/device/map.h"

#include <stdlib.h>

enum { FORWARD = -1, INVERSE = 1 };

static const char *status_name(int status)
{
#define NAME(id, number) \
    case number: return "CUFFT_" #id;
    switch (status) {
        OC_CUFFT_STATUSES(NAME)
    default: return NULL;
    }
}

const oc_lib oc_lib_cufft = {.title = "cuFFT",
                             .unsupported = OC_CUFFT_NOT_SUPPORTED,
                             .no_device = OC_CUFFT_INTERNAL_ERROR,
                             .out_of_memory = OC_CUFFT_ALLOC_FAILED,
                             .failed = OC_CUFFT_EXEC_FAILED,
                             .status_name = status_name};

static int major_version(void)
{
    unsigned loaded = oc_lib_loaded_major("libcufft");
    return loaded ? (int)loaded : 12;
}

bool oc_cufft_is_strict(void)
{
    return oc_lib_loaded_major("libcufft") >= 12;
}

OC_LIB_API(cufftGetVersion, NOTHING, int *version)
{
    OC_CUFFT_REQUIRE(version, INVALID_VALUE);
    *version = 1000 * major_version();
    return OC_CUFFT_SUCCESS;
}

OC_LIB_API(cufftGetProperty, NOTHING, int type, int *value)
{
    OC_CUFFT_REQUIRE(value, INVALID_VALUE);
    OC_CUFFT_REQUIRE(type >= 0 && type <= 2, INVALID_TYPE);
    *value = type == 0 ? major_version() : 0;
    return OC_CUFFT_SUCCESS;
}

/* Handles */

/* Under OC_LOCK_OBJECTS. A number comes round again only after two thousand million others. */
static oc_map plans;
static int last_handle;

static const void *key_of(int handle)
{
    return (const void *)(uintptr_t)(unsigned)handle;
}

oc_cufft_plan *oc_cufft_find(int handle)
{
    OC_HOLD(OC_LOCK_OBJECTS);
    return handle > 0 ? oc_map_get(&plans, key_of(handle)) : NULL;
}

OC_LIB_API(cufftCreate, CONTEXT, int *plan)
{
    OC_CUFFT_REQUIRE(plan, INVALID_VALUE);
    oc_cufft_plan *made = calloc(1, sizeof *made);
    OC_HOLD(OC_LOCK_OBJECTS);
    do
        last_handle = last_handle % INT32_MAX + 1;
    while (oc_map_get(&plans, key_of(last_handle)));
    if (!made || !oc_map_add(&plans, key_of(last_handle), made)) {
        free(made);
        return OC_CUFFT_ALLOC_FAILED;
    }
    *plan = last_handle;
    return OC_CUFFT_SUCCESS;
}

static bool forget(int handle)
{
    OC_HOLD(OC_LOCK_OBJECTS);
    return oc_map_remove(&plans, key_of(handle));
}

OC_LIB_API(cufftDestroy, NOTHING, int plan)
{
    oc_cufft_plan *found = oc_cufft_find(plan);
    OC_CUFFT_REQUIRE(found && forget(plan), INVALID_PLAN);
    oc_cufft_clear_callbacks(found);
    oc_fft_release(found->fft);
    free(found);
    return OC_CUFFT_SUCCESS;
}

/* Settings. A transform takes its working memory from the host, so a plan's work area is empty. */

static int check(int plan)
{
    return oc_cufft_find(plan) ? OC_CUFFT_SUCCESS : OC_CUFFT_INVALID_PLAN;
}

OC_LIB_API(cufftSetStream, NOTHING, int plan, void *stream)
{
    OC_LIB_CHECK(check(plan));
    oc_cufft_find(plan)->stream = stream;
    return OC_CUFFT_SUCCESS;
}

OC_LIB_API(cufftSetAutoAllocation, NOTHING, int plan, int allocates)
{
    (void)allocates;
    return check(plan);
}

OC_LIB_API(cufftSetWorkArea, NOTHING, int plan, void *area)
{
    (void)area;
    return check(plan);
}

OC_LIB_API(cufftGetSize, NOTHING, int plan, size_t *work_bytes)
{
    OC_LIB_CHECK(check(plan));
    OC_CUFFT_REQUIRE(oc_cufft_find(plan)->fft, INVALID_PLAN);
    OC_CUFFT_REQUIRE(work_bytes, INVALID_VALUE);
    *work_bytes = 0;
    return OC_CUFFT_SUCCESS;
}

OC_LIB_API(cufftXtSetWorkAreaPolicy, NOTHING, int plan, int policy, size_t *work_bytes)
{
    (void)policy;
    (void)work_bytes;
    return check(plan);
}

static int find_property(int plan, int property, long long **value)
{
    OC_LIB_CHECK(check(plan));
    OC_CUFFT_REQUIRE(property >= 1 && property <= OC_CUFFT_PROPERTY_COUNT, INVALID_VALUE);
    *value = &oc_cufft_find(plan)->properties[property - 1];
    return OC_CUFFT_SUCCESS;
}

OC_LIB_API(cufftSetPlanPropertyInt64, NOTHING, int plan, int property, long long value)
{
    long long *kept;
    OC_LIB_CHECK(find_property(plan, property, &kept));
    *kept = value;
    return OC_CUFFT_SUCCESS;
}

OC_LIB_API(cufftGetPlanPropertyInt64, NOTHING, int plan, int property, long long *value)
{
    long long *kept;
    OC_LIB_CHECK(find_property(plan, property, &kept));
    OC_CUFFT_REQUIRE(value, INVALID_VALUE);
    *value = *kept;
    return OC_CUFFT_SUCCESS;
}

OC_LIB_API(cufftResetPlanProperty, NOTHING, int plan, int property)
{
    return oc_lib_api_cufftSetPlanPropertyInt64(plan, property, 0);
}

/* Running */

OC_LIB_API(cufftXtExec, CONTEXT, int plan, void *idata, void *odata, int direction)
{
    const oc_cufft_plan *found = oc_cufft_find(plan);
    OC_CUFFT_REQUIRE(found && found->fft, INVALID_PLAN);
    const oc_fft_shape *shape = &found->fft->shape;
    /* Real data too must be aligned as complex numbers are. */
    size_t alignment = shape->is_double ? sizeof(double complex) : sizeof(float complex);
    OC_CUFFT_REQUIRE(idata && odata && ((uintptr_t)idata | (uintptr_t)odata) % alignment == 0, INVALID_VALUE);
    bool is_inverse = shape->kind == OC_FFT_COMPLEX ? direction == INVERSE : shape->kind == OC_FFT_TO_REAL;
    /* The manual says that real transforms ignore the direction, but release 12 does not. */
    OC_CUFFT_REQUIRE(direction == (is_inverse ? INVERSE : FORWARD) ||
                         (shape->kind != OC_FFT_COMPLEX && !oc_cufft_is_strict()),
                     INVALID_VALUE);
    return oc_lib_status(oc_cufft_submit(found, idata, odata, is_inverse));
}

/* It is the plan that decides the transform, as on a card. */
static int run_as(oc_fft_kind kind, bool is_double, int plan, void *idata, void *odata, int direction)
{
    const oc_cufft_plan *found = oc_cufft_find(plan);
    OC_CUFFT_REQUIRE(found && found->fft, INVALID_PLAN);
    if (found->fft->shape.kind != kind || found->fft->shape.is_double != is_double)
        oc_result_explain("warning: %s was given a plan for another type of transform", oc_lib_name());
    return oc_lib_api_cufftXtExec(plan, idata, odata, direction);
}

OC_LIB_API(cufftExecC2C, CONTEXT, int plan, void *idata, void *odata, int direction)
{
    return run_as(OC_FFT_COMPLEX, false, plan, idata, odata, direction);
}

OC_LIB_API(cufftExecZ2Z, CONTEXT, int plan, void *idata, void *odata, int direction)
{
    return run_as(OC_FFT_COMPLEX, true, plan, idata, odata, direction);
}

OC_LIB_API(cufftExecR2C, CONTEXT, int plan, void *idata, void *odata)
{
    return run_as(OC_FFT_FROM_REAL, false, plan, idata, odata, FORWARD);
}

OC_LIB_API(cufftExecD2Z, CONTEXT, int plan, void *idata, void *odata)
{
    return run_as(OC_FFT_FROM_REAL, true, plan, idata, odata, FORWARD);
}

OC_LIB_API(cufftExecC2R, CONTEXT, int plan, void *idata, void *odata)
{
    return run_as(OC_FFT_TO_REAL, false, plan, idata, odata, INVERSE);
}

OC_LIB_API(cufftExecZ2D, CONTEXT, int plan, void *idata, void *odata)
{
    return run_as(OC_FFT_TO_REAL, true, plan, idata, odata, INVERSE);
}
