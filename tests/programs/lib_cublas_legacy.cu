// flags: -std=c++17 -lcublas
// The errors of cublas.h. Each function is called with good arguments, again after a failure, and then with
// each letter and number changed in turn.
#include <cublas.h>

#include <cmath>
#include <cstdio>
#include <cstring>
#include <string>
#include <type_traits>
#include <utility>

enum { SLICE_BYTES = 4096, SLICES = 13 };
static char *memory;

#define SHOW(call) \
    do { \
        int status = (call); \
        printf("%s: %d, then %d\n", #call, status, cublasGetError()); \
    } while (0)

static float *upload(float first, float second)
{
    const float numbers[] = {first, second, first + second, first - second};
    cudaMemcpy(memory, numbers, sizeof numbers, cudaMemcpyHostToDevice);
    return (float *)memory;
}

static void fail()
{
    float *x = upload(1, 10);
    cublasSsymv('U', -1, 1, x, 1, x, 1, 0, x, 1);
}

// Sizes come first in the lists, so leading dimensions are large enough.
template <class T> static T argument(const char *letters, int place, int changed, int value)
{
    if constexpr (std::is_same_v<T, char>)
        return place == changed ? value : letters[place];
    else if constexpr (std::is_same_v<T, int>)
        return place == changed ? value : place < 5 ? 2 : 6;
    else if constexpr (std::is_pointer_v<T>)
        return (T)(memory + SLICE_BYTES * place);
    else
        return T{1};
}

// The last error, and the title and number of any complaint.
template <class Result, class... Parameters, size_t... places>
static std::string outcome(Result (*function)(Parameters...), const char *letters, int changed, int value,
                           std::index_sequence<places...>)
{
    char said[200] = "";
    FILE *kept = stdout;
    stdout = fmemopen(said, sizeof said, "w");
    function(argument<Parameters>(letters, places, changed, value)...);
    fclose(stdout);
    stdout = kept;
    std::string text = std::to_string(cublasGetError());
    char title[32];
    int number;
    if (sscanf(said, " ** On entry to %31s parameter number %d", title, &number) == 2)
        return text + "/" + title + "#" + std::to_string(number);
    return text + said;
}

template <class Result, class... Parameters>
static void survey(const char *name, Result (*function)(Parameters...), const char *letters)
{
    const bool is_letter[] = {std::is_same_v<Parameters, char>...};
    const bool is_number[] = {std::is_same_v<Parameters, int>...};
    auto show = [&](int changed, int value) {
        auto places = std::index_sequence_for<Parameters...>();
        printf(" %s", outcome(function, letters, changed, value, places).c_str());
    };
    printf("%s:", name);
    show(-1, 0);
    fail(), show(-1, 0);
    for (int i = 0; i < (int)sizeof...(Parameters); i++) {
        if (is_letter[i] || is_number[i])
            printf(",");
        if (is_letter[i] && !strstr(name, "gemv")) // docs/libraries.md lists that difference
            show(i, 'x'), show(i, 0);
        if (is_letter[i])
            show(i, letters[i] ^ ('a' - 'A')), show(i, 'C'), show(i, 'T');
        else if (is_number[i])
            show(i, -1);
    }
    printf("; %d\n", cudaDeviceSynchronize());
}

#define ONE(name, letters) survey(#name, cublas##name, letters)
#define REAL(name, letters) ONE(S##name, letters), ONE(D##name, letters)
#define COMPLEX(name, letters) ONE(C##name, letters), ONE(Z##name, letters)
#define FOUR(name, letters) REAL(name, letters), COMPLEX(name, letters)

static void every_function()
{
    ONE(Isamax, ""), ONE(Idamax, ""), ONE(Icamax, ""), ONE(Izamax, "");
    ONE(Isamin, ""), ONE(Idamin, ""), ONE(Icamin, ""), ONE(Izamin, "");
    REAL(asum, ""), ONE(Scasum, ""), ONE(Dzasum, ""), REAL(nrm2, ""), ONE(Scnrm2, ""), ONE(Dznrm2, "");
    REAL(dot, ""), COMPLEX(dotu, ""), COMPLEX(dotc, "");
    ONE(Csscal, ""), ONE(Zdscal, ""), ONE(Csrot, ""), ONE(Zdrot, "");
    FOUR(scal, ""), FOUR(axpy, ""), FOUR(copy, ""), FOUR(swap, ""), FOUR(rot, "");
    FOUR(gemv, "N"), FOUR(gbmv, "N"), REAL(ger, ""), COMPLEX(geru, ""), COMPLEX(gerc, "");
    REAL(symv, "U"), REAL(sbmv, "L"), REAL(spmv, "U"), REAL(syr, "L"), REAL(spr, "U");
    COMPLEX(hemv, "U"), COMPLEX(hbmv, "L"), COMPLEX(hpmv, "U"), COMPLEX(her, "L"), COMPLEX(hpr, "U");
    REAL(syr2, "U"), REAL(spr2, "L"), COMPLEX(her2, "U"), COMPLEX(hpr2, "L");
    FOUR(trmv, "UNN"), FOUR(tbmv, "LNU"), FOUR(tpmv, "UNU");
    FOUR(trsv, "LNN"), FOUR(tbsv, "UNN"), FOUR(tpsv, "LNU");
    FOUR(gemm, "NN"), FOUR(symm, "RL"), COMPLEX(hemm, "LU"), FOUR(syrk, "UN"), COMPLEX(herk, "LN");
    FOUR(syr2k, "LN"), COMPLEX(her2k, "UN"), FOUR(trsm, "RLNU"), FOUR(trmm, "LUNN");
}

// By this API, and by its twin with the parameters on the host and on the device.
static void modified_rotations()
{
    cublasHandle_t handle;
    SHOW(cublasCreate_v2(&handle));
    for (float flag : {-2.f, -1.f, 0.f, -0.f, 1.f, -3.f, -0.5f, 0.5f, 2.f, NAN}) {
        float parameters[] = {flag, 2, 3, 5, 7}, *on_device = (float *)(memory + SLICE_BYTES), out[4];
        cudaMemcpy(on_device, parameters, sizeof parameters, cudaMemcpyHostToDevice);
        printf("rotm with flag %g", flag);
        for (int way = 0; way < 3; way++) {
            float *x = upload(1, 10);
            cublasSetPointerMode_v2(handle, way == 2 ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST);
            int status = way ? cublasSrotm_v2(handle, 2, x, 1, x + 2, 1, way == 2 ? on_device : parameters)
                             : (cublasSrotm(2, x, 1, x + 2, 1, parameters), cublasGetError());
            cudaMemcpy(out, x, sizeof out, cudaMemcpyDeviceToHost);
            printf("; %d, %g %g %g %g", status, out[0], out[1], out[2], out[3]);
        }
        printf("\n");
    }
}

static void allocations()
{
    const int sizes[][2] = {{4, 4}, {0, 4}, {4, 0}, {-1, 4}, {4, -1}, {1 << 30, 1 << 30}};
    for (auto [count, bytes] : sizes) {
        void *address = memory;
        int status = cublasAlloc(count, bytes, &address);
        printf("cublasAlloc(%d, %d): %d, then %d; the pointer is %s\n", count, bytes, status,
               cublasGetError(),
               address == memory ? "kept"
               : address         ? "new"
                                 : "null");
        if (!status && address != memory)
            SHOW(cublasFree(address));
    }
    SHOW(cublasFree(nullptr));
    SHOW(cublasFree(memory + 1));
}

static void last_errors()
{
    float host[9] = {}, *x = upload(1, 10);
    void *address;
    int version;
    SHOW((fail(), 0));
    SHOW(cublasGetError());
    SHOW((fail(), cublasSrotg(host, host + 1, host + 2, host + 3), 0));
    SHOW((fail(), cublasSrotm(1, x, 1, x + 1, 1, host), 0));
    SHOW((fail(), cublasSrotmg(host, host + 1, host + 2, host + 3, host + 4), 0));
    SHOW((fail(), cublasSetVector(4, 4, host, 1, x, 1)));
    SHOW((fail(), cublasAlloc(4, 4, &address)));
    SHOW((fail(), cublasFree(address)));
    SHOW((fail(), cublasSetKernelStream(nullptr)));
    SHOW((fail(), cublasGetVersion(&version)));
    SHOW((fail(), cublasInit()));
    SHOW(cublasSetVector(4, 0, host, 1, x, 1));
    SHOW(cublasGetMatrix(-1, 1, 4, x, 1, host, 1));
}

static void outside_init(const char *when)
{
    void *address = nullptr;
    int version;
    printf("%s\n", when);
    SHOW(cublasGetError());
    SHOW(cublasIsamax(2, upload(1, 10), 1));
    SHOW(cublasAlloc(4, 4, &address));
    SHOW(cublasFree(address));
    SHOW(cublasSetKernelStream(nullptr));
    SHOW(cublasGetVersion(&version));
    SHOW(cublasShutdown());
}

int main()
{
    if (cudaMalloc(&memory, SLICES * SLICE_BYTES) || cudaMemset(memory, 0, SLICES * SLICE_BYTES))
        return 1;
    outside_init("before cublasInit");
    SHOW(cublasInit());
    every_function();
    modified_rotations();
    allocations();
    last_errors();
    SHOW((fail(), cublasShutdown()));
    outside_init("after cublasShutdown");
}
