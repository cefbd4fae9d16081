// flags: -std=c++17 -lcublas
// cuBLAS on borderline numbers: NaNs, overflow, ties, singular matrices, and the signs of rotations.
#include "common.h"
#include <cmath>
#include <cublas_v2.h>

static cublasHandle_t blas;

template <class T> static Array<T> given(std::vector<T> values)
{
    return Array<T>(values.size(), [&](unsigned i) { return values[i]; });
}

static void show(const char *what, const std::vector<float> &values)
{
    printf("%s:", what);
    for (float value : values)
        std::isnan(value) ? printf(" nan") : printf(" %.4g", value + 0.f);
    puts("");
}

static void reductions(std::vector<float> values, bool has_sums = true)
{
    Array<float> x = given(values);
    int n = values.size(), most, least, complex_most;
    float sum, norm, dot;
    show("of", values);
    cublasIsamax(blas, n, x, 1, &most), cublasIsamin(blas, n, x, 1, &least);
    cublasIcamax(blas, n / 2, (float2 *)x.data, 1, &complex_most);
    cublasSasum(blas, n, x, 1, &sum), cublasSnrm2(blas, n, x, 1, &norm),
        cublasSdot(blas, n, x, 1, x, 1, &dot);
    printf("  amax %d, amin %d, complex amax %d", most, least, complex_most);
    show(", asum, nrm2 and dot", has_sums ? std::vector<float>{sum, norm, dot} : std::vector<float>());
}

static void rotations()
{
    for (float2 p :
         {float2{0, 0}, {3, 0}, {0, 3}, {0, -3}, {-3, 4}, {4, -3}, {-2, -2}, {2, -2}, {1e30, 1e30}}) {
        float c, s;
        cublasSrotg(blas, &p.x, &p.y, &c, &s);
        show("rotg", {p.x, p.y, c, s});
    }
    for (float4 p : {float4{0, 0, 0, 0}, {0, 0, 3, 4}, {3, 4, 0, 0}, {1, -2, -3, 4}, {-5, 1, 2, 2}}) {
        float2 a = {p.x, p.y}, b = {p.z, p.w}, s;
        float c;
        cublasCrotg(blas, &a, &b, &c, &s);
        show("complex rotg", {a.x, a.y, b.x, b.y, c, s.x, s.y});
    }
    for (float4 p : {float4{1, 2, 3, 4},
                     {2, 1, 4, 3},
                     {1, 1, 3, 0},
                     {-1, 1, 3, 4},
                     {1, -2, 3, 4},
                     {1, 1, 0, 2},
                     {1e-9, 2e-9, 3, 4},
                     {2e9, 1e9, 4, 3}}) {
        std::vector<float> param(5, 7);
        cublasSrotmg(blas, &p.x, &p.y, &p.z, &p.w, param.data());
        param.insert(param.end(), {p.x, p.y, p.z});
        show("rotmg", param);
    }
    for (float flag : {-2, -1, 0, 1}) {
        Array<float> both = given<float>({1, 2, 3, 4});
        float param[] = {flag, 2, 3, 5, 7};
        cublasSrotm(blas, 2, both, 1, both + 2, -1, param);
        show("rotm", both.fetch());
    }
}

static void missing_factors()
{
    Array<float> a = given<float>({1, 2}), b = given<float>({10, 30}), c = given<float>({100, 500});
    const float two = 2;
    cublasSgeam(blas, CUBLAS_OP_N, CUBLAS_OP_N, 2, 1, nullptr, a, 2, &two, b, 2, c, 2);
    show("geam without alpha", c.fetch());
    cublasSgeam(blas, CUBLAS_OP_N, CUBLAS_OP_N, 2, 1, &two, a, 2, nullptr, b, 2, c, 2);
    show("geam without beta", c.fetch());
}

static void factorisations(std::vector<float> values)
{
    show("of", values);
    for (bool pivots : {true, false}) {
        Array<float> a = given(values);
        Array<int> integers(4);
        cublasSgetrfBatched(blas, 3, given<float *>({a}), 3, pivots ? integers + 1 : nullptr, integers, 1);
        std::vector<int> got = integers.fetch();
        printf("  getrf: info %d, pivots %d %d %d", got[0], got[1], got[2], got[3]);
        show("", got[0] ? std::vector<float>() : a.fetch());
    }
    Array<float> a = given(values), inverse(9), tau(3);
    Array<int> infos(1);
    int info;
    cublasSmatinvBatched(blas, 3, given<float *>({a}), 3, given<float *>({inverse}), 3, infos, 1);
    printf("  matinv: info %d\n", infos.fetch()[0]);
    cublasSgeqrfBatched(blas, 3, 3, given<float *>({a}), 3, given<float *>({tau}), &info, 1);
    std::vector<float> factors = a.fetch();
    for (float value : tau.fetch())
        factors.push_back(value);
    for (float &value : factors)
        value = round(value * 1000) / 1000;
    show("  geqrf", factors);
}

// The first pivot of a column of three complex numbers.
static void complex_pivot(float2 first, float2 second, float2 third)
{
    Array<float2> a = given<float2>({first, second, third, {1, 0}, {2, 0}, {7, 0}, {0, 1}, {0, 5}, {0, 3}});
    Array<int> integers(4);
    cublasCgetrfBatched(blas, 3, given<float2 *>({a}), 3, integers + 1, integers, 1);
    printf("complex pivot: %d\n", integers.fetch()[1]);
}

int main()
{
    if (cublasCreate(&blas))
        return 1;
    reductions({2, -5, 5, -2});
    reductions({NAN, 1, 3, 2});
    reductions({1, NAN, 3, 0});
    reductions({1, 3, 0, NAN});
    reductions({NAN, NAN, NAN, NAN});
    reductions({1, -INFINITY, INFINITY, 2});
    reductions({NAN, INFINITY, NAN, NAN}, false);
    reductions({3e30, 4e30, 0, 0});
    reductions({3e-30, 4e-30, 0, 0});
    rotations();
    missing_factors();
    complex_pivot({3, 3}, {5, 0}, {0, 1});
    complex_pivot({1, 0}, {5, 0}, {3, 3});
    complex_pivot({1, 0}, {2, 3}, {5, 0});
    complex_pivot({1, 0}, {5, 0}, {2, 3});
    complex_pivot({3, 4}, {4, 3}, {-4, 3});
    factorisations({1, 2, -2, 1, 3, 4, 5, 1, 1});
    factorisations({2, -2, 1, 1, 3, 4, 5, 1, 1});
    factorisations({0, 1, 2, 1, 0, 3, 4, 5, 0});
    factorisations({2, 0, 0, 1, -3, 0, 4, 5, 6});
    factorisations({1, 0, 0, 2, 0, 0, 4, 4, 3});
}
