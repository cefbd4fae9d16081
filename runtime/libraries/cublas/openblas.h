/* OpenBLAS, through its Fortran interface. It is loaded by the first call that computes something. */
#ifndef OC_RUNTIME_LIBRARIES_CUBLAS_OPENBLAS_H
#define OC_RUNTIME_LIBRARIES_CUBLAS_OPENBLAS_H

#include "runtime/libraries/cublas/elements.h"

/* Each function, with its name in each precision, or "" where it has none. */
/* clang-format off */
#define OC_OPENBLAS_FUNCTIONS(X) \
    X(nrm2, "snrm2", "dnrm2", "scnrm2", "dznrm2") \
    X(dot, "sdot", "ddot", "cdotu", "zdotu") X(dotc, "sdot", "ddot", "cdotc", "zdotc") \
    OC_FOUR(X, axpy) OC_FOUR(X, rot) OC_FOUR(X, rotg) OC_REAL(X, rotm) OC_REAL(X, rotmg) \
    OC_FOUR(X, gemv) OC_FOUR(X, gbmv) OC_FOUR(X, trmv) OC_FOUR(X, tbmv) OC_FOUR(X, tpmv) OC_FOUR(X, trsv) \
    OC_FOUR(X, tbsv) OC_FOUR(X, tpsv) OC_FOUR(X, symv) OC_REAL(X, sbmv) OC_REAL(X, spmv) OC_COMPLEX(X, hemv) \
    OC_COMPLEX(X, hbmv) OC_COMPLEX(X, hpmv) X(ger, "sger", "dger", "cgeru", "zgeru") OC_COMPLEX(X, gerc) \
    OC_FOUR(X, syr) OC_REAL(X, spr) OC_REAL(X, syr2) OC_REAL(X, spr2) OC_COMPLEX(X, her) OC_COMPLEX(X, hpr) \
    OC_COMPLEX(X, her2) OC_COMPLEX(X, hpr2) \
    OC_FOUR(X, gemm) OC_FOUR(X, symm) OC_COMPLEX(X, hemm) OC_FOUR(X, syrk) OC_COMPLEX(X, herk) \
    OC_FOUR(X, syr2k) OC_COMPLEX(X, her2k) OC_FOUR(X, trmm) OC_FOUR(X, trsm) \
    OC_FOUR(X, getrf) OC_FOUR(X, getrs) OC_FOUR(X, geqr2) X(ormqr, "sorm2r", "dorm2r", "cunm2r", "zunm2r")
#define OC_FOUR(X, id) X(id, "s" #id, "d" #id, "c" #id, "z" #id)
#define OC_REAL(X, id) X(id, "s" #id, "d" #id, "", "")
#define OC_COMPLEX(X, id) X(id, "", "", "c" #id, "z" #id)
/* clang-format on */

#define OC_OPENBLAS_ID(id, ...) OC_OPENBLAS_##id,
typedef enum { OC_OPENBLAS_NONE, OC_OPENBLAS_FUNCTIONS(OC_OPENBLAS_ID) OC_OPENBLAS_COUNT } oc_openblas_id;

/* For an API call, before it submits a task that needs the function. Returns a status, having said why. */
int oc_openblas_require(oc_openblas_id id, oc_element precision);

/* Every argument is a pointer, and an integer has 32 bits. */
enum { OC_OPENBLAS_MOST_ARGUMENTS = 14 };

typedef struct {
    const void *items[OC_OPENBLAS_MOST_ARGUMENTS];
} oc_openblas_arguments;

/* If `result` is not null, the function returns a value of that type, which is stored there. */
void oc_openblas_call(oc_openblas_id id, oc_element precision, const oc_openblas_arguments *arguments,
                      oc_element result_type, void *result);

#define OC_OPENBLAS(id, precision, ...) \
    oc_openblas_call(OC_OPENBLAS_##id, precision, &(oc_openblas_arguments){{__VA_ARGS__}}, OC_R_32I, NULL)
#define OC_INT(value) (&(int){(int)(value)})

/* Calls the function for each item of a batch: with a worker each if that keeps them busy, and `alone` is
 * then set, or else in turn. `flops` is about that of one. Returns the first failure. */
oc_result oc_openblas_batch(size_t count, double flops,
                            oc_result (*function)(const void *data, size_t index, bool alone),
                            const void *data);

#endif
