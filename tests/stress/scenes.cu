// flags: -lcuda -Xlinker --export-dynamic
// A program that is hard on its CUDA runtime. Its argument names a scene, and test_stress.py judges it.
#include <cuda.h>
#include <cuda_runtime.h>

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define MUST(call) \
    do { \
        if (int result = (call)) { \
            printf("line %d: %s gave %d\n", __LINE__, #call, result); \
            exit(1); \
        } \
    } while (0)

#define TRY(call) \
    do { \
        if (int result = (call)) \
            return result; \
    } while (0)

#define SCENE(name) extern "C" void scene_##name()

enum { BLOCKS = 4, THREADS = 64, WORDS = BLOCKS * THREADS, WRONG = 99 };

__device__ unsigned total;

__global__ void add(int *words, int amount)
{
    words[blockIdx.x * blockDim.x + threadIdx.x] += amount;
}

__global__ void tally()
{
    free(malloc(16));
    atomicAdd(&total, 1);
}

__global__ void spin(volatile int *flags)
{
    flags[0] = 1;
    while (!flags[1])
        continue;
}

static const char module_format[] =
    ".version 7.0\n.target sm_75\n.address_size 64\n.global .u32 amount = %d;\n.const .u32 unused[8];\n"
    ".entry add(.param .u64 words) { .reg .b64 p; .reg .b32 v; ld.param.u64 p, [words];\n"
    "ld.global.u32 v, [amount]; red.global.add.u32 [p], v; }\n";

static int add_through_a_module(int *words, int amount, cudaStream_t stream)
{
    char text[sizeof module_format + 16];
    CUmodule module;
    CUfunction function;
    void *arguments[] = {&words};
    snprintf(text, sizeof text, module_format, amount);
    TRY(cuModuleLoadData(&module, text));
    TRY(cuModuleGetFunction(&function, module, "add"));
    TRY(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
    TRY(cuStreamSynchronize(stream));
    return cuModuleUnload(module);
}

static int add_through_a_graph(int *words, int amount, cudaStream_t stream)
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    TRY(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    add<<<BLOCKS, THREADS, 0, stream>>>(words, amount);
    TRY(cudaStreamEndCapture(stream, &graph));
    TRY(cudaGetLastError());
    TRY(cudaGraphInstantiate(&executable, graph));
    TRY(cudaGraphLaunch(executable, stream));
    TRY(cudaGraphExecDestroy(executable));
    return cudaGraphDestroy(graph);
}

// A little of everything. Returns 0, the first error, or WRONG.
static int errand()
{
    cudaStream_t first, second;
    cudaEvent_t event;
    int *words, *copy, host[WORDS], called = 0;
    TRY(cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking));
    TRY(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
    TRY(cudaEventCreate(&event));
    TRY(cudaMalloc(&words, sizeof host));
    TRY(cudaMemsetAsync(words, 0, sizeof host, first));
    add<<<BLOCKS, THREADS, 0, first>>>(words, 1);
    TRY(cudaGetLastError());
    tally<<<2, 2, 0, cudaStreamPerThread>>>();
    TRY(cudaGetLastError());
    TRY(add_through_a_module(words, 10, first));
    TRY(add_through_a_graph(words, 100, first));
    TRY(cudaEventRecord(event, first));
    TRY(cudaStreamWaitEvent(second, event));
    TRY(cudaMallocAsync(&copy, sizeof host, second));
    TRY(cudaMemcpyAsync(copy, words, sizeof host, cudaMemcpyDeviceToDevice, second));
    TRY(cudaLaunchHostFunc(
        second, [](void *called) { ++*(int *)called; }, &called));
    TRY(cudaMemcpyAsync(host, copy, sizeof host, cudaMemcpyDeviceToHost, second));
    TRY(cudaFreeAsync(copy, second));
    TRY(cudaStreamSynchronize(second));
    TRY(cudaStreamSynchronize(cudaStreamPerThread));
    TRY(cudaFree(words));
    TRY(cudaEventDestroy(event));
    TRY(cudaStreamDestroy(first));
    TRY(cudaStreamDestroy(second));
    return host[0] == 111 && host[WORDS - 1] == 101 && called == 1 ? 0 : WRONG;
}

static pthread_t start(void *(*run)(void *), void *argument = nullptr)
{
    pthread_t thread;
    MUST(pthread_create(&thread, nullptr, run, argument));
    return thread;
}

// Threads

enum { HOST_THREADS = 12, ROUNDS = 25 };
static int *common_words;
static cudaStream_t common_stream;
static cudaEvent_t common_event;
static pthread_barrier_t errands_done;

static void add_in_common(int round)
{
    add<<<BLOCKS, THREADS, 0, round % 2 ? common_stream : nullptr>>>(common_words, 1);
    MUST(cudaEventRecord(common_event, common_stream));
}

// Synchronising the device would break another thread's capture, so that comes last.
static void *run_errands(void *)
{
    for (int round = 0; round < ROUNDS; round++) {
        MUST(errand());
        add_in_common(round);
        MUST(round % 3 ? cudaEventSynchronize(common_event) : cudaStreamSynchronize(common_stream));
    }
    pthread_barrier_wait(&errands_done);
    for (int round = 0; round < ROUNDS; round++) {
        add_in_common(round);
        MUST(cudaDeviceSynchronize());
    }
    return nullptr;
}

SCENE(threads)
{
    pthread_t all[HOST_THREADS];
    unsigned tallied;
    MUST(cudaMallocManaged(&common_words, WORDS * sizeof(int)));
    MUST(cudaMemset(common_words, 0, WORDS * sizeof(int)));
    MUST(cudaStreamCreate(&common_stream));
    MUST(cudaEventCreate(&common_event));
    MUST(pthread_barrier_init(&errands_done, nullptr, HOST_THREADS));
    for (pthread_t &thread : all)
        thread = start(run_errands);
    for (pthread_t thread : all)
        pthread_join(thread, nullptr);
    MUST(cudaMemcpyFromSymbol(&tallied, total, sizeof tallied));
    printf("%d launches, %u tallied\n", common_words[WORDS - 1], tallied);
}

// Forks

// The child's status, or 128 and the signal that killed it.
template <typename Work> static int in_a_child(Work work)
{
    fflush(stdout);
    if (fork() == 0) {
        alarm(30);
        _exit(work() & 127);
    }
    int status;
    wait(&status);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static volatile int *spinning_kernel()
{
    int *flags;
    MUST(cudaMallocHost(&flags, 2 * sizeof *flags));
    flags[0] = flags[1] = 0;
    spin<<<BLOCKS, THREADS>>>(flags);
    while (!*(volatile int *)flags)
        usleep(100);
    return flags;
}

SCENE(fork_during_a_kernel)
{
    volatile int *flags = spinning_kernel();
    printf("child: %d\n", in_a_child([] {
               bool told = cudaDeviceSynchronize() && cudaGetLastError() == cudaErrorLaunchFailure;
               return told && cudaDeviceReset() == cudaSuccess ? errand() : WRONG;
           }));
    flags[1] = 1;
    printf("parent: %d\n", cudaDeviceSynchronize() || errand());
}

// Another thread has a kernel prepared for one block shape after another, and never runs it.
SCENE(fork_during_preparation)
{
    static volatile int shape;
    int failures = 0;
    MUST(cudaMalloc(&common_words, 4096));
    MUST(cudaStreamCreateWithFlags(&common_stream, cudaStreamNonBlocking));
    for (int round = 1; round <= 6 && !failures; round++) {
        pthread_t other = start([](void *) -> void * {
            cudaGraph_t graph;
            MUST(cudaStreamBeginCapture(common_stream, cudaStreamCaptureModeRelaxed));
            shape = shape + 1;
            add<<<1, shape, 0, common_stream>>>(common_words, 1);
            MUST(cudaStreamEndCapture(common_stream, &graph) || cudaGraphDestroy(graph));
            return nullptr;
        });
        while (shape < round)
            usleep(10);
        usleep(300 * round);
        failures += in_a_child(errand) != 0;
        pthread_join(other, nullptr);
    }
    printf("%d children failed\n", failures);
}

// The graph is longer than a stream's queue, so its launch cannot return while its first node runs.
SCENE(fork_during_a_graphs_launch)
{
    static volatile bool has_begun, may_end;
    static cudaGraphExec_t executable;
    cudaGraph_t graph;
    cudaGraphNode_t last;
    cudaHostNodeParams hold = {[](void *) {
        for (has_begun = true; !may_end;)
            usleep(100);
    }};
    MUST(cudaEventCreate(&common_event));
    MUST(cudaGraphCreate(&graph, 0));
    MUST(cudaGraphAddHostNode(&last, graph, nullptr, 0, &hold));
    for (int i = 0; i < 5000; i++)
        MUST(cudaGraphAddEventRecordNode(&last, graph, &last, 1, common_event));
    MUST(cudaGraphInstantiate(&executable, graph));
    pthread_t launcher = start([](void *) -> void * {
        MUST(cudaGraphLaunch(executable, nullptr));
        return nullptr;
    });
    while (!has_begun)
        usleep(100);
    printf("child: %d\n", in_a_child([] {
               bool told =
                   !cudaDeviceReset() && cudaGraphLaunch(executable, nullptr) == cudaErrorIllegalState;
               return told && cudaGetLastError() && !cudaGraphExecDestroy(executable) ? errand() : WRONG;
           }));
    may_end = true;
    pthread_join(launcher, nullptr);
    printf("parent: %d\n", cudaGraphLaunch(executable, nullptr) || cudaDeviceSynchronize());
}

// Leaving

SCENE(return_during_a_kernel)
{
    spinning_kernel();
    add<<<BLOCKS, THREADS>>>(nullptr, 1); // never starts
    puts("leaving");
}

SCENE(exit_while_others_work)
{
    static volatile int rounds;
    for (int i = 0; i < 4; i++)
        start([](void *) -> void * {
            while (errand() == 0)
                rounds = rounds + 1;
            return nullptr;
        });
    while (rounds < 8)
        usleep(100);
    puts("leaving");
    exit(0);
}

// The last destructor runs after the kernels are unregistered, as another thread might.
static bool has_last_errand;

__attribute__((destructor(101))) static void run_last_errand()
{
    if (has_last_errand)
        printf("%d\n", errand());
}

SCENE(launch_after_unregistering)
{
    has_last_errand = true;
    printf("%d\n", errand());
}

// Another thread has one kernel compiled after another, and goes on after the exit handlers.
static volatile int compiled_kernels;

__attribute__((destructor(101))) static void await_more_kernels()
{
    for (int last = compiled_kernels; last && compiled_kernels < last + 3;)
        usleep(100);
}

SCENE(exit_during_compilations)
{
    MUST(cudaMalloc(&common_words, 4096));
    start([](void *) -> void * {
        CUmodule module;
        CUfunction function;
        char text[sizeof module_format + 16];
        void *arguments[] = {&common_words};
        MUST(cudaSetDevice(0));
        for (;; compiled_kernels = compiled_kernels + 1) {
            snprintf(text, sizeof text, module_format, compiled_kernels);
            MUST(cuModuleLoadData(&module, text) || cuModuleGetFunction(&function, module, "add"));
            MUST(cuLaunchKernel(function, 1, 1, 1, compiled_kernels % 1024 + 1, 1, 1, 0, 0, arguments, 0));
            MUST(cuCtxSynchronize());
        }
    });
    while (!compiled_kernels)
        usleep(100);
    puts("leaving");
}

static volatile int *interrupted_flags;

SCENE(await_interruption)
{
    interrupted_flags = spinning_kernel();
    MUST(write(STDOUT_FILENO, "ready\n", 6) != 6);
    printf("resumed: %d\n", cudaDeviceSynchronize());
}

SCENE(handle_interruption)
{
    signal(SIGINT, [](int) { interrupted_flags[1] = 1; });
    scene_await_interruption();
}

SCENE(exit_on_interruption)
{
    signal(SIGINT, [](int) { exit(3); });
    scene_await_interruption();
}

// Memory

static size_t memory_bytes(bool resident)
{
    size_t pages[2] = {};
    FILE *in = fopen("/proc/self/statm", "r");
    MUST(fscanf(in, "%zu %zu", &pages[0], &pages[1]) != 2);
    fclose(in);
    return pages[resident] * getpagesize();
}

static void leave_room(size_t room_bytes)
{
    struct rlimit limit = {memory_bytes(false) + room_bytes, RLIM_INFINITY};
    MUST(setrlimit(RLIMIT_AS, &limit));
}

SCENE(fill_the_device)
{
    static void *pieces[1024];
    int count = 0, result;
    MUST(errand());
    leave_room(256 << 20);
    while (!(result = cudaMalloc(&pieces[count], 1 << 20)))
        count++;
    printf("%s, then ", cudaGetErrorName(cudaGetLastError()));
    while (count)
        MUST(cudaFree(pieces[--count]));
    printf("%d\n", errand());
}

// Returns whether the errand succeeded. It may fail for lack of memory, and in no other way.
template <typename Hardship> static bool errand_survives(size_t step, Hardship hardship)
{
    int status = in_a_child([&] {
        hardship();
        return errand();
    });
    if (status != 0 && status != cudaErrorMemoryAllocation)
        printf("step %zu: status %d\n", step, status);
    return status == 0;
}

SCENE(ration_memory)
{
    int outcomes[2] = {};
    for (size_t room_bytes = 16 << 10; room_bytes < 1 << 30; room_bytes += room_bytes / 4)
        outcomes[errand_survives(room_bytes, [&] { leave_room(room_bytes); })]++;
    printf("some failed: %d, some succeeded: %d\n", outcomes[0] > 0, outcomes[1] > 0);
}

// Under saboteur.c, each allocation in turn is the one that fails.
SCENE(fail_each_allocation)
{
    int *countdown = (int *)dlsym(RTLD_DEFAULT, "allocations_before_failure"), outcomes[2] = {};
    for (int step = 1, streak = 0; streak < 40; step++) {
        bool succeeded = errand_survives(step, [&] { *countdown = step; });
        streak = succeeded ? streak + 1 : 0;
        outcomes[succeeded]++;
    }
    printf("some failed: %d, some succeeded: %d\n", outcomes[0] > 0, outcomes[1] > 0);
}

// Prints how much the process, and what it has from malloc, grow after the first tenth.
template <typename Work> static void repeat(int count, Work work)
{
    size_t early_bytes = 0, early_heap_bytes = 0;
    MUST(cudaMallocManaged(&common_words, WORDS * sizeof(int)));
    common_words[0] = 0;
    for (int i = 0; i < count; i++) {
        if (i == count / 10) {
            early_bytes = memory_bytes(true);
            early_heap_bytes = mallinfo2().uordblks;
        }
        work(i);
    }
    MUST(cudaDeviceSynchronize());
    printf("%d %ld %ld\n", common_words[0], (long)(memory_bytes(true) - early_bytes),
           (long)(mallinfo2().uordblks - early_heap_bytes));
}

SCENE(launches)
{
    repeat(1000000, [](int) { add<<<1, 1>>>(common_words, 1); });
}

SCENE(modules)
{
    repeat(10000, [](int) { MUST(add_through_a_module(common_words, 1, nullptr)); });
}

// The program's own handlers and libraries

static char *guarded_page;
static volatile int host_faults;

// As a garbage collector's write barrier does.
static void install_handler()
{
    struct sigaction action = {};
    action.sa_flags = SA_SIGINFO;
    action.sa_sigaction = [](int, siginfo_t *info, void *) {
        if (info->si_addr != guarded_page)
            _exit(WRONG);
        host_faults = host_faults + 1;
        mprotect(guarded_page, 1, PROT_READ | PROT_WRITE);
    };
    sigaction(SIGSEGV, &action, nullptr);
}

static void fault_on_both_sides()
{
    guarded_page = (char *)mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int round = 0; round < 3; round++) {
        mprotect(guarded_page, 1, PROT_NONE);
        *(volatile char *)guarded_page = 1;
        add<<<BLOCKS, THREADS>>>(nullptr, 1);
        printf("%s, %d on the host\n", cudaGetErrorName(cudaDeviceSynchronize()), host_faults);
        MUST(cudaDeviceReset());
    }
}

SCENE(handler_first)
{
    install_handler();
    MUST(errand());
    fault_on_both_sides();
}

SCENE(handler_later)
{
    MUST(errand());
    add<<<BLOCKS, THREADS>>>((int *)calloc(WORDS, sizeof(int)), 1);
    MUST(cudaDeviceSynchronize());
    install_handler();
    fault_on_both_sides();
}

// Sets an option that Ocelot sets too, and shuts LLVM down between kernels.
SCENE(own_llvm)
{
    void *llvm = dlopen(getenv("OWN_LLVM"), RTLD_NOW | RTLD_GLOBAL);
    MUST(!llvm);
    const char *options[] = {"program", "-enable-misched=true"};
    ((void (*)(int, const char **, const char *))dlsym(llvm, "LLVMParseCommandLineOptions"))(2, options, "");
    void *context = ((void *(*)())dlsym(llvm, "LLVMContextCreate"))();
    MUST(errand());
    ((void (*)(void *))dlsym(llvm, "LLVMContextDispose"))(context);
    ((void (*)())dlsym(llvm, "LLVMShutdown"))();
    add<<<1, 7>>>((int *)calloc(WORDS, sizeof(int)), 1);
    printf("%d\n", cudaDeviceSynchronize());
}

SCENE(one_errand)
{
    printf("%d\n", errand());
}

int main(int, char **words)
{
    char name[64];
    snprintf(name, sizeof name, "scene_%s", words[1]);
    ((void (*)())dlsym(RTLD_DEFAULT, name))();
    return 0;
}
