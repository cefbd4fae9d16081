/* cuFFT's plans, which programs know by small numbers. */
#ifndef OC_RUNTIME_LIBRARIES_CUFFT_PLAN_H
#define OC_RUNTIME_LIBRARIES_CUFFT_PLAN_H

#include "runtime/libraries/api.h"
#include "runtime/libraries/cufft/transform.h"

#define OC_CUFFT_STATUSES(X) \
    X(SUCCESS, 0) \
    X(INVALID_PLAN, 1) \
    X(ALLOC_FAILED, 2) \
    X(INVALID_TYPE, 3) \
    X(INVALID_VALUE, 4) \
    X(INTERNAL_ERROR, 5) \
    X(EXEC_FAILED, 6) \
    X(SETUP_FAILED, 7) \
    X(INVALID_SIZE, 8) \
    X(NOT_SUPPORTED, 16)

#define OC_CUFFT_STATUS_ID(id, number) OC_CUFFT_##id = (number),
enum { OC_CUFFT_STATUSES(OC_CUFFT_STATUS_ID) };

/* Returns OC_CUFFT_`id` from the calling function unless `condition` holds. */
#define OC_CUFFT_REQUIRE(condition, id) \
    do { \
        if (!(condition)) \
            return OC_CUFFT_##id; \
    } while (0)

enum { OC_CUFFT_PROPERTY_COUNT = 2 };

typedef enum { OC_CUFFT_LOAD, OC_CUFFT_STORE, OC_CUFFT_SIDES } oc_cufft_side;

/* A device function of the program's, which gives each element of the input or takes each of the output. */
typedef struct {
    oc_function *kernel; /* which calls it; null if there is none. Its instance is retained */
    uint64_t address;
    void *caller_info;
    size_t shared_bytes;
    void *elements; /* packed, in device memory */
} oc_cufft_callback;

typedef struct {
    oc_fft *fft; /* null until the plan is made */
    void *stream;
    oc_cufft_callback callbacks[OC_CUFFT_SIDES];
    long long properties[OC_CUFFT_PROPERTY_COUNT]; /* only kept for the program to read back */
} oc_cufft_plan;

/* Whether the program asked for release 12, which has been seen to refuse some things that the manual allows.
 */
bool oc_cufft_is_strict(void);

/* Null if there is no such plan. As in NVIDIA's library, one thread at a time may change or destroy one. */
oc_cufft_plan *oc_cufft_find(int handle);

/* Queues the transform, between its callbacks if it has any. */
oc_result oc_cufft_submit(const oc_cufft_plan *plan, const void *from, void *to, bool is_inverse);

/* Waits for the device, if the plan has any. */
void oc_cufft_clear_callbacks(oc_cufft_plan *plan);

int oc_lib_api_cufftCreate(int *plan);
int oc_lib_api_cufftDestroy(int plan);

#endif
