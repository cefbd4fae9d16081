/* The API of cublas.h, which has no handle. Each computing function passes its arguments on to its `_v2`
 * twin, and keeps the status for cublasGetError. */
#include "runtime/libraries/cublas/cublas.h"

#include <stdatomic.h>
#include <string.h>

static _Atomic(oc_blas_handle *) shared_handle; /* lasts for ever */
static atomic_int last_error;

/* Null if memory has run out. */
static oc_blas_handle *the_handle(void)
{
    oc_blas_handle *none = NULL, *made = shared_handle ? NULL : oc_blas_create_handle();
    if (made && !atomic_compare_exchange_strong(&shared_handle, &none, made))
        oc_object_close(made);
    return shared_handle;
}

OC_LIB_API(cublasSetKernelStream, NOTHING, void *stream)
{
    oc_blas_handle *handle = the_handle();
    OC_BLAS_REQUIRE(handle, ALLOC_FAILED);
    handle->stream = stream;
    return OC_BLAS_SUCCESS;
}

OC_LIB_API(cublasInit, CONTEXT, void)
{
    return the_handle() ? OC_BLAS_SUCCESS : OC_BLAS_ALLOC_FAILED;
}

OC_LIB_API(cublasShutdown, NOTHING, void)
{
    last_error = OC_BLAS_SUCCESS;
    return oc_lib_api_cublasSetKernelStream(NULL);
}

OC_LIB_API(cublasGetError, NOTHING, void)
{
    return atomic_exchange(&last_error, OC_BLAS_SUCCESS);
}

OC_LIB_API(cublasAlloc, CONTEXT, int n, int element_bytes, void **address)
{
    OC_BLAS_REQUIRE(address, INVALID_VALUE);
    *address = NULL;
    OC_BLAS_REQUIRE(n > 0 && element_bytes > 0, INVALID_VALUE);
    return oc_lib_status(oc_api_cuMemAlloc_v2(address, (size_t)n * (size_t)element_bytes));
}

OC_LIB_API(cublasFree, CONTEXT, void *address)
{
    return oc_api_cuMemFree_v2(address) == OC_CUDA_SUCCESS ? OC_BLAS_SUCCESS : OC_BLAS_INTERNAL_ERROR;
}

/* Computing */

/* A signature has a letter for each parameter of the twin after its handle, which says where that comes from:
 *     .        the next word
 *     t u s d  the next word, which is Fortran's letter for a transposition, a triangle, a side or a diagonal
 *     a        the address of a scalar that was passed by value
 *     r        the same, for one that is real in any precision
 *     =        the parameter before last, since the legacy trmm works in place
 *     >        the address of what the function returns */
typedef struct {
    const oc_lib_binding *twin;
    char twin_name[sizeof "cublasDznrm2_v2"], signature[sizeof "sutd..a....=="];
    uint8_t scalar_registers; /* 2 for complex doubles */
} legacy_function;

/* Its place among the choices, in either case, or else a number that the twin refuses. */
static uint64_t number_of(uint64_t letter, const char *choices)
{
    const char *found = strchr(choices, (char)letter | ('a' - 'A'));
    return found ? (uint64_t)(found - choices) : UINT64_MAX;
}

static uint64_t enter(void)
{
    const legacy_function *function = oc_lib_data();
    uint64_t words[1 + sizeof function->signature] = {(uintptr_t)the_handle()};
    _Alignas(16) uint64_t result[2] = {0};
    _Alignas(16) double scalars[2][2];
    unsigned count = 1, next_word = 0, next_register = 0, scalar_count = 0;
    for (const char *kind = function->signature; *kind; kind++, count++) {
        switch (*kind) {
        case 't': words[count] = number_of(oc_lib_word(next_word++), "ntc"); break;
        case 'u': words[count] = number_of(oc_lib_word(next_word++), "lu"); break;
        case 's': words[count] = number_of(oc_lib_word(next_word++), "lr"); break;
        case 'd': words[count] = number_of(oc_lib_word(next_word++), "nu"); break;
        case '=': words[count] = words[count - 2]; break;
        case '>': words[count] = (uintptr_t)result; break;
        case 'a':
        case 'r':
            for (unsigned part = 0; part < (*kind == 'a' ? function->scalar_registers : 1U); part++)
                scalars[scalar_count][part] = oc_lib_float_register(next_register++);
            words[count] = (uintptr_t)scalars[scalar_count++];
            break;
        default: words[count] = oc_lib_word(next_word++);
        }
    }
    last_error = oc_lib_forward(function->twin_name, function->twin, words, count);
    oc_lib_return_upper(result[1]);
    return result[0];
}

/* Tools see the arguments and the status in the twin's call. */
#define LEGACY(name, signature, registers) \
    extern const oc_lib_binding oc_lib_binding_cublas##name##_v2; \
    OC_LIB_BIND(cublas##name, enter, NOTHING, "void", "void", \
                (&(const legacy_function){&oc_lib_binding_cublas##name##_v2, "cublas" #name "_v2", \
                                          signature, registers}))

#define REAL(name, signature) \
    LEGACY(S##name, signature, 1); \
    LEGACY(D##name, signature, 1)
#define COMPLEX(name, signature) \
    LEGACY(C##name, signature, 1); \
    LEGACY(Z##name, signature, 2)
#define EITHER(real, complex, signature) \
    REAL(real, signature); \
    COMPLEX(complex, signature)
#define FOUR(name, signature) EITHER(name, name, signature)
#define REDUCTION(name, s, d, c, z) \
    LEGACY(s##name, "...>", 0); \
    LEGACY(d##name, "...>", 0); \
    LEGACY(c##name, "...>", 0); \
    LEGACY(z##name, "...>", 0)

REDUCTION(amax, Is, Id, Ic, Iz);
REDUCTION(amin, Is, Id, Ic, Iz);
REDUCTION(asum, S, D, Sc, Dz);
REDUCTION(nrm2, S, D, Sc, Dz);
EITHER(dot, dotu, ".....>");
COMPLEX(dotc, ".....>");
FOUR(scal, ".a..");
LEGACY(Csscal, ".r..", 1);
LEGACY(Zdscal, ".r..", 2);
FOUR(axpy, ".a....");
FOUR(copy, ".....");
FOUR(swap, ".....");
FOUR(rot, ".....ra");
LEGACY(Csrot, ".....rr", 1);
LEGACY(Zdrot, ".....rr", 2);
REAL(rotg, "....");
COMPLEX(rotg, ".a..");
REAL(rotm, "......");
REAL(rotmg, ".....");

FOUR(gemv, "t..a....a..");
FOUR(gbmv, "t....a....a..");
EITHER(symv, hemv, "u.a....a..");
EITHER(sbmv, hbmv, "u..a....a..");
EITHER(spmv, hpmv, "u.a...a..");
FOUR(trmv, "utd.....");
FOUR(trsv, "utd.....");
FOUR(tbmv, "utd......");
FOUR(tbsv, "utd......");
FOUR(tpmv, "utd....");
FOUR(tpsv, "utd....");
EITHER(ger, geru, "..a......");
COMPLEX(gerc, "..a......");
EITHER(syr, her, "u.r....");
EITHER(spr, hpr, "u.r...");
EITHER(syr2, her2, "u.a......");
EITHER(spr2, hpr2, "u.a.....");

FOUR(gemm, "tt...a....a..");
FOUR(symm, "su..a....a..");
COMPLEX(hemm, "su..a....a..");
FOUR(syrk, "ut..a..a..");
COMPLEX(herk, "ut..r..r..");
FOUR(syr2k, "ut..a....a..");
COMPLEX(her2k, "ut..a....r..");
FOUR(trsm, "sutd..a....");
FOUR(trmm, "sutd..a....==");
