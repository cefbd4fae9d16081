/* Copies of vectors and matrices between the host and the device. They are the runtime's own. */
#include "runtime/libraries/cublas/cublas.h"

#include "runtime/device/transfer.h"

typedef struct {
    int64_t rows, columns, element_bytes;
    const void *from;
    int64_t from_ld;
    void *to;
    int64_t to_ld;
    bool is_vector;
} transfer;

static int submit(transfer box, bool to_device, const void *handle, oc_synchrony synchrony)
{
    OC_BLAS_REQUIRE(box.is_vector || (box.rows >= 0 && box.columns >= 0), INVALID_VALUE);
    OC_BLAS_REQUIRE(box.element_bytes > 0 && box.from_ld > 0 && box.to_ld > 0, INVALID_VALUE);
    size_t width_bytes, from_pitch, to_pitch;
    OC_BLAS_REQUIRE(!__builtin_mul_overflow(box.rows, box.element_bytes, &width_bytes) &&
                        !__builtin_mul_overflow(box.from_ld, box.element_bytes, &from_pitch) &&
                        !__builtin_mul_overflow(box.to_ld, box.element_bytes, &to_pitch),
                    MAPPING_ERROR);
    oc_copy copy = {{box.to, to_pitch, 0, to_device},
                    {(uint8_t *)box.from, from_pitch, 0, !to_device},
                    {width_bytes, (size_t)box.columns, 1}};
    OC_BLAS_REQUIRE(box.columns >= 0 && OC_MIN(from_pitch, to_pitch) >= width_bytes, MAPPING_ERROR);
    if (from_pitch == width_bytes && to_pitch == width_bytes && box.columns)
        copy.extent = (oc_extent){oc_region_span(&copy.to, copy.extent), 1, 1};
    oc_stream *stream;
    OC_BLAS_REQUIRE(oc_api_stream(handle, &stream) == OC_CUDA_SUCCESS &&
                        oc_copy_submit(stream, &copy, synchrony) == OC_CUDA_SUCCESS,
                    MAPPING_ERROR);
    return OC_BLAS_SUCCESS;
}

#define VECTOR(I) I n, I size, const void *from, I from_increment, void *to, I to_increment
#define MATRIX(I) I rows, I columns, I size, const void *from, I from_ld, void *to, I to_ld
#define VECTOR_BOX ((transfer){1, n, size, from, from_increment, to, to_increment, true})
#define MATRIX_BOX ((transfer){rows, columns, size, from, from_ld, to, to_ld, false})

#define TRANSFERS(name, suffix, to_device, box, ...) \
    OC_LIB_API(name##suffix, CONTEXT, __VA_ARGS__) \
    { \
        return submit(box, to_device, NULL, OC_SYNC); \
    } \
    OC_LIB_API(name##Async##suffix, CONTEXT, __VA_ARGS__, void *stream) \
    { \
        return submit(box, to_device, stream, OC_ASYNC); \
    }

#define BOTH_WIDTHS(name, to_device, list) \
    TRANSFERS(name, , to_device, list##_BOX, list(int)) \
    TRANSFERS(name, _64, to_device, list##_BOX, list(int64_t))

BOTH_WIDTHS(cublasSetVector, true, VECTOR)
BOTH_WIDTHS(cublasGetVector, false, VECTOR)
BOTH_WIDTHS(cublasSetMatrix, true, MATRIX)
BOTH_WIDTHS(cublasGetMatrix, false, MATRIX)
