/* Shows the work of streams to tools, and keeps the order that the program has asked for.
 *
 * That order is kept in vector clocks, as work is submitted and waited for. It cannot be read off the queues,
 * which leave out any wait that happens to be over already. */
#include "runtime/tools/tools.h"

#include "runtime/device/event.h"
#include "runtime/device/host.h"
#include "runtime/device/transfer.h"
#include "runtime/device/words.h"

#include <stdlib.h>
#include <string.h>

/* For each stream, the position that has been reached. */
typedef struct {
    uint64_t *positions;
    size_t count;
} vector_clock;

typedef struct oc_stream_order {
    uint64_t number, position;
    vector_clock clock;
    vector_clock blocking, all; /* a legacy stream's: of its context's blocking streams, and of all of them */
} stream_order;

typedef struct oc_submission {
    ocelot_operation shown; /* first */
    vector_clock clock;
    bool is_pending;
} submission;

/* A leaf, for everything here. Queries come from callbacks, which may run under any other lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static vector_clock host_clock;
static uint64_t stream_count;
static _Atomic int64_t pending; /* submissions from before the exit that have not run */
static atomic_bool is_exiting;
static atomic_bool order_lost; /* for want of memory; everything then counts as ordered */

static __thread const submission *current;

static bool extend(vector_clock *clock, size_t count)
{
    if (count <= clock->count)
        return true;
    uint64_t *positions = reallocarray(clock->positions, count, sizeof *positions);
    if (!positions) {
        order_lost = true;
        return false;
    }
    memset(positions + clock->count, 0, (count - clock->count) * sizeof *positions);
    *clock = (vector_clock){positions, count};
    return true;
}

static void join(vector_clock *into, const vector_clock *other)
{
    if (extend(into, other->count))
        for (size_t i = 0; i < other->count; i++)
            into->positions[i] = OC_MAX(into->positions[i], other->positions[i]);
}

static bool has_reached(const vector_clock *clock, uint64_t stream, uint64_t position)
{
    return order_lost || !position || (stream < clock->count && clock->positions[stream] >= position);
}

static void recover_in_child(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pending = 0;
}

/* Null if memory has run out. */
static stream_order *order_of(oc_stream *stream)
{
    if (stream && !stream->order && !(stream->order = calloc(1, sizeof *stream->order)))
        order_lost = true;
    return stream ? stream->order : NULL;
}

static void place_in_order(const oc_stream *stream, stream_order *own, submission *item)
{
    stream_order *legacy = order_of(stream->object.context->legacy_stream);
    bool blocks = legacy && !(stream->flags & OC_STREAM_NON_BLOCKING);
    join(&own->clock, &host_clock);
    if (blocks)
        join(&own->clock, own == legacy ? &legacy->blocking : &legacy->clock);
    if (extend(&own->clock, own->number + 1))
        own->clock.positions[own->number] = own->position;
    join(&item->clock, &own->clock);
    if (blocks)
        join(&legacy->blocking, &own->clock);
    if (legacy)
        join(&legacy->all, &own->clock);
}

oc_result oc_tools_submit(oc_stream *stream, oc_work *work)
{
    submission *item = malloc(sizeof *item);
    OC_REQUIRE(item, OUT_OF_MEMORY);
    const ocelot_call *call = ocelot_current_call();
    *item = (submission){.shown = {.is_default_stream = stream == stream->object.context->legacy_stream,
                                   .call = call ? call->name : NULL,
                                   .caller = call ? call->caller : NULL},
                         .is_pending = !is_exiting};
    work->submission = item;
    if (work->type == &oc_words_type) /* nothing tells who will write a word that it waits for */
        oc_tools_follow_context(stream);
    pending += item->is_pending;
    /* What a kernel launches is part of it. */
    if (current && current->shown.kind == OCELOT_OPERATION_KERNEL) {
        item->shown = current->shown;
        join(&item->clock, &current->clock);
        return OC_CUDA_SUCCESS;
    }
    pthread_mutex_lock(&lock);
    stream_order *own = order_of(stream);
    if (own) {
        if (!stream_count)
            pthread_atfork(NULL, NULL, recover_in_child);
        item->shown.stream = own->number = own->number ? own->number : ++stream_count;
        item->shown.position = ++own->position;
        if (oc_tools.needs & OCELOT_NEEDS_ORDER)
            place_in_order(stream, own, item);
    }
    pthread_mutex_unlock(&lock);
    return OC_CUDA_SUCCESS;
}

void oc_tools_await_stream(oc_stream *stream)
{
    pthread_mutex_lock(&lock);
    if (stream->order) {
        join(&host_clock, &stream->order->clock);
        join(&host_clock, &stream->order->blocking);
    }
    pthread_mutex_unlock(&lock);
}

void oc_tools_await_context(oc_context *context)
{
    pthread_mutex_lock(&lock);
    if (context->legacy_stream && context->legacy_stream->order)
        join(&host_clock, &context->legacy_stream->order->all);
    pthread_mutex_unlock(&lock);
}

/* A wait counts as work of its stream, for whoever waits for that. */
static void wait_in(oc_stream *waiter, const vector_clock *goal)
{
    stream_order *own = order_of(waiter), *legacy = order_of(waiter->object.context->legacy_stream);
    if (own)
        join(&own->clock, goal);
    if (own && own == legacy)
        join(&own->clock, &legacy->blocking);
    if (legacy)
        join(&legacy->all, goal);
    if (legacy && !(waiter->flags & OC_STREAM_NON_BLOCKING))
        join(&legacy->blocking, goal);
}

void oc_tools_await_work(oc_stream *waiter, const oc_work *work)
{
    pthread_mutex_lock(&lock);
    if (work->submission && waiter)
        wait_in(waiter, &work->submission->clock);
    else if (work->submission)
        join(&host_clock, &work->submission->clock);
    pthread_mutex_unlock(&lock);
}

void oc_tools_follow_context(oc_stream *waiter)
{
    pthread_mutex_lock(&lock);
    const stream_order *legacy = order_of(waiter->object.context->legacy_stream);
    if (legacy)
        wait_in(waiter, &legacy->all);
    pthread_mutex_unlock(&lock);
}

bool ocelot_operation_follows(const ocelot_operation *operation, uint64_t stream, uint64_t position)
{
    return has_reached(&((const submission *)operation)->clock, stream, position);
}

bool ocelot_host_follows(uint64_t stream, uint64_t position)
{
    pthread_mutex_lock(&lock);
    bool follows = has_reached(&host_clock, stream, position);
    pthread_mutex_unlock(&lock);
    return follows;
}

static void settle(submission *item)
{
    if (item && item->is_pending) {
        item->is_pending = false;
        pending--;
    }
}

void oc_tools_forget_work(oc_work *work)
{
    settle(work->submission);
    free(work->submission->clock.positions);
    free(work->submission);
}

void oc_tools_forget_stream(void *stream)
{
    stream_order *order = ((oc_stream *)stream)->order;
    if (!order)
        return;
    free(order->clock.positions);
    free(order->blocking.positions);
    free(order->all.positions);
    free(order);
}

/* Running */

static ocelot_region show_region(const oc_region *region)
{
    oc_allocation found;
    bool is_device = oc_memory_find(region->address, &found) && !oc_memory_is_host(found.kind);
    return (ocelot_region){(uintptr_t)region->address, region->row_pitch, region->slice_pitch, is_device};
}

static void show_box(ocelot_operation *shown, oc_extent extent, const oc_region *to, ocelot_region *region)
{
    *region = show_region(to);
    shown->to = region;
    shown->width_bytes = extent.width_bytes;
    shown->height = extent.height;
    shown->depth = extent.depth;
}

static void describe(const oc_work *work, ocelot_operation *shown, ocelot_region regions[2])
{
    if (work->type == &oc_kernel_work_type) {
        shown->kind = OCELOT_OPERATION_KERNEL;
    } else if (work->type == &oc_copy_type) {
        const oc_copy *copy = &((const oc_copy_work *)work)->copy;
        shown->kind = OCELOT_OPERATION_COPY;
        show_box(shown, copy->extent, &copy->to, &regions[0]);
        regions[1] = show_region(&copy->from);
        shown->from = &regions[1];
    } else if (work->type == &oc_fill_type) {
        const oc_fill *fill = &((const oc_fill_work *)work)->fill;
        shown->kind = OCELOT_OPERATION_FILL;
        show_box(shown, fill->extent, &fill->to, &regions[0]);
        shown->value = fill->value;
        shown->value_bytes = fill->element_bytes;
    } else if (work->type == &oc_host_function_type || work->type == &oc_stream_callback_type) {
        shown->kind = OCELOT_OPERATION_HOST_FUNCTION;
    } else if (work->type == &oc_mark_type) {
        shown->kind = OCELOT_OPERATION_EVENT;
    } else if (work->type == &oc_task_type) {
        shown->kind = OCELOT_OPERATION_LIBRARY;
        shown->function = ((const oc_task *)work)->name;
    }
}

oc_result oc_tools_run_work(oc_work *work, oc_context *context)
{
    const submission *outer = current, *origin = work->submission ? work->submission : outer;
    submission run = {0};
    ocelot_region regions[2];
    if (origin)
        run = (submission){.shown = {.stream = origin->shown.stream,
                                     .is_default_stream = origin->shown.is_default_stream,
                                     .position = origin->shown.position,
                                     .call = origin->shown.call,
                                     .caller = origin->shown.caller},
                           .clock = origin->clock};
    run.shown.device = context->device;
    describe(work, &run.shown, regions);
    if (!work->submission && run.shown.kind == OCELOT_OPERATION_OTHER)
        return work->type->run(work, context); /* one stream's wait for another, or the like */
    if (run.shown.kind == OCELOT_OPERATION_HOST_FUNCTION) {
        pthread_mutex_lock(&lock); /* it may well tell the host that its turn has come */
        join(&host_clock, &run.clock);
        pthread_mutex_unlock(&lock);
    }
    current = &run;
    run.shown.start_ns = oc_now_ns();
    OC_NOTIFY(on_operation, &run.shown);
    oc_result result = work->type->run(work, context);
    run.shown.result = (int)result;
    run.shown.end_ns = oc_now_ns();
    OC_NOTIFY(on_operation_end, &run.shown);
    current = outer;
    settle(work->submission);
    return result;
}

void oc_tools_use_operand(const oc_task_operand *operand, bool is_valid)
{
    ocelot_library_operand shown = {
        .name = operand->name,
        .region = show_region(
            &(oc_region){(uint8_t *)operand->address, operand->row_pitch, operand->slice_pitch, true}),
        .width_bytes = operand->extent.width_bytes,
        .height = operand->extent.height,
        .depth = operand->extent.depth,
        .reads = operand->access & OC_ACCESS_READ,
        .writes = operand->access & OC_ACCESS_WRITE,
        .is_valid = is_valid};
    if (current)
        OC_NOTIFY(on_library_operand, &current->shown, &shown);
}

const ocelot_operation *oc_current_operation(void)
{
    return current ? &current->shown : NULL;
}

uint64_t oc_operations_awaited_at_exit(void)
{
    is_exiting = true;
    return (uint64_t)OC_MAX(atomic_load(&pending), 0);
}
