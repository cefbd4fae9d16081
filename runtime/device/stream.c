/* Runs the queues of streams.
 *
 * No thread belongs to a stream. One that waits for queued work runs it, so a launch followed by a
 * synchronisation involves no other thread and no system call. For work that nobody waits for, one of our own
 * threads, the watcher, looks at the busy streams at every tick. When it finds one still unattended after a
 * whole tick it runs that, and another thread takes over the watch. The watch ends after a tick with no
 * submission. */
#include "runtime/device/stream.h"

#include "runtime/device/capture.h"
#include "runtime/device/host.h"
#include "runtime/device/memory_pool.h"
#include "runtime/tools/hooks.h"

#include <sched.h>
#include <stdlib.h>

enum {
    TICK_NS = 100000,
    CALM_TICK_NS = 1000000,
    CALM_TICKS = 16,
    FLUSH_DELAY_NS = 50000000, /* long enough for what the host prints after a launch to come first */
    MOST_RUNNERS = 128,        /* as many streams as a card runs at once */
    MOST_QUEUED = 4096, /* beyond this the submitter waits, so memory does not grow with the launch count */
};

/* All under OC_LOCK_STREAMS. */
static oc_stream *busy; /* those with unfinished work; the list holds a reference to each */
static unsigned runners, idle_runners;
static bool watched;     /* a thread is watching, or has been summoned to */
static bool summoned;    /* and has not yet answered */
static bool submissions; /* since the last tick */
static pthread_cond_t summons = PTHREAD_COND_INITIALIZER, alarm_bell = PTHREAD_COND_INITIALIZER;

const oc_object_type oc_stream_type = {sizeof(oc_stream), oc_tools_forget_stream};

oc_result oc_stream_create(oc_context *context, unsigned flags, int priority, oc_stream **stream)
{
    oc_stream *created = oc_object_create(&oc_stream_type, context);
    OC_REQUIRE(created, OUT_OF_MEMORY);
    created->flags = flags;
    created->priority = priority;
    created->id = oc_unique_id();
    created->progress = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    *stream = created;
    return OC_CUDA_SUCCESS;
}

oc_result oc_stream_create_private(oc_context *context, oc_stream **stream)
{
    OC_CHECK(oc_stream_create(context, OC_STREAM_NON_BLOCKING, 0, stream));
    oc_object_close(oc_object_retain(*stream));
    return OC_CUDA_SUCCESS;
}

static void *serve(void *unused);

/* Threads do not survive a fork. Work that one of them had begun is lost, which fails its context. */
static void recover_in_child(void)
{
    runners = idle_runners = 0;
    watched = summoned = false;
    summons = alarm_bell = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    for (oc_stream *stream = busy; stream; stream = stream->next_busy) {
        if (stream->running)
            oc_context_fail(stream->object.context, OC_CUDA_LAUNCH_FAILED);
        stream->running = false;
        stream->progress = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    }
}

static void summon_watcher(void)
{
    static bool guards_fork;
    if (watched)
        return;
    if (!guards_fork)
        guards_fork = pthread_atfork(NULL, NULL, recover_in_child) == 0;
    if (idle_runners)
        pthread_cond_signal(&summons);
    else if (runners < MOST_RUNNERS && oc_thread_start("ocelot-stream", serve, NULL))
        runners++;
    else
        return; /* the next thread to finish will watch, and waiters help themselves */
    watched = summoned = true;
}

static void mark_busy(oc_stream *stream)
{
    stream->next_busy = busy;
    stream->busy_link = &busy;
    if (busy)
        busy->busy_link = &stream->next_busy;
    busy = oc_object_retain(stream);
}

static void mark_idle(oc_stream *stream)
{
    *stream->busy_link = stream->next_busy;
    if (stream->next_busy)
        stream->next_busy->busy_link = stream->busy_link;
    stream->busy_link = NULL;
    oc_object_release(stream);
}

static void wake_waiters(oc_stream *stream)
{
    if (stream->wake_at)
        pthread_cond_broadcast(&stream->progress);
    stream->wake_at = 0;
}

/* Runs an unattended stream up to a position, giving up the lock meanwhile. The caller holds a reference. */
static void drain(oc_stream *stream, uint64_t position)
{
    stream->running = true;
    while (stream->first && stream->completed < position) {
        oc_work *work = stream->first;
        oc_unlock(OC_LOCK_STREAMS);
        oc_work_run(work, stream->object.context);
        oc_lock(OC_LOCK_STREAMS);
        stream->first = work->next;
        oc_unlock(OC_LOCK_STREAMS);
        oc_work_release(work);
        oc_lock(OC_LOCK_STREAMS);
        if (++stream->completed >= stream->wake_at)
            wake_waiters(stream);
    }
    stream->running = stream->noticed = false;
    wake_waiters(stream);
    if (stream->first)
        summon_watcher();
    else
        mark_idle(stream);
}

/* Returns a stream that has been unattended for a tick, or null when there is nothing to watch for. */
static oc_stream *watch(void)
{
    for (uint64_t fruitless_ticks = 0;;) {
        oc_stream *overdue = NULL;
        unsigned unattended = 0;
        for (oc_stream *stream = busy; stream; stream = stream->next_busy) {
            if (stream->running)
                continue;
            if (stream->noticed)
                overdue = stream; /* the last in the list is the oldest */
            stream->noticed = true;
            unattended++;
        }
        if (overdue || (!unattended && !submissions)) {
            watched = false;
            if (unattended > 1)
                summon_watcher();
            return overdue;
        }
        submissions = false;
        /* A program that always synchronises is watched less closely, since each tick interrupts a worker. */
        bool calm = !unattended && ++fruitless_ticks > CALM_TICKS;
        oc_lock_wait_until(OC_LOCK_STREAMS, &alarm_bell, oc_now_ns() + (calm ? CALM_TICK_NS : TICK_NS));
    }
}

/* A card writes out what kernels have printed in time, even if the program never synchronises. */
static void flush_unasked(oc_context *context)
{
    oc_unlock(OC_LOCK_STREAMS);
    oc_lock(OC_LOCK_CONTEXTS);
    if (context->active)
        oc_services_flush(context->services);
    oc_unlock(OC_LOCK_CONTEXTS);
    oc_lock(OC_LOCK_STREAMS);
}

/* `served` is the context whose work this thread last ran, or null. */
static void await_summons(oc_context *served)
{
    for (idle_runners++; !summoned;) {
        if (!served) {
            oc_lock_wait(OC_LOCK_STREAMS, &summons);
        } else if (!oc_lock_wait_until(OC_LOCK_STREAMS, &summons, oc_now_ns() + FLUSH_DELAY_NS)) {
            flush_unasked(served);
            served = NULL;
        }
    }
    idle_runners--;
    summoned = false;
}

static void *serve(void *unused)
{
    oc_lock(OC_LOCK_STREAMS);
    for (oc_context *served = NULL;;) {
        await_summons(served);
        for (oc_stream *stream; (stream = watch());) {
            served = stream->object.context;
            drain(oc_object_retain(stream), UINT64_MAX);
            oc_object_release(stream);
            if (watched)
                break;
            watched = true;
        }
    }
    return unused;
}

/* With the lock held. */
static void reach(oc_stream *stream, uint64_t position)
{
    oc_object_retain(stream);
    while (stream->completed < position && stream->busy_link) {
        if (stream->running) {
            stream->wake_at = stream->wake_at ? OC_MIN(stream->wake_at, position) : position;
            oc_lock_wait(OC_LOCK_STREAMS, &stream->progress);
        } else {
            drain(stream, position);
        }
    }
    oc_object_release(stream);
}

static void append(oc_stream *stream, oc_work *work)
{
    if (stream->first)
        stream->last->next = work;
    else
        stream->first = work;
    stream->last = work;
    stream->submitted++;
    if (!stream->busy_link)
        mark_busy(stream);
    submissions = true;
    if (!stream->running)
        summon_watcher();
}

typedef struct {
    oc_work work;
    oc_stream *other;
    uint64_t position;
} follow_work;

static oc_result run_follow(oc_work *work, oc_context *context)
{
    (void)context;
    OC_HOLD(OC_LOCK_STREAMS);
    reach(((follow_work *)work)->other, ((follow_work *)work)->position);
    return OC_CUDA_SUCCESS;
}

static void finish_follow(oc_work *work)
{
    oc_object_release(((follow_work *)work)->other);
}

static oc_result append_follow(oc_stream *stream, oc_stream *other, uint64_t position)
{
    static const oc_work_type type = {.run = run_follow, .finish = finish_follow};
    follow_work *follow = oc_work_create(&type, sizeof *follow);
    OC_REQUIRE(follow, OUT_OF_MEMORY);
    follow->other = oc_object_retain(other);
    follow->position = position;
    append(stream, &follow->work);
    return OC_CUDA_SUCCESS;
}

/* The legacy stream waits for the earlier work of all blocking streams. For any other, this does nothing. */
static oc_result follow_blocking_streams(oc_stream *stream)
{
    if (stream != stream->object.context->legacy_stream)
        return OC_CUDA_SUCCESS;
    for (oc_stream *other = busy; other; other = other->next_busy) {
        if (other == stream || other->object.context != stream->object.context ||
            other->flags & OC_STREAM_NON_BLOCKING || other->awaited_by_legacy == other->submitted)
            continue;
        OC_CHECK(append_follow(stream, other, other->submitted));
        other->awaited_by_legacy = other->submitted;
    }
    return OC_CUDA_SUCCESS;
}

/* For new work, the order holds in both directions. */
static oc_result order_with_legacy(oc_stream *stream)
{
    oc_stream *legacy = stream->object.context->legacy_stream;
    if (stream == legacy)
        return follow_blocking_streams(stream);
    if (stream->flags & OC_STREAM_NON_BLOCKING || !legacy ||
        OC_MAX(legacy->completed, stream->legacy_awaited) == legacy->submitted)
        return OC_CUDA_SUCCESS;
    OC_CHECK(append_follow(stream, legacy, legacy->submitted));
    stream->legacy_awaited = legacy->submitted;
    return OC_CUDA_SUCCESS;
}

/* Sets `*work` to null if the queue has taken it. */
static oc_result enqueue(oc_stream *stream, oc_work **work, uint64_t *position)
{
    OC_HOLD(OC_LOCK_STREAMS);
    if (stream->submitted - stream->completed >= MOST_QUEUED)
        reach(stream, stream->submitted - MOST_QUEUED / 2);
    OC_CHECK(order_with_legacy(stream));
    if (oc_tools_active())
        OC_CHECK(oc_tools_submit(stream, *work));
    if ((*work)->type->is_instant && !stream->busy_link) {
        oc_work_run(*work, stream->object.context);
    } else {
        append(stream, *work);
        *work = NULL;
    }
    if (position)
        *position = stream->submitted;
    return OC_CUDA_SUCCESS;
}

oc_result oc_stream_submit(oc_stream *stream, void *work, uint64_t *position)
{
    OC_REQUIRE(work, OUT_OF_MEMORY);
    if (stream->capture)
        return oc_capture_work(stream, work);
    oc_work *left_over = work;
    oc_result result = oc_capture_exclude(stream);
    if (result == OC_CUDA_SUCCESS)
        result = enqueue(stream, &left_over, position);
    oc_work_release(left_over);
    return result;
}

oc_result oc_stream_follow(oc_stream *stream, oc_stream *other, uint64_t position)
{
    OC_HOLD(OC_LOCK_STREAMS);
    OC_CHECK(follow_blocking_streams(stream));
    if (stream == other || other->completed >= position)
        return OC_CUDA_SUCCESS;
    return append_follow(stream, other, position);
}

bool oc_stream_is_idle(oc_stream *stream)
{
    OC_HOLD(OC_LOCK_STREAMS);
    return order_with_legacy(stream) == OC_CUDA_SUCCESS && !stream->busy_link;
}

static oc_result conclude(oc_context *context)
{
    if (context->active)
        oc_services_flush(context->services);
    oc_memory_pools_settle();
    return context->fault;
}

oc_result oc_stream_wait_quietly(oc_stream *stream, uint64_t position)
{
    oc_context *context = stream->object.context;
    oc_lock(OC_LOCK_STREAMS);
    reach(stream, position);
    oc_unlock(OC_LOCK_STREAMS);
    return conclude(context);
}

oc_result oc_stream_query_quietly(oc_stream *stream, uint64_t position)
{
    oc_lock(OC_LOCK_STREAMS);
    bool reached = stream->completed >= position || !stream->busy_link;
    if (!reached && !stream->running && !stream->noticed) {
        stream->noticed = true; /* the program polls, so it is not about to wait */
        summon_watcher();
        pthread_cond_signal(&alarm_bell);
    }
    oc_unlock(OC_LOCK_STREAMS);
    if (reached)
        return conclude(stream->object.context);
    sched_yield(); /* the workers need this processor more than the polling does */
    return OC_CUDA_NOT_READY;
}

oc_result oc_stream_wait(oc_stream *stream, uint64_t position)
{
    oc_object_retain(stream);
    oc_result result = oc_stream_wait_quietly(stream, position);
    if (oc_tools_active())
        oc_tools_await_stream(stream);
    oc_object_release(stream);
    return result;
}

oc_result oc_stream_query(oc_stream *stream, uint64_t position)
{
    oc_result result = oc_stream_query_quietly(stream, position);
    if (oc_tools_active() && result != OC_CUDA_NOT_READY)
        oc_tools_await_stream(stream);
    return result;
}

oc_result oc_stream_end(oc_stream *stream, uint64_t *position)
{
    OC_CHECK(oc_capture_exclude(stream));
    OC_HOLD(OC_LOCK_STREAMS);
    OC_CHECK(follow_blocking_streams(stream));
    *position = stream->submitted;
    return OC_CUDA_SUCCESS;
}

oc_result oc_stream_next_start(oc_stream *stream, uint64_t *position)
{
    OC_HOLD(OC_LOCK_STREAMS);
    OC_CHECK(order_with_legacy(stream));
    *position = stream->submitted;
    return OC_CUDA_SUCCESS;
}

oc_result oc_stream_synchronize(oc_stream *stream)
{
    uint64_t position;
    OC_CHECK(oc_stream_end(stream, &position));
    return oc_stream_wait(stream, position);
}

/* Waits only for work submitted before the call, so that other threads cannot keep it waiting for ever. */
static oc_result reach_all(const oc_context *context)
{
    enum { FEW = 16 };
    struct goal {
        oc_stream *stream;
        uint64_t position;
    } few[FEW], *goals = few;

    OC_HOLD(OC_LOCK_STREAMS);
    size_t count = 0;
    for (const oc_stream *stream = busy; stream; stream = stream->next_busy)
        count++;
    OC_REQUIRE(count <= FEW || (goals = calloc(count, sizeof *goals)), OUT_OF_MEMORY);
    count = 0;
    for (oc_stream *stream = busy; stream; stream = stream->next_busy)
        if (stream->object.context == context)
            goals[count++] = (struct goal){oc_object_retain(stream), stream->submitted};
    while (count--) {
        reach(goals[count].stream, goals[count].position);
        oc_object_release(goals[count].stream);
    }
    if (goals != few)
        free(goals);
    return OC_CUDA_SUCCESS;
}

oc_result oc_context_synchronize(oc_context *context)
{
    OC_CHECK(reach_all(context));
    if (oc_tools_active())
        oc_tools_await_context(context);
    return conclude(context);
}

oc_result oc_streams_run_alone(oc_result (*function)(void *argument), void *argument)
{
    OC_HOLD(OC_LOCK_STREAMS);
    while (busy)
        reach(busy, busy->submitted);
    return function(argument);
}
