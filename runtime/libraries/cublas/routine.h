/* The computing functions of cuBLAS, as data.
 *
 * A routine, such as gemv, says which operands it has and how to compute one item. A function is a routine in
 * some precision, with a parameter list that may add a batch or the operands' types. Parameters are known by
 * their names, which are the fields of oc_blas_call. From those and the operands, arguments.c checks
 * the arguments, and run.c checks the memory, widens narrow types, runs the batch, and calls OpenBLAS. */
#ifndef OC_RUNTIME_LIBRARIES_CUBLAS_ROUTINE_H
#define OC_RUNTIME_LIBRARIES_CUBLAS_ROUTINE_H

#include "runtime/libraries/cublas/cublas.h"
#include "runtime/libraries/cublas/openblas.h"
#include "runtime/libraries/task.h"

/* Every operand of any routine, with the name of its leading dimension or increment. */
/* clang-format off */
#define OC_BLAS_SLOTS(X) \
    X(alpha, incalpha) X(beta, incbeta) X(A, lda) X(B, ldb) X(C, ldc) X(x, incx) X(y, incy) X(tau, inctau) \
    X(pivots, incpivots) X(infos, incinfos) X(result, incresult) X(a, inca) X(b, incb) X(c, incc) X(s, incs) \
    X(param, incparam)

/* The other parameters, with their kinds. */
#define OC_BLAS_NUMBERS(X) \
    X(transa, TRANS) X(transb, TRANS) X(uplo, UPLO) X(side, SIDE) X(diag, DIAG) X(m, SIZE) X(n, SIZE) X(k, SIZE) \
    X(kl, SIZE) X(ku, SIZE) X(batch, SIZE) X(compute, OTHER) X(algorithm, ALGORITHM) X(info, OTHER)
/* clang-format on */

#define OC_BLAS_SLOT_ID(name, ld) OC_SLOT_##name,
enum { OC_BLAS_SLOTS(OC_BLAS_SLOT_ID) OC_SLOT_COUNT };

enum { OC_BLAS_MOST_PARAMETERS = 22, OC_BLAS_MOST_USES = 6, OC_BLAS_NO_TYPE = -1 };

typedef struct {
    uint8_t *address;
    int64_t ld, stride, type;
} oc_blas_slot;

enum { OC_BLAS_SLOT_WORDS = sizeof(oc_blas_slot) / sizeof(int64_t) };

/* The words of a call, by name. */
typedef struct {
    union {
        oc_blas_slot slots[OC_SLOT_COUNT];
        struct {
#define OC_BLAS_SLOT_FIELDS(name, ld) \
    uint8_t *name; \
    int64_t ld, stride##name, name##type;
            OC_BLAS_SLOTS(OC_BLAS_SLOT_FIELDS)
        };
    };
#define OC_BLAS_NUMBER_FIELD(name, kind) int64_t name;
    OC_BLAS_NUMBERS(OC_BLAS_NUMBER_FIELD)
    oc_element precision;
    bool is_xt, scalars_on_host;
    bool alpha_is_zero, beta_is_zero; /* known only as it runs */
} oc_blas_call;

/* Of a vector of `count`. With a negative increment, the first element is the last in memory. */
static inline uint8_t *oc_blas_element(const oc_blas_call *call, unsigned slot, int64_t count, int64_t index)
{
    const oc_blas_slot *vector = &call->slots[slot];
    int64_t offset = vector->ld * (vector->ld < 0 ? index + 1 - count : index);
    return vector->address + (size_t)offset * oc_element_bytes(vector->type);
}

/* Operands */

typedef enum {
    OC_SHAPE_SCALARS, /* `rows` of them, on the host or the device as the handle's pointer mode says */
    OC_SHAPE_ARRAY,   /* `rows` contiguous elements */
    OC_SHAPE_VECTOR,  /* `columns` elements with an increment */
    OC_SHAPE_MATRIX,
    OC_SHAPE_TRIANGLE, /* a matrix of which only the diagonals from `above` to `below` count */
    OC_SHAPE_BAND,     /* those diagonals, stored as rows */
} oc_blas_shape;

/* The type in which the routine takes an operand. One that is stored in another is converted. */
typedef enum { OC_AS_PRECISION, OC_AS_REAL, OC_AS_INT, OC_AS_STORED } oc_blas_view;

typedef struct {
    unsigned slot;
    unsigned access; /* may be 0 */
    oc_blas_shape shape;
    int64_t rows, columns;
    int64_t above, below; /* how many diagonals beside the main one */
    bool has_unit_diagonal;
    oc_blas_view view;
} oc_blas_use;

typedef struct {
    oc_blas_use items[OC_BLAS_MOST_USES];
    size_t count;
} oc_blas_uses;

enum { OC_IN = OC_ACCESS_READ, OC_OUT = OC_ACCESS_WRITE, OC_IN_OUT = OC_IN | OC_OUT };

/* What alpha multiplies is not read if that is zero, and likewise for beta. */
#define OC_BY_ALPHA (call->alpha_is_zero ? 0 : OC_IN)
#define OC_BY_BETA (call->beta_is_zero ? 0 : OC_IN)

/* For a routine's `describe`. */
#define OC_USE(name, access_, ...) \
    (uses->items[uses->count++] = (oc_blas_use){.slot = OC_SLOT_##name, .access = (access_), __VA_ARGS__})
#define OC_SCALARS(name, access, count, as) \
    OC_USE(name, access, .shape = OC_SHAPE_SCALARS, .rows = (count), .columns = 1, .view = OC_AS_##as)
#define OC_ARRAY(name, access, count, as) \
    OC_USE(name, access, .shape = OC_SHAPE_ARRAY, .rows = (count), .columns = 1, .view = OC_AS_##as)
#define OC_VECTOR(name, access, count) \
    OC_USE(name, access, .shape = OC_SHAPE_VECTOR, .rows = 1, .columns = (count))
#define OC_MATRIX(name, access, m, n) \
    OC_USE(name, access, .shape = OC_SHAPE_MATRIX, .rows = (m), .columns = (n))
/* One that is m by n once `trans` has been applied. */
#define OC_OPERAND(name, access, trans, m, n) \
    OC_MATRIX(name, access, (trans) ? (n) : (m), (trans) ? (m) : (n))
/* The half that `uplo` and `diag` name, with so many diagonals beside the main one. */
#define OC_HALF(name, access, shape_, n, diagonals) \
    OC_USE(name, access, .shape = OC_SHAPE_##shape_, .rows = (n), .columns = (n), \
           .above = call->uplo == OC_BLAS_UPPER ? (diagonals) : 0, \
           .below = call->uplo == OC_BLAS_LOWER ? (diagonals) : 0, .has_unit_diagonal = call->diag)
#define OC_TRIANGLE(name, access, n) OC_HALF(name, access, TRIANGLE, n, n)
#define OC_PACKED(name, access, n) OC_ARRAY(name, access, (n) * ((n) + 1) / 2, PRECISION)

/* Routines */

enum {
    OC_REAL_ALPHA = 1 << 0,
    OC_REAL_BETA = 1 << 1,
    OC_ZERO_INCREMENT = 1 << 2,     /* is allowed */
    OC_NEGATIVE_SIZE = 1 << 3,      /* counts as 0 */
    OC_FORWARD_ONLY = 1 << 4,       /* an increment that is not positive makes the size 0 */
    OC_SYMMETRIC = 1 << 5,          /* any transposition is OC_BLAS_OP_T */
    OC_HERMITIAN = 1 << 6,          /* and here OC_BLAS_OP_C */
    OC_EMPTY_IS_UNCHECKED = 1 << 7, /* with a size below 1, it succeeds whatever the rest are */
    OC_NULL_IS_INVALID = 1 << 8, /* a null matrix that would be multiplied is refused, and does not fault */
    OC_NULL_FACTOR = 1 << 9,     /* a null alpha or beta counts as 0 */
    OC_LEVEL_1 = OC_ZERO_INCREMENT | OC_NEGATIVE_SIZE,
};

typedef struct {
    /* Those of the function in OpenBLAS, which also has the result as its value. */
    const char *parameters;
    oc_openblas_id function;
    unsigned flags;
    /* Lists the operands, but for alpha and beta. */
    void (*describe)(const oc_blas_call *call, oc_blas_uses *uses);
    /* Optional: computes an item instead of that function, which it may call. It may run on any worker. */
    oc_result (*compute)(const oc_blas_call *call);
    /* Optional: checks what is particular to the routine, and returns a status. */
    int (*check)(const oc_blas_call *call);
} oc_blas_routine;

/* A parameter list, as indices of words in oc_blas_call. */
typedef struct {
    uint8_t count, words[OC_BLAS_MOST_PARAMETERS];
    uint32_t narrow; /* a bit for each that has 32 bits */
    uint32_t arrays; /* a bit for each slot that is given as an array of pointers */
    uint32_t slots;  /* and for each that is given at all */
} oc_blas_list;

typedef struct {
    const oc_blas_routine *routine;
    oc_element precision;
    /* Optional: sets the precision and any types that differ from it, and returns a status. */
    int (*resolve)(oc_blas_call *call);
    atomic_bool is_parsed;
    oc_blas_list own, of_routine;
} oc_blas_function;

typedef struct {
    oc_task task;
    const oc_blas_function *function;
    oc_blas_call call;
    double complex held[OC_BLAS_MOST_USES]; /* copies of the host's scalars */
} oc_blas_task;

/* The implementation of every function. */
int oc_blas_enter(const void *handle);

/* For a function whose parameters are not such a list. `parameters` is the one that the call was made from.
 */
oc_blas_call oc_blas_empty_call(const oc_blas_function *function);
int oc_blas_submit(const oc_blas_handle *handle, oc_blas_function *function, const char *parameters,
                   oc_blas_call *call);

/* Private to call.c, arguments.c and run.c. The first lists alpha and beta too. */
void oc_blas_describe(const oc_blas_function *function, const oc_blas_call *call, oc_blas_uses *uses);
oc_element oc_blas_working_type(const oc_blas_call *call, const oc_blas_use *use);
oc_result oc_blas_run(const oc_task *task);

/* These return a status, having complained. The last is for a call that has work to do. */
int oc_blas_check_numbers(const oc_blas_function *function, const oc_blas_call *call);
int oc_blas_check_operands(const oc_blas_function *function, const oc_blas_call *call,
                           const oc_blas_uses *uses);
int oc_blas_check_pointers(const oc_blas_function *function, const oc_blas_call *call,
                           const oc_blas_uses *uses);

typedef enum {
    OC_WORD_POINTER,
    OC_WORD_LD,
    OC_WORD_TRANS,
    OC_WORD_UPLO,
    OC_WORD_SIDE,
    OC_WORD_DIAG,
    OC_WORD_SIZE,
    OC_WORD_ALGORITHM,
    OC_WORD_OTHER
} oc_blas_word_kind;

typedef struct {
    char name[sizeof "stridepivots"];
    uint8_t kind;
} oc_blas_word;

extern const oc_blas_word oc_blas_words[];

/* Fortran's letters. */
#define OC_TRANS(trans) (&"NTC"[trans])
#define OC_UPLO(uplo) (&"LU"[uplo])
#define OC_SIDE(side) (&"LR"[side])
#define OC_DIAG(diag) (&"NU"[diag])

/* Functions. A `list` is a macro that gives the parameters after the handle, for a type of integer. */

#define OC_BLAS_TEXT_(...) #__VA_ARGS__
#define OC_BLAS_TEXT(...) OC_BLAS_TEXT_(__VA_ARGS__)

#define OC_BLAS_ROUTINE(name, list, ...) \
    static const oc_blas_routine name = {.parameters = OC_BLAS_TEXT(list(int)), __VA_ARGS__}

#define OC_BLAS_BIND(name, routine_, precision_, resolve_, ...) \
    OC_LIB_BIND( \
        cublas##name, oc_blas_enter, CONTEXT, "int", OC_BLAS_TEXT(void *handle, __VA_ARGS__), \
        (&(oc_blas_function){.routine = &(routine_), .precision = (precision_), .resolve = (resolve_)}))

/* With its twin of 64-bit integers. */
#define OC_BLAS_FUNCTION(name, list, routine, precision, resolve) \
    OC_BLAS_BIND(name, routine, precision, resolve, list(int)); \
    OC_BLAS_BIND(name##_64, routine, precision, resolve, list(int64_t))

/* A routine that OpenBLAS has under the same name, and its functions in some of the precisions below. */
#define OC_BLAS_PLAIN(PRECISIONS, name, list, describe_, flags_) \
    OC_BLAS_ROUTINE(name, list, OC_OPENBLAS_##name, flags_, .describe = describe_); \
    OC_BLAS_##PRECISIONS(name##_v2, list, name)

#define OC_BLAS_REAL(name, list, routine) \
    OC_BLAS_FUNCTION(S##name, list, routine, OC_R_32F, NULL); \
    OC_BLAS_FUNCTION(D##name, list, routine, OC_R_64F, NULL)
#define OC_BLAS_COMPLEX(name, list, routine) \
    OC_BLAS_FUNCTION(C##name, list, routine, OC_C_32F, NULL); \
    OC_BLAS_FUNCTION(Z##name, list, routine, OC_C_64F, NULL)
#define OC_BLAS_FOUR(name, list, routine) \
    OC_BLAS_REAL(name, list, routine); \
    OC_BLAS_COMPLEX(name, list, routine)

/* cuBLASXt's, which take the host's memory too, and are waited for. */
#define OC_BLAS_XT_COMPLEX(name, list) \
    OC_BLAS_BIND(XtC##name, name, OC_C_32F, oc_blas_resolve_xt, list(int64_t)); \
    OC_BLAS_BIND(XtZ##name, name, OC_C_64F, oc_blas_resolve_xt, list(int64_t))
#define OC_BLAS_XT_FOUR(name, list) \
    OC_BLAS_BIND(XtS##name, name, OC_R_32F, oc_blas_resolve_xt, list(int64_t)); \
    OC_BLAS_BIND(XtD##name, name, OC_R_64F, oc_blas_resolve_xt, list(int64_t)); \
    OC_BLAS_XT_COMPLEX(name, list)

int oc_blas_resolve_xt(oc_blas_call *call);

/* Those that have no 64-bit twin. */
#define OC_BLAS_FOUR_NARROW(name, list, routine) \
    OC_BLAS_BIND(S##name, routine, OC_R_32F, NULL, list(int)); \
    OC_BLAS_BIND(D##name, routine, OC_R_64F, NULL, list(int)); \
    OC_BLAS_BIND(C##name, routine, OC_C_32F, NULL, list(int)); \
    OC_BLAS_BIND(Z##name, routine, OC_C_64F, NULL, list(int))

#endif
