/* Runs a function's task: declares the memory of every item of its batch, and then computes them. */
#include "runtime/libraries/cublas/routine.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const oc_blas_task *task;
    oc_blas_call call; /* with alpha and beta in `factors`, in the precision */
    oc_blas_uses uses;
    double complex factors[2];
} running;

static const char *name_of(unsigned slot)
{
    return oc_blas_words[slot * OC_BLAS_SLOT_WORDS].name;
}

static bool is_array(const running *run, unsigned slot)
{
    return run->task->function->own.arrays >> slot & 1;
}

static uint8_t *address_of_item(const running *run, unsigned slot, size_t index)
{
    const oc_blas_slot *given = &run->call.slots[slot];
    if (is_array(run, slot))
        return ((uint8_t *const *)given->address)[index];
    uint64_t offset = index * (uint64_t)given->stride * oc_element_bytes(given->type);
    return (uint8_t *)((uintptr_t)given->address + offset); /* NOLINT(performance-no-int-to-ptr) */
}

static bool is_touched(const oc_blas_use *use)
{
    return use->access && use->rows && use->columns;
}

/* Memory */

static oc_result declare(const running *run, const oc_blas_use *use, const uint8_t *address)
{
    const oc_blas_slot *slot = &run->call.slots[use->slot];
    size_t bytes = oc_element_bytes(slot->type), pitch = (size_t)llabs(slot->ld) * bytes, width_bytes;
    if (use->shape == OC_SHAPE_SCALARS && run->call.scalars_on_host)
        return OC_CUDA_SUCCESS;
    if (run->call.is_xt && address && !oc_memory_overlaps(address, 1))
        return OC_CUDA_SUCCESS;
    if (__builtin_mul_overflow(use->rows, bytes, &width_bytes))
        width_bytes = SIZE_MAX;
    oc_task_operand box = {name_of(use->slot),
                           address,
                           {width_bytes, pitch ? (size_t)use->columns : 1, 1},
                           .row_pitch = pitch,
                           .access = use->access,
                           .alignment = bytes};
    if (use->shape != OC_SHAPE_TRIANGLE && use->shape != OC_SHAPE_BAND) {
        if (pitch == width_bytes && box.extent.height <= SIZE_MAX / pitch)
            box.extent = (oc_extent){pitch * box.extent.height, 1, 1};
        return oc_task_use(&run->task->task, &box);
    }
    bool is_upper = run->call.uplo == OC_BLAS_UPPER, is_unit = use->has_unit_diagonal;
    for (int64_t column = 0; column < use->columns; column++) {
        int64_t first = OC_MAX(column - use->above, 0) + (is_unit && !is_upper);
        int64_t end = OC_MIN(column + use->below + 1, use->rows) - (is_unit && is_upper);
        int64_t row = use->shape == OC_SHAPE_BAND ? use->above + first - column : first;
        box.address = address + (size_t)column * pitch + (size_t)row * bytes;
        box.extent = (oc_extent){(size_t)OC_MAX(end - first, 0) * bytes, 1, 1};
        OC_CHECK(oc_task_use(&run->task->task, &box));
    }
    return OC_CUDA_SUCCESS;
}

static oc_result declare_batch(const running *run, const oc_blas_use *use)
{
    const oc_blas_slot *slot = &run->call.slots[use->slot];
    size_t count = slot->stride || is_array(run, use->slot) ? (size_t)run->call.batch : 1;
    if (is_array(run, use->slot))
        OC_CHECK(oc_task_use(&run->task->task, &(oc_task_operand){name_of(use->slot),
                                                                  slot->address,
                                                                  {count * sizeof(void *), 1, 1},
                                                                  .access = OC_IN,
                                                                  .alignment = sizeof(void *)}));
    for (size_t i = 0; i < count; i++)
        OC_CHECK(declare(run, use, address_of_item(run, use->slot, i)));
    return OC_CUDA_SUCCESS;
}

static oc_result load_factors(running *run)
{
    for (const oc_blas_use *use = run->uses.items; use < run->uses.items + run->uses.count; use++) {
        if (use->slot > OC_SLOT_beta)
            break;
        oc_blas_slot *slot = &run->call.slots[use->slot];
        if (slot->address)
            OC_CHECK(declare(run, use, slot->address));
        double complex value = slot->address ? oc_element_load((oc_element)slot->type, slot->address) : 0;
        *(use->slot == OC_SLOT_alpha ? &run->call.alpha_is_zero : &run->call.beta_is_zero) = value == 0;
        slot->address = (uint8_t *)&run->factors[use->slot];
        oc_element_store(run->call.precision, slot->address, value);
    }
    return OC_CUDA_SUCCESS;
}

/* Computing */

static void call_openblas(const oc_blas_function *function, const oc_blas_call *call, oc_element result_type)
{
    oc_openblas_arguments arguments = {0};
    int numbers[OC_OPENBLAS_MOST_ARGUMENTS];
    const oc_blas_list *list = &function->of_routine;
    for (size_t i = 0; i < list->count; i++) {
        const uint8_t *word = (const uint8_t *)call + list->words[i] * sizeof(int64_t);
        int value = numbers[i] = (int)*(const int64_t *)word;
        switch (oc_blas_words[list->words[i]].kind) {
        case OC_WORD_POINTER: arguments.items[i] = *(uint8_t *const *)word; break;
        case OC_WORD_TRANS: arguments.items[i] = OC_TRANS(value); break;
        case OC_WORD_UPLO: arguments.items[i] = OC_UPLO(value); break;
        case OC_WORD_SIDE: arguments.items[i] = OC_SIDE(value); break;
        case OC_WORD_DIAG: arguments.items[i] = OC_DIAG(value); break;
        default: arguments.items[i] = &numbers[i];
        }
    }
    oc_openblas_call(function->routine->function, call->precision, &arguments, result_type, call->result);
}

/* An operand that is stored in a type which the routine does not take, and its copy in one that it does. */
typedef struct {
    oc_matrix stored, copy;
    size_t rows, columns;
    bool is_written;
} stand_in;

static oc_result widen(oc_blas_slot *slot, const oc_blas_use *use, oc_element type, bool alone,
                       stand_in *made)
{
    size_t rows = (size_t)use->rows, columns = slot->ld ? (size_t)use->columns : 1;
    *made = (stand_in){{slot->address, (oc_element)slot->type, 1, (size_t)llabs(slot->ld)},
                       oc_matrix_allocate(type, rows, columns),
                       rows,
                       columns,
                       use->access & OC_OUT};
    OC_REQUIRE(made->copy.address, OUT_OF_MEMORY);
    slot->address = made->copy.address;
    slot->type = type;
    slot->ld = ((slot->ld > 0) - (slot->ld < 0)) * use->rows;
    if (use->access & OC_IN)
        return oc_matrix_convert(made->copy, made->stored, rows, columns, alone);
    return OC_CUDA_SUCCESS;
}

static oc_result compute_item(const void *data, size_t index, bool alone)
{
    const running *run = data;
    const oc_blas_function *function = run->task->function;
    oc_blas_call item = run->call;
    stand_in stand_ins[OC_BLAS_MOST_USES];
    size_t count = 0;
    oc_element result_type = OC_R_32I;
    oc_result result = OC_CUDA_SUCCESS;
    for (const oc_blas_use *use = run->uses.items; use < run->uses.items + run->uses.count; use++) {
        oc_blas_slot *slot = &item.slots[use->slot];
        oc_element type = oc_blas_working_type(&item, use);
        if (use->slot <= OC_SLOT_beta || !is_touched(use) || result != OC_CUDA_SUCCESS)
            continue;
        slot->address = address_of_item(run, use->slot, index);
        if (use->slot == OC_SLOT_result)
            result_type = type;
        if (slot->type != type)
            result = widen(slot, use, type, alone, &stand_ins[count++]);
    }
    if (result == OC_CUDA_SUCCESS && function->routine->compute)
        result = function->routine->compute(&item);
    else if (result == OC_CUDA_SUCCESS)
        call_openblas(function, &item, result_type);
    for (const stand_in *made = stand_ins; made < stand_ins + count; made++) {
        if (result == OC_CUDA_SUCCESS && made->is_written)
            result = oc_matrix_convert(made->stored, made->copy, made->rows, made->columns, alone);
        free(made->copy.address);
    }
    return result;
}

oc_result oc_blas_run(const oc_task *task)
{
    running run = {.task = (const oc_blas_task *)task, .call = ((const oc_blas_task *)task)->call};
    const oc_blas_function *function = run.task->function;
    oc_blas_describe(function, &run.call, &run.uses);
    OC_CHECK(load_factors(&run));
    if (run.call.alpha_is_zero && function->own.slots >> OC_SLOT_C & 1)
        run.call.k = 0; /* or OpenBLAS's code for small products would read A and B */
    oc_blas_describe(function, &run.call, &run.uses);
    for (int writes = 0; writes < 2; writes++)
        for (const oc_blas_use *use = run.uses.items; use < run.uses.items + run.uses.count; use++)
            if (use->slot > OC_SLOT_beta && is_touched(use) && writes == (use->access == OC_OUT))
                OC_CHECK(declare_batch(&run, use));
    double flops = 2.0 * (double)run.call.m * (double)run.call.n * (double)OC_MAX(run.call.k, 1);
    oc_result result = oc_openblas_batch((size_t)run.call.batch, flops, compute_item, &run);
    if (result == OC_CUDA_OUT_OF_MEMORY)
        oc_result_explain("%s ran out of the host's memory", task->name);
    return result;
}
