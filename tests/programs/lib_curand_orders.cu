// flags: -std=c++17 -lcurand
// The device's generators, through a series of calls that each start where the last one ended. Words and
// uniform numbers are shown by a digest, and the others by a few rounded samples.
#include "common.h"
#include <cmath>
#include <curand.h>

static curandGenerator_t generator;
static void *numbers;

template <class T> static void show(const char *what, int status, size_t count, bool is_exact)
{
    printf("  %s: %d", what, status);
    std::vector<T> values(count);
    CHECK(cudaMemcpy(values.data(), numbers, count * sizeof(T), cudaMemcpyDeviceToHost));
    for (size_t i = 0; !status && !is_exact && i < 6; i++)
        printf(" %.2f", (double)values[i < 3 ? i : count * (i - 2) / 3 - 1]);
    printf(!status && is_exact ? " %08x\n" : "\n", digest(values));
}

#define EXACT(T, name, ...) \
    show<T>(#name, curand##name(generator, (T *)numbers, count, ##__VA_ARGS__), count, true)
#define ROUGH(T, name, ...) \
    show<T>(#name, curand##name(generator, (T *)numbers, count, __VA_ARGS__), count, false)

static void series(size_t count)
{
    EXACT(unsigned, Generate);
    EXACT(unsigned long long, GenerateLongLong);
    ROUGH(float, GenerateNormal, 1, 2);
    EXACT(float, GenerateUniform);
    ROUGH(double, GenerateNormalDouble, 1, 2);
    EXACT(double, GenerateUniformDouble);
    ROUGH(float, GenerateLogNormal, 1, 0.5);
    ROUGH(double, GenerateLogNormalDouble, 1, 0.5);
    EXACT(unsigned, GeneratePoisson, 4);
    ROUGH(unsigned, GeneratePoisson, 100);
    ROUGH(unsigned, GeneratePoisson, 9000);
    EXACT(float, GenerateUniform);
}

int main()
{
    numbers = Array<double>(1 << 20);
    for (curandRngType_t type :
         {CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_MRG32K3A, CURAND_RNG_PSEUDO_MTGP32,
          CURAND_RNG_PSEUDO_PHILOX4_32_10, CURAND_RNG_QUASI_SOBOL32, CURAND_RNG_QUASI_SOBOL64}) {
        printf("type %d: %d\n", type, curandCreateGenerator(&generator, type));
        printf("seed: %d\n", curandSetPseudoRandomGeneratorSeed(generator, 1234));
        series(6);
        printf("dimensions: %d\n", curandSetQuasiRandomGeneratorDimensions(generator, 3));
        series(600006);
        printf("offset: %d\n", curandSetGeneratorOffset(generator, 70001));
        series(6006);
        printf("anew: %d\n", curandCreateGenerator(&generator, type));
        printf("legacy: %d\n", curandSetGeneratorOrdering(generator, CURAND_ORDERING_PSEUDO_LEGACY));
        series(90006);
    }
}
