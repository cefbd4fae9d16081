/* Streams: queues of work that run in order, and apart from each other and from the host.
 *
 * A position counts a stream's items from 1, and is reached when that many have run. */
#ifndef OC_RUNTIME_DEVICE_STREAM_H
#define OC_RUNTIME_DEVICE_STREAM_H

#include "runtime/device/work.h"

#include <pthread.h>

enum { OC_STREAM_NON_BLOCKING = 1 }; /* not ordered with the context's legacy stream */

typedef struct oc_stream oc_stream;

typedef struct oc_capture oc_capture;

struct oc_stream {
    oc_object object;
    unsigned flags;
    int priority;
    uint64_t id;
    _Atomic(oc_capture *) capture; /* null unless it is capturing */
    struct {
        uint64_t access_policy[4];
        int synchronization_policy, domain, domain_map;
    } hints; /* only kept for the program to read back */

    /* The rest is under OC_LOCK_STREAMS. */
    oc_work *first, *last;
    uint64_t submitted, completed;
    bool running;               /* some thread is working through the queue */
    bool noticed;               /* the watcher has seen it wait for a thread */
    uint64_t legacy_awaited;    /* this stream already waits for that position of the legacy stream */
    uint64_t awaited_by_legacy; /* and the legacy stream for this position */
    uint64_t wake_at;           /* the earliest position for which a thread sleeps, or 0 */
    pthread_cond_t progress;
    oc_stream *next_busy, **busy_link;
    struct oc_stream_order *order; /* for tools */
};

extern const oc_object_type oc_stream_type;

oc_result oc_stream_create(oc_context *context, unsigned flags, int priority, oc_stream **stream);

/* A non-blocking stream with no handle: the caller has the reference. */
oc_result oc_stream_create_private(oc_context *context, oc_stream **stream);

/* The calling thread's own default stream in a context. */
oc_result oc_stream_per_thread(oc_context *context, oc_stream **stream);

/* Queues or captures the work, and takes the caller's reference, even on failure. Null work, from a failed
 * oc_work_create, gives OC_CUDA_OUT_OF_MEMORY. `position` may be null. */
oc_result oc_stream_submit(oc_stream *stream, void *work, uint64_t *position);

/* Makes the stream's later work wait for a position of another. */
oc_result oc_stream_follow(oc_stream *stream, oc_stream *other, uint64_t position);

bool oc_stream_is_idle(oc_stream *stream);

/* These write out what kernels have printed, and return the context's fault if it has one. The waiting thread
 * runs the work itself if no other has started it. A query returns OC_CUDA_NOT_READY rather than wait. */
oc_result oc_stream_wait(oc_stream *stream, uint64_t position);
oc_result oc_stream_query(oc_stream *stream, uint64_t position);
oc_result oc_context_synchronize(oc_context *context);

/* The same, for a caller that itself tells tools what has been waited for. Those above mean all the stream's
 * work. */
oc_result oc_stream_wait_quietly(oc_stream *stream, uint64_t position);
oc_result oc_stream_query_quietly(oc_stream *stream, uint64_t position);

/* The position of all work so far. The legacy stream's covers that of the blocking streams; on a card
 * theirs does not cover its. */
oc_result oc_stream_end(oc_stream *stream, uint64_t *position);

/* The position that the next work would wait for, which does cover the legacy stream's. */
oc_result oc_stream_next_start(oc_stream *stream, uint64_t *position);

oc_result oc_stream_synchronize(oc_stream *stream);

/* Waits until no stream has work, and calls the function before any gets more. */
oc_result oc_streams_run_alone(oc_result (*function)(void *argument), void *argument);

#endif
