// flags: -x c++ -lcublas -cudart shared -std=c++17
// Each function of cublas.h, called as NVIDIA declares it, does what its `_v2` twin does.
#include "verdict.h"
#include <cstring>
#include <cublas.h>
#include <utility>

const size_t SLICE_BYTES = 16384, BYTES = 13 * SLICE_BYTES;
static cublasHandle_t handle;
static char *memory, before[BYTES], after[BYTES];

// Gives each parameter a value of its own. Numbers grow fast enough to be valid leading dimensions.
template <class T> static T argument(const char *letters, int place)
{
    if constexpr (std::is_same_v<T, char>)
        return letters[place];
    else if constexpr (std::is_same_v<T, int>)
        return place * place + 2;
    else if constexpr (std::is_pointer_v<T>)
        return (T)(memory + SLICE_BYTES * place);
    else if constexpr (std::is_arithmetic_v<T>)
        return place + 0.5;
    else
        return {place + 0.25f, 0.5f - place};
}

// The same argument, as the word that the twin takes.
template <class T> static long modern(T &value)
{
    if constexpr (std::is_same_v<T, char>)
        return value == 'C' ? 2 : value == 'T' || value == 'u' || value == 'R';
    else if constexpr (std::is_same_v<T, int> || std::is_pointer_v<T>)
        return (long)value;
    else
        return (long)&value;
}

template <class Real> static void begin(const char *name)
{
    last_call = name;
    for (size_t i = 0; i < BYTES / sizeof(Real); i++)
        ((Real *)before)[i] = 1 + (i * i + i / 999) % 11;
    if (strstr(name, "rotm"))
        *(Real *)(before + 5 * SLICE_BYTES) = -1; // the flag of a full matrix
    memcpy(memory, before, BYTES);
}

// The twin has a further parameter for a result, or two for a trmm that is in place. Others ignore them.
static void expect_same(void *twin, long *w, size_t count, const void *result, size_t result_bytes)
{
    alignas(16) char theirs[16] = {0};
    EXPECT(!cublasGetError() && !cudaDeviceSynchronize());
    memcpy(after, memory, BYTES);
    EXPECT(memcmp(after, before, BYTES) || memcmp(result, theirs, result_bytes));
    memcpy(memory, before, BYTES);
    w[count] = result_bytes ? (long)theirs : w[count - 2];
    w[count + 1] = w[count - 1];
    EXPECT(!((int (*)(cublasHandle_t, ...))twin)(handle, w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8],
                                                 w[9], w[10], w[11], w[12]));
    EXPECT(!cudaDeviceSynchronize() && !memcmp(memory, after, BYTES) &&
           !memcmp(result, theirs, result_bytes));
}

template <class Result, class... Parameters>
static void compare_with(Result (*legacy)(Parameters...), void *twin, Parameters... arguments)
{
    long words[15] = {modern(arguments)...};
    if constexpr (std::is_void_v<Result>) {
        legacy(arguments...);
        expect_same(twin, words, sizeof...(arguments), "", 0);
    } else {
        Result result = legacy(arguments...);
        expect_same(twin, words, sizeof...(arguments), &result, sizeof result);
    }
}

template <class Result, class... Parameters, size_t... places>
static void compare(Result (*legacy)(Parameters...), void *twin, const char *letters,
                    std::index_sequence<places...>)
{
    compare_with(legacy, twin, argument<Parameters>(letters, places)...);
}

template <class Result, class... Parameters>
static std::index_sequence_for<Parameters...> places_of(Result (*)(Parameters...))
{
    return {};
}

#define ONE(Real, name, letters) \
    begin<Real>(#name), compare(cublas##name, (void *)cublas##name##_v2, letters, places_of(cublas##name))
#define BOTH(single, wide, letters) ONE(float, single, letters), ONE(double, wide, letters)
#define REAL(name, letters) BOTH(S##name, D##name, letters)
#define COMPLEX(name, letters) BOTH(C##name, Z##name, letters)
#define FOUR(name, letters) REAL(name, letters), COMPLEX(name, letters)

static void every_function()
{
    BOTH(Isamax, Idamax, ""), BOTH(Icamax, Izamax, ""), BOTH(Isamin, Idamin, ""), BOTH(Icamin, Izamin, "");
    REAL(asum, ""), BOTH(Scasum, Dzasum, ""), REAL(nrm2, ""), BOTH(Scnrm2, Dznrm2, "");
    REAL(dot, ""), COMPLEX(dotu, ""), COMPLEX(dotc, ""), FOUR(scal, ""), BOTH(Csscal, Zdscal, "");
    FOUR(axpy, ""), FOUR(copy, ""), FOUR(swap, ""), FOUR(rot, ""), BOTH(Csrot, Zdrot, "");
    FOUR(rotg, ""), REAL(rotm, ""), REAL(rotmg, "");

    FOUR(gemv, "C"), FOUR(gbmv, "n"), REAL(ger, ""), COMPLEX(geru, ""), COMPLEX(gerc, "");
    REAL(symv, "u"), REAL(sbmv, "L"), REAL(spmv, "u"), REAL(syr, "L"), REAL(spr, "u");
    COMPLEX(hemv, "u"), COMPLEX(hbmv, "L"), COMPLEX(hpmv, "u"), COMPLEX(her, "L"), COMPLEX(hpr, "u");
    REAL(syr2, "u"), REAL(spr2, "L"), COMPLEX(her2, "u"), COMPLEX(hpr2, "L");
    FOUR(trmv, "uTN"), FOUR(tbmv, "LCu"), FOUR(tpmv, "uNu");
    FOUR(trsv, "LTN"), FOUR(tbsv, "uCN"), FOUR(tpsv, "LNu");

    FOUR(gemm, "TC"), FOUR(symm, "Rl"), COMPLEX(hemm, "Lu"), FOUR(syrk, "uT"), COMPLEX(herk, "LC");
    FOUR(syr2k, "LN"), COMPLEX(her2k, "uC"), FOUR(trsm, "RLTu"), FOUR(trmm, "LuCN");
}

static void as_a_program_would()
{
    float host[] = {1, 2, 3, 4}, *a, *c;
    cudaStream_t stream;
    EXPECT(!cublasAlloc(4, sizeof *a, (void **)&a) && !cublasAlloc(4, sizeof *c, (void **)&c));
    EXPECT(!cublasSetVector(4, sizeof *a, host, 1, a, 1));
    EXPECT(!cudaStreamCreate(&stream) && !cublasSetKernelStream(stream));
    cublasSgemm('n', 'n', 2, 2, 2, 1, a, 2, a, 2, 0, c, 2);
    EXPECT(cublasSdot(4, a, 1, c, 1) == 1 * 7 + 2 * 10 + 3 * 15 + 4 * 22);
    EXPECT(cublasIsamax(4, c, 1) == 4 && !cublasGetError());
    EXPECT(!cublasFree(a) && !cublasFree(c) && !cublasShutdown());
}

int main()
{
    EXPECT(!cublasInit() && !cublasCreate_v2(&handle) && !cudaMallocManaged(&memory, BYTES));
    every_function();
    as_a_program_would();
    return verdict();
}
