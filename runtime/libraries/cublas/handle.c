/* Handles, their settings, and what the two libraries say of themselves. */
#include "runtime/libraries/cublas/cublas.h"

typedef struct {
    const char *name, *text;
} status_info;

/* Programs print these texts, so they are the ones that a card gives. */
static const status_info statuses[] = {
#define STATUS(id, text) [OC_BLAS_##id] = {"CUBLAS_STATUS_" #id, text}
    STATUS(SUCCESS, "success"),
    STATUS(NOT_INITIALIZED, "the library was not initialized"),
    STATUS(ALLOC_FAILED, "the resource allocation failed"),
    STATUS(INVALID_VALUE, "an unsupported value or parameter was passed to the function"),
    STATUS(ARCH_MISMATCH, "the function requires an architectural feature absent from the device"),
    STATUS(MAPPING_ERROR, "an access to GPU memory space failed"),
    STATUS(EXECUTION_FAILED, "the function failed to launch on the GPU"),
    STATUS(INTERNAL_ERROR, "an internal operation failed"),
    STATUS(NOT_SUPPORTED, "the requested functionality is not supported"),
    STATUS(LICENSE_ERROR, "the license check failed"),
};

static const char *status_name(int status)
{
    return (size_t)status < OC_COUNT(statuses) ? statuses[status].name : NULL;
}

#define STATUSES \
    .unsupported = OC_BLAS_NOT_SUPPORTED, .no_device = OC_BLAS_NOT_INITIALIZED, \
    .out_of_memory = OC_BLAS_ALLOC_FAILED, .failed = OC_BLAS_EXECUTION_FAILED, .status_name = status_name

const oc_lib oc_lib_cublas = {"cuBLAS", STATUSES}, oc_lib_cublaslt = {"cuBLASLt", STATUSES};

OC_LIB_API_RETURNING(const char *, cublasGetStatusName, NOTHING, int status)
{
    return status_name(status) ? status_name(status) : "unrecognized status";
}
OC_LIB_ALIAS(cublasLtGetStatusName, cublasGetStatusName);

OC_LIB_API_RETURNING(const char *, cublasGetStatusString, NOTHING, int status)
{
    return status_name(status) ? statuses[status].text : "unrecognized status";
}
OC_LIB_ALIAS(cublasLtGetStatusString, cublasGetStatusString);

/* Versions */

typedef struct {
    int major, minor, patch;
    size_t runtime;
} release;

/* One that has the soname which the program asked for. */
static release loaded_release(void)
{
    unsigned major = oc_lib_loaded_major("libcublas");
    switch (major ? major : oc_lib_loaded_major("libcublasLt")) {
    case 11: return (release){11, 11, 3, 11080};
    case 12: return (release){12, 9, 1, 12090};
    default: return (release){13, 1, 0, OC_DRIVER_VERSION};
    }
}

OC_LIB_API_RETURNING(size_t, cublasLtGetVersion, NOTHING, void)
{
    release own = loaded_release();
    return 10000 * (size_t)own.major + 100 * (size_t)own.minor + (size_t)own.patch;
}

OC_LIB_API(cublasGetVersion, NOTHING, int *version)
{
    OC_BLAS_REQUIRE(version, INVALID_VALUE);
    *version = (int)oc_lib_api_cublasLtGetVersion();
    return OC_BLAS_SUCCESS;
}

OC_LIB_API(cublasGetVersion_v2, NOTHING, const void *handle, int *version)
{
    (void)handle;
    return oc_lib_api_cublasGetVersion(version);
}

OC_LIB_API(cublasGetProperty, NOTHING, unsigned type, int *value)
{
    release own = loaded_release();
    const int parts[] = {own.major, own.minor, own.patch};
    OC_BLAS_REQUIRE(value && type < OC_COUNT(parts), INVALID_VALUE);
    *value = parts[type];
    return OC_BLAS_SUCCESS;
}
OC_LIB_ALIAS(cublasLtGetProperty, cublasGetProperty);

OC_LIB_API_RETURNING(size_t, cublasGetCudartVersion, NOTHING, void)
{
    return loaded_release().runtime;
}
OC_LIB_ALIAS(cublasLtGetCudartVersion, cublasGetCudartVersion);

/* Handles. One serves cuBLAS, cuBLASLt and cuBLASXt, as programs expect, and outlives a reset of its device.
 */

static const oc_object_type handle_type = {sizeof(oc_blas_handle), NULL};

oc_blas_handle *oc_blas_create_handle(void)
{
    oc_blas_handle *created = oc_object_create(&handle_type, NULL);
    if (created)
        created->block_size = 1024; /* cuBLASXt's default */
    return created;
}

oc_blas_handle *oc_blas_find_handle(const void *handle)
{
    return oc_object_find(handle, &handle_type);
}

OC_LIB_API(cublasCreate_v2, CONTEXT, void **handle)
{
    OC_BLAS_REQUIRE(handle, INVALID_VALUE);
    OC_BLAS_REQUIRE((*handle = oc_blas_create_handle()), ALLOC_FAILED);
    return OC_BLAS_SUCCESS;
}
OC_LIB_ALIAS(cublasLtCreate, cublasCreate_v2);
OC_LIB_ALIAS(cublasXtCreate, cublasCreate_v2);

OC_LIB_API(cublasDestroy_v2, NOTHING, void *handle)
{
    OC_BLAS_REQUIRE(oc_blas_find_handle(handle), NOT_INITIALIZED);
    oc_object_close(handle);
    return OC_BLAS_SUCCESS;
}
OC_LIB_ALIAS(cublasLtDestroy, cublasDestroy_v2);
OC_LIB_ALIAS(cublasXtDestroy, cublasDestroy_v2);

OC_LIB_API(cublasSetWorkspace_v2, NOTHING, const void *handle, const void *workspace, size_t size_bytes)
{
    (void)workspace, (void)size_bytes;
    return oc_blas_find_handle(handle) ? OC_BLAS_SUCCESS : OC_BLAS_NOT_INITIALIZED;
}

#define SETTING(prefix, name, type, field, is_valid) \
    OC_LIB_API(prefix##Set##name, NOTHING, const void *handle, type value) \
    { \
        oc_blas_handle *found = oc_blas_find_handle(handle); \
        OC_BLAS_REQUIRE(found, NOT_INITIALIZED); \
        OC_BLAS_REQUIRE(is_valid, INVALID_VALUE); \
        found->field = value; \
        return OC_BLAS_SUCCESS; \
    } \
    OC_LIB_API(prefix##Get##name, NOTHING, const void *handle, type *value) \
    { \
        const oc_blas_handle *found = oc_blas_find_handle(handle); \
        OC_BLAS_REQUIRE(found, NOT_INITIALIZED); \
        OC_BLAS_REQUIRE(value, INVALID_VALUE); \
        *value = found->field; \
        return OC_BLAS_SUCCESS; \
    }

SETTING(cublas, Stream_v2, void *, stream, true)
SETTING(cublas, PointerMode_v2, int, pointer_mode,
        value == OC_BLAS_POINTERS_HOST || value == OC_BLAS_POINTERS_DEVICE)
SETTING(cublas, AtomicsMode, int, atomics_mode, value == 0 || value == 1)
SETTING(cublas, MathMode, int, math_mode, value >= 0 && value < 32)
SETTING(cublas, SmCountTarget, int, sm_count_target, value >= 0)
SETTING(cublas, EmulationStrategy, int, emulation_strategy, value >= 0 && value <= 2)
SETTING(cublasXt, BlockDim, int, block_size, value > 0)
SETTING(cublasXt, PinningMemMode, int, pinning_mode, value == 0 || value == 1)

/* cuBLASXt shares its work between devices and the host, which are all the same processors here. */

OC_LIB_API(cublasXtDeviceSelect, CONTEXT, const void *handle, int count, const int *devices)
{
    OC_BLAS_REQUIRE(oc_blas_find_handle(handle), NOT_INITIALIZED);
    OC_BLAS_REQUIRE(count > 0 && devices, INVALID_VALUE);
    for (int i = 0; i < count; i++)
        OC_BLAS_REQUIRE(oc_device_exists(devices[i]), INVALID_VALUE);
    return OC_BLAS_SUCCESS;
}

OC_LIB_API(cublasXtSetCpuRatio, NOTHING, const void *handle, int routine, int type, float ratio)
{
    (void)routine, (void)type;
    OC_BLAS_REQUIRE(oc_blas_find_handle(handle), NOT_INITIALIZED);
    return ratio >= 0 && ratio <= 1 ? OC_BLAS_SUCCESS : OC_BLAS_INVALID_VALUE;
}

OC_LIB_API(cublasXtSetCpuRoutine, NOTHING, const void *handle, int routine, int type, const void *function)
{
    (void)routine, (void)type, (void)function;
    return oc_blas_find_handle(handle) ? OC_BLAS_SUCCESS : OC_BLAS_NOT_INITIALIZED;
}
