/* Checks a function's arguments, and complains of a bad one as NVIDIA's library does. */
#include "runtime/libraries/cublas/routine.h"

#include "ocelot/support/debug.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

static int64_t word_of(const oc_blas_call *call, size_t word)
{
    int64_t value;
    memcpy(&value, (const uint8_t *)call + word * sizeof value, sizeof value);
    return value;
}

/* Complaints */

/* As a rule, the library prints the routine's name in capitals and the parameter's place in the plain
 * routine, after whose parameters comes the size of a batch. These are the exceptions, by the name after
 * "cublas". */
typedef struct {
    const char *pattern;
    const char *title;   /* for printf, with the name's first letter; or "" if it prints nothing */
    const char *places;  /* the parameters in the order of their numbers */
    bool counts_own;     /* the place is that in the function's own list */
    bool is_negative;    /* as LAPACK's are */
    bool batch_launches; /* a negative one is not checked, and the launch fails */
} manner;

static const manner manners[] = {
    {"Xt*", .title = ""},
    {"*Grouped*", .title = ""},
    {"*gemv*", .title = "", .batch_launches = true},
    {"?symv*", .title = ""},
    {"?hemv*", .title = ""},
    {"?syr2_*", .title = "%cSYR2  "},
    {"?spr2_*", .title = "%cSPR2  "},
    {"?her2_*", .title = "%cHER2  "},
    {"?hpr2_*", .title = "%cHPR2  "},
    {"Gemm*", .title = "GEMM_EX ", .counts_own = true, .batch_launches = true},
    {"?gemmEx*", .title = "%cGEMM_EX "},
    {"?gemmBatched*", .title = "%cgemmBatched"},
    {"?gemmStridedBatched*", .title = "%cgemmStridedBatched"},
    {"Cgemm3mBatched*", .title = "Cgemm3mBatched"},
    {"Cgemm3mStridedBatched*", .title = "Cgemm3mStridedBatched"},
    {"Cgemm3m*", .title = "CGEMM "},
    {"Zgemm3m*", .title = "ZGEMM3M "},
    {"Csyrk3mEx*", .title = "CSYRK3M "},
    {"CsyrkEx*", .title = "CSYRK "},
    {"Cherk*Ex*", .title = "CHERK "},
    {"Ssyrkx*", .title = "SSYRK "},
    {"[SC]trmm*", .title = "%cTRMM"},
    {"?trsmBatched*", .title = "%cBATCHED TRSM "},
    {"?tpttr", .title = "%cTPTTR "},
    {"?trttp", .title = "%cTRTTP "},
    {"?getrfBatched", .title = "%cBATCHED_GETRF ", .is_negative = true},
    {"?getriBatched", .title = "%cBATCHED_GETRI ", .is_negative = true},
    {"?matinvBatched", .title = "%cBATCHED_MATINV ", .is_negative = true},
    {"?getrsBatched", .title = "", .batch_launches = true},
    {"?geqrfBatched", .title = ""},
    {"?gelsBatched", .title = "", "m k n A lda C ldc batch"},
    {"*", .title = NULL},
};

static int place_of(const oc_blas_function *function, const manner *how, size_t word)
{
    const char *name = oc_blas_words[word].name;
    int place = 1;
    for (const char *at = how->places; at && *at; at += strcspn(at, " "), at += *at == ' ', place++)
        if (strcspn(at, " ") == strlen(name) && strncmp(at, name, strlen(name)) == 0)
            return place;
    const oc_blas_list *list = how->counts_own ? &function->own : &function->of_routine;
    const uint8_t *found = memchr(list->words, (int)word, list->count);
    return (found ? (int)(found - list->words) : list->count) + 1;
}

static void print_complaint(const char *name, const manner *how, int place)
{
    char title[32] = "";
    if (how->title)
        (void)snprintf(title, sizeof title, how->title, name[0]);
    for (size_t i = 0; !how->title && name[i] && name[i] != '_' && i + 1 < sizeof title; i++)
        title[i] = (char)toupper(name[i]);
    if (title[0])
        printf(" ** On entry to %-*s parameter number %d had an illegal value\n", how->title ? 0 : 6, title,
               how->is_negative ? -place : place);
}

/* Stderr gets the parameter's name and value. A function that has `info` also gives its number there. */
static int complain(const oc_blas_function *function, const oc_blas_call *call, size_t word)
{
    const char *name = oc_lib_name() + strlen("cublas");
    const manner *how = manners;
    while (fnmatch(how->pattern, name, 0) != 0)
        how++;
    int place = place_of(function, how, word);
    oc_log("%s: parameter number %d (%s) had an illegal value, %lld", oc_lib_name(), place,
           oc_blas_words[word].name, (long long)word_of(call, word));
    bool launches = how->batch_launches && word == offsetof(oc_blas_call, batch) / sizeof(int64_t);
    if (!launches && oc_blas_words[word].kind != OC_WORD_POINTER)
        print_complaint(name, how, place);
    if (call->info)
        *(int *)call->info = launches ? 0 : -place; /* NOLINT(performance-no-int-to-ptr) */
    return launches ? OC_BLAS_EXECUTION_FAILED : OC_BLAS_INVALID_VALUE;
}

/* Checks */

static bool is_valid_number(oc_blas_word_kind kind, int64_t value)
{
    enum { DEFAULT = -1, LAST = 23, TENSOR_DEFAULT = 99, TENSOR_LAST = 115, AUTOTUNE = 999 };
    switch (kind) {
    case OC_WORD_TRANS: return value >= OC_BLAS_OP_N && value <= OC_BLAS_OP_C;
    case OC_WORD_UPLO:
    case OC_WORD_SIDE:
    case OC_WORD_DIAG: return value == 0 || value == 1;
    case OC_WORD_SIZE: return value >= 0;
    case OC_WORD_ALGORITHM:
        return (value >= DEFAULT && value <= LAST) || (value >= TENSOR_DEFAULT && value <= TENSOR_LAST) ||
               value == AUTOTUNE;
    default: return true;
    }
}

int oc_blas_check_numbers(const oc_blas_function *function, const oc_blas_call *call)
{
    for (size_t i = 0; i < function->own.count; i++) {
        size_t word = function->own.words[i];
        oc_blas_word_kind kind = oc_blas_words[word].kind;
        int64_t value = word_of(call, word);
        if (!is_valid_number(kind, value))
            return complain(function, call, word);
        if ((kind == OC_WORD_SIZE || kind == OC_WORD_LD) && (value > INT32_MAX || value < -INT32_MAX))
            return oc_lib_unsupported("with %s beyond 32 bits", oc_blas_words[word].name);
    }
    return OC_BLAS_SUCCESS;
}

static bool is_valid_ld(const oc_blas_routine *routine, const oc_blas_use *use, int64_t ld)
{
    switch (use->shape) {
    case OC_SHAPE_VECTOR: return ld || routine->flags & OC_ZERO_INCREMENT;
    case OC_SHAPE_BAND: return ld > use->above + use->below;
    case OC_SHAPE_MATRIX:
    case OC_SHAPE_TRIANGLE: return ld >= OC_MAX(use->rows, 1);
    default: return true;
    }
}

int oc_blas_check_operands(const oc_blas_function *function, const oc_blas_call *call,
                           const oc_blas_uses *uses)
{
    for (const oc_blas_use *use = uses->items; use < uses->items + uses->count; use++)
        if (!is_valid_ld(function->routine, use, call->slots[use->slot].ld))
            return complain(function, call, use->slot * OC_BLAS_SLOT_WORDS + 1);
    return OC_BLAS_SUCCESS;
}

static bool multiplies(const oc_blas_call *call)
{
    return call->k &&
           (!call->scalars_on_host || oc_element_load((oc_element)call->alphatype, call->alpha) != 0);
}

/* The scalars come first among the uses. */
int oc_blas_check_pointers(const oc_blas_function *function, const oc_blas_call *call,
                           const oc_blas_uses *uses)
{
    unsigned flags = function->routine->flags;
    for (const oc_blas_use *use = uses->items; use < uses->items + uses->count; use++)
        if (!call->slots[use->slot].address &&
            (use->shape == OC_SHAPE_SCALARS ? !(flags & OC_NULL_FACTOR)
                                            : flags & OC_NULL_IS_INVALID && multiplies(call)))
            return complain(function, call, use->slot * OC_BLAS_SLOT_WORDS);
    return OC_BLAS_SUCCESS;
}
