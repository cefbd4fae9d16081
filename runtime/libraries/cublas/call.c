/* Reads a function's arguments, has them checked, and submits its task. */
#include "runtime/libraries/cublas/routine.h"

#include "runtime/device/host.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#define SLOT(name, ld) \
    {#name, OC_WORD_POINTER}, {#ld, OC_WORD_LD}, {"stride" #name, OC_WORD_OTHER}, \
        {#name "type", OC_WORD_OTHER},
#define NUMBER(name, kind) {#name, OC_WORD_##kind},

const oc_blas_word oc_blas_words[] = {OC_BLAS_SLOTS(SLOT) OC_BLAS_NUMBERS(NUMBER)};

/* Each declaration is "int NAME", "int64_t NAME", "void *NAME" or "void *NAME[]". */
static oc_blas_list parse(const char *text)
{
    oc_blas_list list = {0};
    for (size_t length; *text; text += length + strspn(text + length, ", ")) {
        length = strcspn(text, ",");
        const char *name = text + strcspn(text, " ");
        name += strspn(name, " *");
        size_t name_length = strcspn(name, "[,"), word = 0;
        if (strncmp(name, "handle", name_length) == 0)
            continue;
        while (strncmp(oc_blas_words[word].name, name, name_length) != 0 ||
               oc_blas_words[word].name[name_length]) {
            word++;
            assert(word < OC_COUNT(oc_blas_words));
        }
        if (oc_blas_words[word].kind == OC_WORD_POINTER) {
            list.slots |= 1U << word / OC_BLAS_SLOT_WORDS;
            list.arrays |= (uint32_t)(name[name_length] == '[') << word / OC_BLAS_SLOT_WORDS;
        }
        list.narrow |= (uint32_t)(strncmp(text, "int ", strlen("int ")) == 0) << list.count;
        list.words[list.count++] = (uint8_t)word;
    }
    return list;
}

static void parse_once(oc_blas_function *function, const char *parameters)
{
    if (function->is_parsed)
        return;
    OC_HOLD(OC_LOCK_OBJECTS);
    if (function->is_parsed)
        return;
    function->own = parse(parameters);
    function->of_routine = parse(function->routine->parameters);
    function->is_parsed = true;
}

oc_blas_call oc_blas_empty_call(const oc_blas_function *function)
{
    oc_blas_call call = {.m = 1, .n = 1, .batch = 1, .precision = function->precision};
    for (size_t slot = 0; slot < OC_SLOT_COUNT; slot++)
        call.slots[slot].type = OC_BLAS_NO_TYPE;
    return call;
}

void oc_blas_describe(const oc_blas_function *function, const oc_blas_call *call, oc_blas_uses *uses)
{
    unsigned flags = function->routine->flags;
    uses->count = 0;
    for (unsigned slot = OC_SLOT_alpha; slot <= OC_SLOT_beta; slot++) {
        bool is_real = flags & (slot == OC_SLOT_alpha ? OC_REAL_ALPHA : OC_REAL_BETA);
        if (function->own.slots >> slot & 1)
            uses->items[uses->count++] =
                (oc_blas_use){slot,      OC_IN,        OC_SHAPE_SCALARS,
                              .rows = 1, .columns = 1, .view = is_real ? OC_AS_REAL : OC_AS_PRECISION};
    }
    function->routine->describe(call, uses);
}

oc_element oc_blas_working_type(const oc_blas_call *call, const oc_blas_use *use)
{
    int64_t stored = call->slots[use->slot].type;
    switch (use->view) {
    case OC_AS_REAL: return oc_precision_real(call->precision);
    case OC_AS_INT: return OC_R_32I;
    case OC_AS_STORED: return stored == OC_BLAS_NO_TYPE ? call->precision : (oc_element)stored;
    default: return call->precision;
    }
}

int oc_blas_resolve_xt(oc_blas_call *call)
{
    call->is_xt = true;
    return OC_BLAS_SUCCESS;
}

static void give_types(const oc_blas_function *function, oc_blas_call *call, const oc_blas_uses *uses)
{
    for (const oc_blas_use *use = uses->items; use < uses->items + uses->count; use++) {
        oc_blas_slot *slot = &call->slots[use->slot];
        if (use->shape == OC_SHAPE_ARRAY) /* the pivots of a batch, or the like, follow each other */
            slot->stride = use->rows;
        if (slot->type != OC_BLAS_NO_TYPE)
            continue;
        bool is_wide_index =
            use->view == OC_AS_INT && !(function->own.narrow & 1) && use->slot == OC_SLOT_result;
        slot->type = is_wide_index ? OC_R_64I : oc_blas_working_type(call, use);
    }
}

/* Submitting */

/* A result for the host is waited for. Otherwise the host's scalars may change once the call has returned. */
static int submit(const oc_blas_handle *handle, const oc_blas_function *function, const oc_blas_call *call,
                  const oc_blas_uses *uses)
{
    bool on_host = call->scalars_on_host, waits = call->is_xt;
    for (const oc_blas_use *use = uses->items; use < uses->items + uses->count; use++)
        waits |= on_host && use->shape == OC_SHAPE_SCALARS && use->access & OC_OUT;
    OC_LIB_CHECK(oc_openblas_require(function->routine->function, call->precision));
    oc_blas_task *task = oc_task_create(sizeof *task, oc_blas_run);
    OC_BLAS_REQUIRE(task, ALLOC_FAILED);
    task->function = function;
    task->call = *call;
    uint8_t *held = (uint8_t *)task->held;
    for (const oc_blas_use *use = uses->items; on_host && !waits && use < uses->items + uses->count; use++) {
        oc_blas_slot *slot = &task->call.slots[use->slot];
        size_t size_bytes = (size_t)use->rows * oc_element_bytes(slot->type);
        if (use->shape != OC_SHAPE_SCALARS || !slot->address)
            continue;
        slot->address = memcpy(held, slot->address, size_bytes);
        held += oc_align_up(size_bytes, sizeof *task->held);
    }
    return oc_lib_status((waits ? oc_task_submit_and_wait : oc_task_submit)(handle->stream, task));
}

int oc_blas_submit(const oc_blas_handle *handle, oc_blas_function *function, const char *parameters,
                   oc_blas_call *call)
{
    const oc_blas_routine *routine = function->routine;
    parse_once(function, parameters);
    call->scalars_on_host = handle->pointer_mode == OC_BLAS_POINTERS_HOST;
    if (routine->flags & OC_EMPTY_IS_UNCHECKED && (call->m <= 0 || call->n <= 0))
        return OC_BLAS_SUCCESS;
    if ((routine->flags & OC_NEGATIVE_SIZE && call->n < 0) ||
        (routine->flags & OC_FORWARD_ONLY && call->incx <= 0))
        call->n = 0;
    if (function->resolve)
        OC_LIB_CHECK(function->resolve(call));
    OC_LIB_CHECK(oc_blas_check_numbers(function, call));
    if (call->transa && routine->flags & (OC_SYMMETRIC | OC_HERMITIAN))
        call->transa = routine->flags & OC_SYMMETRIC ? OC_BLAS_OP_T : OC_BLAS_OP_C;
    oc_blas_uses uses;
    oc_blas_describe(function, call, &uses);
    OC_LIB_CHECK(oc_blas_check_operands(function, call, &uses));
    give_types(function, call, &uses);
    if (call->info)
        *(int *)call->info = 0; /* NOLINT(performance-no-int-to-ptr) */
    if (routine->check)
        OC_LIB_CHECK(routine->check(call));
    bool has_result = function->own.slots >> OC_SLOT_result & 1;
    if (!has_result && (!call->m || !call->n || !call->batch))
        return OC_BLAS_SUCCESS;
    OC_LIB_CHECK(oc_blas_check_pointers(function, call, &uses));
    return submit(handle, function, call, &uses);
}

int oc_blas_enter(const void *handle)
{
    const oc_blas_handle *found = oc_blas_find_handle(handle);
    OC_BLAS_REQUIRE(found, NOT_INITIALIZED);
    oc_blas_function *function = (oc_blas_function *)oc_lib_data();
    parse_once(function, oc_lib_parameters());
    oc_blas_call call = oc_blas_empty_call(function);
    for (unsigned i = 0; i < function->own.count; i++) {
        uint64_t bits = oc_lib_word(i + 1);
        int64_t value = function->own.narrow >> i & 1 ? (int32_t)bits : (int64_t)bits;
        memcpy((uint8_t *)&call + function->own.words[i] * sizeof value, &value, sizeof value);
    }
    return oc_blas_submit(found, function, oc_lib_parameters(), &call);
}
