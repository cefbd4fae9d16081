// flags:
// Orders that hold, or do not, without an explicit wait. Each scene delays the work that may come first.
#include "graphs.h"

#include <csignal>
#include <unistd.h>

static unsigned *pinned;

static void delay(cudaStream_t where)
{
    CHECK(cudaLaunchHostFunc(
        where, [](void *) { usleep(20000); }, nullptr));
}

static void branches_follow_the_legacy_stream()
{
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t idle;
    CHECK(cudaGraphAddEmptyNode(&idle, graph, nullptr, 0));
    add_digit(graph, 2);
    cudaGraphExec_t exec = instantiate(graph);
    delay(0);
    append<<<1, 1>>>(number, 1);
    run("a graph's second branch", exec);
}

__global__ void wait_and_append(volatile unsigned *words)
{
    while (!words[1])
        ;
    words[0] = 1;
}

// Whether the call waits for a kernel that a timer's signal releases, and what it says.
template <class Call> static void waits(const char *what, cudaStream_t busy, Call call)
{
    pinned[0] = pinned[1] = 0;
    wait_and_append<<<1, 1, 0, busy>>>(pinned);
    signal(SIGALRM, [](int) { pinned[1] = 1; });
    alarm(1);
    cudaError_t status = call();
    printf("%s: %s, waited %u\n", what, cudaGetErrorName(status), pinned[0]);
    alarm(0);
    pinned[1] = 1;
    CHECK(cudaDeviceSynchronize());
}

static void blocking_streams_and_the_legacy_stream()
{
    cudaStream_t other;
    cudaEvent_t event;
    CHECK(cudaStreamCreate(&other));
    CHECK(cudaEventCreate(&event));
    waits("a wait for a new stream", 0, [&] { return cudaStreamSynchronize(other); });
    waits("a wait for an idle stream", 0, [] { return cudaStreamSynchronize(stream); });
    waits("a query of an idle stream", 0, [] { return cudaStreamQuery(stream); });
    waits("an event in an idle stream", 0,
          [&] { return cudaEventRecord(event, stream), cudaEventQuery(event); });
    waits("a wait for an old event", 0,
          [&] { return cudaStreamWaitEvent(stream, event), cudaStreamQuery(stream); });
    waits("a wait for the legacy stream", stream, [] { return cudaStreamSynchronize(0); });
    waits("a query of the legacy stream", stream, [] { return cudaStreamQuery(0); });
    waits("a query of the thread's stream", 0, [] { return cudaStreamQuery(cudaStreamPerThread); });

    CHECK(cudaEventRecord(event, other));
    delay(stream);
    append<<<1, 1, 0, stream>>>(number, 1);
    CHECK(cudaStreamWaitEvent(0, event));
    append<<<1, 1, 0, other>>>(number, 2);
    show("a wait in the legacy stream");
}

static void copies_within_the_host_are_synchronous()
{
    pinned[0] = 1, pinned[1] = 0;
    delay(stream);
    CHECK(cudaMemcpyAsync(pinned + 1, pinned, 4, cudaMemcpyHostToHost, stream));
    printf("pinned to pinned: %u\n", pinned[1]);
}

int main()
{
    start();
    CHECK(cudaMallocHost(&pinned, 8));
    branches_follow_the_legacy_stream();
    blocking_streams_and_the_legacy_stream();
    copies_within_the_host_are_synchronous();
}
