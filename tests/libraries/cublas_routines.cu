// flags: -x c++ -lcublas -cudart shared -std=c++17
// Every routine of cuBLAS in its precisions, with both widths of integer and both pointer modes, against
// plain loops.
#include "dense.h"
#include <cublasXt.h>
#include <dlfcn.h>
#include <string>

static cublasHandle_t handle;
static bool is_wide; // the second round, which also keeps its scalars on the device

template <class T> static auto widen(T value)
{
    if constexpr (std::is_same_v<T, int>)
        return (int64_t)value;
    else
        return value;
}

template <class... Parameters>
static void call(int line, cublasStatus_t (*function)(cublasHandle_t, Parameters...),
                 typename std::common_type<Parameters>::type... arguments)
{
    Dl_info about;
    dladdr((void *)function, &about);
    last_call = about.dli_sname;
    void *twin = is_wide ? dlsym(RTLD_DEFAULT, (std::string(last_call) + "_64").c_str()) : nullptr;
    expect((twin ? ((cublasStatus_t(*)(cublasHandle_t, ...))twin)(handle, widen(arguments)...)
                 : function(handle, arguments...)) == CUBLAS_STATUS_SUCCESS,
           line);
    expect(cudaDeviceSynchronize() == cudaSuccess, line);
}

template <class T> constexpr int precision = 2 * is_complex<T> + (sizeof(T) == (is_complex<T> ? 16 : 8));

template <class T, class S, class D, class C, class Z> static auto choose(S s, D d, C c, Z z)
{
    if constexpr (precision<T> == 0)
        return s;
    else if constexpr (precision<T> == 1)
        return d;
    else if constexpr (precision<T> == 2)
        return c;
    else
        return z;
}

#define ONE_OF(s, d, c, z, ...) \
    call(__LINE__, choose<T>(cublas##s, cublas##d, cublas##c, cublas##z), __VA_ARGS__)
#define BLAS(name, ...) ONE_OF(S##name, D##name, C##name, Z##name, __VA_ARGS__)
#define EITHER(real, complex, ...) ONE_OF(S##real, D##real, C##complex, Z##complex, __VA_ARGS__)

template <class T> struct suite {
    typedef std::conditional_t<precision<T> % 2, double, float> R;
    typedef stored<T> matrix;
    static constexpr int m = 5, n = 7, k = 3;
    const number alpha = load(store<T>({2, -1})), beta = load(store<T>({-3, 2}));
    const operation H = is_complex<T> ? CUBLAS_OP_C : CUBLAS_OP_T;
    T *a = scalar<T>(alpha), *b = scalar<T>(beta), *zero = scalar<T>(0);
    R *real_a = scalar<R>(2), *real_b = scalar<R>(-3);

    template <class S> static S *scalar(number value)
    {
        S *made = is_wide ? managed<S>(1) : new S;
        *made = store<S>(value);
        return made;
    }
    static dense random(int rows, int columns = 1)
    {
        return random_dense(rows, columns, is_complex<T>);
    }
    static dense banded(dense of, int above, int below)
    {
        EACH(of) of(i, j) *= j - i <= above && i - j <= below;
        return of;
    }

    void level1()
    {
        dense x = random(n), y = random(n);
        x(2, 0) = 9, x(5, 0) = -9, x(0, 0) = x(1, 0) = 1, x(3, 0) = 0;
        matrix X(x, 2), Y(y, -3);
        T *result = scalar<T>(0);
        R *norm = scalar<R>(0);
        int *index = (int *)scalar<int64_t>(-1);
        EITHER(dot, dotu, n, X.at, 2, Y.at, -3, result);
        EXPECT(load(*result) == (apply(CUBLAS_OP_T, x) * y)(0, 0));
        EITHER(dot, dotc, n, X.at, 2, Y.at, -3, result);
        EXPECT(load(*result) == (apply(H, x) * y)(0, 0));
        ONE_OF(Snrm2, Dnrm2, Scnrm2, Dznrm2, n, X.at, 2, norm);
        EXPECT(close(*norm * *norm, (apply(H, x) * x)(0, 0)));
        ONE_OF(Sasum, Dasum, Scasum, Dzasum, n, X.at, 2, norm);
        EACH(x) *norm -= fabs(x(i, 0).real()) + fabs(x(i, 0).imag());
        EXPECT(*norm == 0);
        ONE_OF(Isamax, Idamax, Icamax, Izamax, n, X.at, 2, index);
        EXPECT(index[0] == 3 && index[1] == (is_wide ? 0 : -1));
        ONE_OF(Isamin, Idamin, Icamin, Izamin, n, X.at, 2, index);
        EXPECT(*index == 4);
        ONE_OF(Isamax, Idamax, Icamax, Izamax, n, X.at, -2, index);
        EXPECT(*index == 0);
        EITHER(dot, dotu, -1, nullptr, 1, nullptr, 1, result);
        EXPECT(load(*result) == 0.0);

        BLAS(axpy, n, a, X.at, 2, Y.at, -3);
        EXPECT(Y.is(y = alpha * x + y));
        BLAS(scal, n, b, X.at, 2);
        ONE_OF(Sscal, Dscal, Csscal, Zdscal, n, real_a, X.at, 2);
        EXPECT(X.is(x = 2.0 * beta * x));
        BLAS(swap, n, X.at, 2, Y.at, -3);
        EXPECT(X.is(y) && Y.is(x));
        BLAS(rot, n, X.at, 2, Y.at, -3, real_a, b);
        EXPECT(X.is(2.0 * y + beta * x) && Y.is(2.0 * x + -conj(beta) * y));
        x = X.value(), y = Y.value();
        ONE_OF(Srot, Drot, Csrot, Zdrot, n, X.at, 2, Y.at, -3, real_a, real_b);
        EXPECT(X.is(2.0 * x + -3.0 * y) && Y.is(2.0 * y + 3.0 * x));
        BLAS(copy, n, X.at, 2, Y.at, -3);
        EXPECT(Y.is(X.value()));

        T *p = scalar<T>(3), *q = scalar<T>(4);
        BLAS(rotg, p, q, norm, result);
        EXPECT(close(load(*p), 5) && close(*norm, 0.6) && close(load(*result), 0.8));
        if constexpr (!is_complex<T>) { // the rotation that rotmg makes takes (3, 4) to the first axis
            T *param = managed<T>(5), *first = scalar<T>(3);
            matrix U(x = 3.0 * random(1), 1), V(x, 1);
            U.at[0] = 3, V.at[0] = 4;
            EITHER(rotmg, rotg, scalar<T>(1), scalar<T>(2), first, scalar<T>(4), param);
            EITHER(rotm, rot, 1, U.at, 1, V.at, 1, param);
            EXPECT(close(U.at[0], *first) && close(V.at[0], 0));
        }
    }

    void general(operation ta)
    {
        dense A = random(m, n), x = random(ta ? m : n), y = random(ta ? n : m);
        matrix whole(A), band(A, BAND, 2, 1), X(x, -2), Y(y, 3), Y2(y, 1);
        BLAS(gemv, ta, m, n, a, whole.at, whole.ld, X.at, -2, b, Y.at, 3);
        EXPECT(Y.is(alpha * apply(ta, A) * x + beta * y));
        BLAS(gbmv, ta, m, n, 1, 2, a, band.at, band.ld, X.at, -2, b, Y2.at, 1);
        EXPECT(Y2.is(alpha * apply(ta, banded(A, 2, 1)) * x + beta * y));
        BLAS(gemvBatched, ta, m, n, a, pointers({whole.at, whole.at}), whole.ld, pointers({X.at, X.at}), -2,
             zero, pointers({Y.at, Y2.at}), 1, 2);
        EXPECT(Y2.is(alpha * apply(ta, A) * x));
        dense xs = random(x.rows, 3), ys = random(y.rows, 3);
        matrix XS(xs), YS(ys);
        BLAS(gemvStridedBatched, ta, m, n, a, whole.at, whole.ld, 0, XS.at, 1, XS.ld, b, YS.at, 1, YS.ld, 3);
        EXPECT(YS.is(alpha * apply(ta, A) * xs + beta * ys));

        for (operation tb : OPERATIONS) {
            dense P = random(m, k), Q = random(k, 2 * n), S = random(m, 2 * n), E = random(m, 2 * n);
            matrix p(apply(ta, P)), q(apply(tb, Q)), c(S), e(apply(tb, E)), s(apply(ta, S));
            BLAS(gemm, ta, tb, m, 2 * n, k, a, p.at, p.ld, q.at, q.ld, b, c.at, c.ld);
            EXPECT(c.is(alpha * P * Q + beta * S));
            BLAS(geam, ta, tb, m, 2 * n, a, s.at, s.ld, b, e.at, e.ld, c.at, c.ld);
            EXPECT(c.is(alpha * S + beta * E));
            BLAS(geam, ta, tb, m, 2 * n, a, s.at, s.ld, zero, nullptr, e.ld, c.at, c.ld);
            BLAS(gemm, ta, tb, m, 2 * n, k, zero, is_wide ? p.at : nullptr, p.ld, is_wide ? q.at : nullptr,
                 q.ld, b, c.at, c.ld);
            EXPECT(c.is(alpha * beta * S));
            long long half = tb ? n : n * q.ld;
            BLAS(gemmStridedBatched, ta, tb, m, n, k, a, p.at, p.ld, 0, q.at, q.ld, half, zero, c.at, c.ld,
                 n * c.ld, 2);
            EXPECT(c.is(alpha * P * Q));
            BLAS(gemmBatched, ta, tb, m, n, k, b, pointers({p.at, p.at}), p.ld, pointers({q.at + half, q.at}),
                 q.ld, a, pointers({c.at + n * c.ld, c.at}), c.ld, 2);
            EXPECT(c.is((beta + alpha * alpha) * P * Q));
        }
    }

    void updates()
    {
        dense A = random(m, n), x = random(m), y = random(n), left(m, m), right(n, n);
        matrix whole(A), X(x, -2), Y(y, 3), C(A);
        EACH(x) left(i, i) = x(i, 0);
        EACH(y) right(i, i) = y(i, 0);
        BLAS(dgmm, CUBLAS_SIDE_LEFT, m, n, whole.at, whole.ld, X.at, -2, C.at, C.ld);
        BLAS(dgmm, CUBLAS_SIDE_RIGHT, m, n, C.at, C.ld, Y.at, 3, C.at, C.ld);
        EXPECT(C.is(left * A * right));
        EITHER(ger, geru, m, n, a, X.at, -2, Y.at, 3, whole.at, whole.ld);
        EITHER(ger, gerc, m, n, b, X.at, -2, Y.at, 3, whole.at, whole.ld);
        EXPECT(whole.is(A + alpha * x * apply(CUBLAS_OP_T, y) + beta * x * apply(H, y)));
    }

    void symmetric(cublasFillMode_t uplo)
    {
        int above = uplo * n, below = n - above;
        dense seed = random(n, n), S = seed + apply(CUBLAS_OP_T, seed), A = seed + apply(H, seed);
        dense x = random(n), y = random(n), z = random(n), xt = apply(CUBLAS_OP_T, x),
              yt = apply(CUBLAS_OP_T, y);
        matrix s(S, WHOLE, above, below), h(A, WHOLE, above, below), packed(A, PACKED, above, below);
        matrix band(A, BAND, uplo * 2, 2 - uplo * 2), X(x, 2), Y(y, -1), Z(z, -2);
        BLAS(symv, uplo, n, a, s.at, s.ld, X.at, 2, b, Z.at, -2);
        EXPECT(Z.is(z = alpha * S * x + beta * z));
        EITHER(symv, hemv, uplo, n, a, h.at, h.ld, X.at, 2, b, Z.at, -2);
        EXPECT(Z.is(z = alpha * A * x + beta * z));
        EITHER(sbmv, hbmv, uplo, n, 2, a, band.at, band.ld, X.at, 2, b, Z.at, -2);
        EXPECT(Z.is(z = alpha * banded(A, 2, 2) * x + beta * z));
        EITHER(spmv, hpmv, uplo, n, a, packed.at, X.at, 2, zero, Z.at, -2);
        EXPECT(Z.is(alpha * A * x));

        BLAS(syr, uplo, n, a, X.at, 2, s.at, s.ld);
        BLAS(syr2, uplo, n, b, X.at, 2, Y.at, -1, s.at, s.ld);
        EXPECT(s.is(S = S + alpha * x * xt + beta * (x * yt + y * xt)));
        EITHER(syr, her, uplo, n, real_a, X.at, 2, h.at, h.ld);
        EITHER(syr2, her2, uplo, n, b, X.at, 2, Y.at, -1, h.at, h.ld);
        EITHER(spr, hpr, uplo, n, real_a, X.at, 2, packed.at);
        EITHER(spr2, hpr2, uplo, n, b, X.at, 2, Y.at, -1, packed.at);
        A = A + 2.0 * x * apply(H, x) + beta * x * apply(H, y) + conj(beta) * y * apply(H, x);
        EXPECT(h.is(A) && packed.is(A));
        matrix unpacked(S, WHOLE, above, below);
        BLAS(tpttr, uplo, n, packed.at, unpacked.at, unpacked.ld);
        BLAS(trttp, uplo, n, s.at, s.ld, packed.at);
        EXPECT(unpacked.is(A) && packed.is(S));

        dense B = random(n, m), C = random(n, m);
        matrix tall(B), wide(apply(H, B)), c(C), ct(apply(H, C));
        BLAS(symm, CUBLAS_SIDE_LEFT, uplo, n, m, a, s.at, s.ld, tall.at, tall.ld, b, c.at, c.ld);
        EXPECT(c.is(alpha * S * B + beta * C));
        EITHER(symm, hemm, CUBLAS_SIDE_RIGHT, uplo, m, n, a, h.at, h.ld, wide.at, wide.ld, b, ct.at, ct.ld);
        EXPECT(ct.is(alpha * apply(H, B) * A + beta * apply(H, C)));

        for (int flips = 0; flips < 2; flips++) {
            operation t = flips ? CUBLAS_OP_T : N, c = flips ? H : N;
            dense P = random(n, k), Q = random(n, k), Pt = apply(CUBLAS_OP_T, P), Qt = apply(CUBLAS_OP_T, Q);
            matrix p(apply(t, P)), q(apply(t, Q)), ph(apply(c, P)), qh(apply(c, Q)), twice(apply(c, 2.0 * P));
            BLAS(syrk, uplo, t, n, k, a, p.at, p.ld, b, s.at, s.ld);
            EXPECT(s.is(S = alpha * P * Pt + beta * S));
            BLAS(syr2k, uplo, t, n, k, a, p.at, p.ld, q.at, q.ld, b, s.at, s.ld);
            EXPECT(s.is(S = alpha * (P * Qt + Q * Pt) + beta * S));
            BLAS(syrkx, uplo, t, n, k, a, p.at, p.ld, q.at, q.ld, zero, s.at, s.ld);
            EXPECT(s.is(S = alpha * P * Qt));
            EITHER(syrk, herk, uplo, c, n, k, real_a, ph.at, ph.ld, real_b, h.at, h.ld);
            EXPECT(h.is(A = 2.0 * P * apply(H, P) + -3.0 * A));
            EITHER(syr2k, her2k, uplo, c, n, k, a, ph.at, ph.ld, qh.at, qh.ld, real_b, h.at, h.ld);
            EXPECT(h.is(A = alpha * P * apply(H, Q) + conj(alpha) * Q * apply(H, P) + -3.0 * A));
            EITHER(syrkx, herkx, uplo, c, n, k, scalar<T>(3), ph.at, ph.ld, twice.at, twice.ld, real_a, h.at,
                   h.ld);
            EXPECT(h.is(A = 6.0 * P * apply(H, P) + 2.0 * A));
        }
    }

    void triangular(cublasFillMode_t uplo, operation t, cublasDiagType_t diag)
    {
        int above = uplo * n, below = n - above;
        dense A = banded(random(n, n), above, below), given = A, x = random(n), B = random(n, m);
        EACH(x) A(i, i) = diag ? 1 : 2, given(i, i) = diag ? NAN : 2;
        matrix whole(given, WHOLE, above, below), packed(given, PACKED, above, below);
        matrix band(given, BAND, uplo * 2, 2 - uplo * 2), X(x, -2);
        BLAS(trmv, uplo, t, diag, n, whole.at, whole.ld, X.at, -2);
        EXPECT(X.is(apply(t, A) * x));
        BLAS(tpsv, uplo, t, diag, n, packed.at, X.at, -2);
        BLAS(tpmv, uplo, t, diag, n, packed.at, X.at, -2);
        BLAS(trsv, uplo, t, diag, n, whole.at, whole.ld, X.at, -2);
        BLAS(tbmv, uplo, t, diag, n, 2, band.at, band.ld, X.at, -2);
        EXPECT(X.is(apply(t, banded(A, 2, 2)) * x));
        BLAS(tbsv, uplo, t, diag, n, 2, band.at, band.ld, X.at, -2);
        EXPECT(X.is(x));

        matrix tall(B), c(random(n, m)), wide(apply(H, B));
        BLAS(trmm, CUBLAS_SIDE_LEFT, uplo, t, diag, n, m, a, whole.at, whole.ld, tall.at, tall.ld, c.at,
             c.ld);
        EXPECT(c.is(alpha * apply(t, A) * B) && tall.is(B));
        BLAS(trsm, CUBLAS_SIDE_LEFT, uplo, t, diag, n, m, b, whole.at, whole.ld, c.at, c.ld);
        EXPECT(c.is(alpha * beta * B));
        BLAS(trmm, CUBLAS_SIDE_RIGHT, uplo, t, diag, m, n, a, whole.at, whole.ld, wide.at, wide.ld, wide.at,
             wide.ld);
        BLAS(trsmBatched, CUBLAS_SIDE_RIGHT, uplo, t, diag, m, n, b, pointers({whole.at}), whole.ld,
             pointers({wide.at}), wide.ld, 1);
        EXPECT(wide.is(alpha * beta * apply(H, B)));
    }

    void solvers(operation t, bool pivots)
    {
        dense A = random(n, n), X = random(n, k), identity(n, n);
        for (int i = 0; i < n; i++)
            identity(i, i) = 1, A(pivots ? n - 1 - i : i, i) = 40;
        matrix singular(0.0 * A), factors(A), sides(apply(t, A) * X), inverse(A), original(A);
        int *rows = pivots ? managed<int>(2 * n) : nullptr, *infos = managed<int>(2), info = -1;
        BLAS(getrfBatched, n, pointers({singular.at, factors.at}), factors.ld, rows, infos, 2);
        EXPECT(infos[0] == 1 && infos[1] == 0 && (!pivots || rows[n] == n));
        rows += pivots ? n : 0;
        BLAS(getrsBatched, t, n, k, pointers({factors.at}), factors.ld, rows, pointers({sides.at}), sides.ld,
             &info, 1);
        EXPECT(info == 0 && sides.is(X));
        BLAS(getriBatched, n, pointers({factors.at}), factors.ld, rows, pointers({inverse.at}), inverse.ld,
             infos, 1);
        EXPECT(infos[0] == 0 && matrix(inverse.value() * A).is(identity));
        BLAS(matinvBatched, n, pointers({original.at}), original.ld, pointers({factors.at}), factors.ld,
             infos, 1);
        EXPECT(factors.is(inverse.value()) && original.is(A));

        dense tall(n, m), solution = random(m, k);
        EACH(tall) tall(i, j) = A(i, j);
        matrix qr(tall), copy(tall), right(tall * solution);
        BLAS(geqrfBatched, n, m, pointers({qr.at}), qr.ld, pointers({managed<T>(m)}), &info, 1);
        dense r = banded(qr.value(), n, 0);
        EXPECT(matrix(1e-3 * (apply(H, r) * r)).is(1e-3 * (apply(H, tall) * tall)));
        BLAS(gelsBatched, N, n, m, k, pointers({copy.at}), copy.ld, pointers({right.at}), right.ld, &info,
             infos, 1);
        dense found = right.value();
        EACH(solution) EXPECT(close(found(i, j), solution(i, j)));
    }

    // Large enough to be taken in several panels, of which the last is narrower.
    void large_factors(bool pivots)
    {
        const int size = 37;
        dense A = random(size, size), L(size, size), U(size, size);
        for (int i = 0; i < size && !pivots; i++)
            A(i, i) = 400;
        matrix factors(A);
        int *rows = pivots ? managed<int>(size) : nullptr, *infos = managed<int>(1);
        BLAS(getrfBatched, size, pointers({factors.at}), factors.ld, rows, infos, 1);
        dense found = factors.value();
        EACH(found)(i > j ? L : U)(i, j) = found(i, j);
        for (int i = 0; i < size; i++) {
            L(i, i) = 1;
            for (int j = 0; j < size && pivots; j++)
                std::swap(A(i, j), A(rows[i] - 1, j));
        }
        EXPECT(infos[0] == 0 && matrix(L * U).is(A));
    }

    suite()
    {
        large_factors(false), large_factors(true);
        level1();
        updates();
        for (auto uplo : {CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER})
            symmetric(uplo);
        for (operation t : OPERATIONS) {
            general(t);
            for (int i = 0; i < 2; i++) {
                solvers(t, i);
                triangular((cublasFillMode_t)i, t, CUBLAS_DIAG_NON_UNIT);
                triangular((cublasFillMode_t)i, t, CUBLAS_DIAG_UNIT);
            }
        }
    }
};

// The Ex forms. The sizes reach both the vectorised conversions and their remainders.

#define EX(name, ...) call(__LINE__, (name##_type *)dlsym(RTLD_DEFAULT, "cublas" #name), __VA_ARGS__)
#define EX_SIZES cublasHandle_t, operation, operation, int, int, int, const void *
typedef cudaDataType type;
typedef cublasStatus_t GemmEx_type(EX_SIZES, const void *, type, int, const void *, type, int, const void *,
                                   void *, type, int, cublasComputeType_t, cublasGemmAlgo_t);
typedef cublasStatus_t GemmBatchedEx_type(EX_SIZES, const void *, type, int, const void *, type, int,
                                          const void *, const void *, type, int, int, cublasComputeType_t,
                                          cublasGemmAlgo_t);
typedef cublasStatus_t GemmStridedBatchedEx_type(EX_SIZES, const void *, type, int, long long, const void *,
                                                 type, int, long long, const void *, void *, type, int,
                                                 long long, int, cublasComputeType_t, cublasGemmAlgo_t);

template <class In, class Out, class Scale> static void mixed(type in, type out, cublasComputeType_t compute)
{
    const int m = 37, n = 3, k = 41;
    const cublasGemmAlgo_t any = CUBLAS_GEMM_DEFAULT;
    dense A = random_dense(k, m), B = random_dense(k, 2 * n), C = random_dense(m, 2 * n);
    dense product = apply(CUBLAS_OP_T, A) * B;
    stored<In> a(A), b(B);
    stored<Out> c(C);
    Scale *two = suite<float>::scalar<Scale>(2), *three = suite<float>::scalar<Scale>(3),
          *zero = suite<float>::scalar<Scale>(0);
    EX(GemmEx, CUBLAS_OP_T, N, m, 2 * n, k, three, a.at, in, a.ld, b.at, in, b.ld, two, c.at, out, c.ld,
       compute, any);
    EXPECT(c.is(3.0 * product + 2.0 * C, 0));
    EX(GemmStridedBatchedEx, CUBLAS_OP_T, N, m, n, k, two, a.at, in, a.ld, 0, b.at, in, b.ld, n * b.ld, zero,
       c.at, out, c.ld, n * c.ld, 2, compute, any);
    EXPECT(c.is(2.0 * product, 0));
    EX(GemmBatchedEx, CUBLAS_OP_T, N, m, n, k, three, pointers({a.at, a.at}), in, a.ld,
       pointers({b.at, b.at + n * b.ld}), in, b.ld, zero, pointers({c.at, c.at + n * c.ld}), out, c.ld, 2,
       compute, any);
    EXPECT(c.is(3.0 * product, 0));
}

static void halves()
{
    const type half = CUDA_R_16F, single = CUDA_R_32F;
    dense A = random_dense(6, 6), x = random_dense(6, 1), y = random_dense(6, 1);
    stored<__half> a(A), X(x, -2), Y(y, 1);
    stored<float> Z(y, 1);
    auto two = suite<float>::scalar<float>(2);
    auto half_two = suite<float>::scalar<__half>(2), result = suite<float>::scalar<__half>(0);
    call(__LINE__, cublasAxpyEx, 6, two, single, X.at, half, -2, Y.at, half, 1, single);
    call(__LINE__, cublasScalEx, 6, two, single, Y.at, half, 1, single);
    EXPECT(Y.is(y = 4.0 * x + 2.0 * y));
    call(__LINE__, cublasDotEx, 6, X.at, half, -2, Y.at, half, 1, result, half, single);
    EXPECT(load(*result) == (apply(CUBLAS_OP_T, x) * y)(0, 0));
    call(__LINE__, cublasNrm2Ex, 6, Y.at, half, 1, result, half, single);
    EXPECT(close(load(*result), sqrt((apply(CUBLAS_OP_T, y) * y)(0, 0)), 1e-3));
    call(__LINE__, cublasCopyEx, 6, X.at, half, -2, Y.at, half, 1);
    dense z = Z.value();
    call(__LINE__, cublasHSSgemvStridedBatched, N, 6, 6, two, a.at, a.ld, 0, X.at, -2, 0, two, Z.at, 1, 0, 1);
    EXPECT(Y.is(x) && Z.is(2.0 * (A * x + z)));
    stored<__half> C(y, 1);
    call(__LINE__, cublasHgemm, N, N, 6, 1, 6, half_two, a.at, a.ld, Y.at, 6, half_two, C.at, 6);
    EXPECT(C.is(2.0 * (A * x + y)));
}

// A card adds in a tree, so a long sum keeps nearly all its digits.
static void long_sums()
{
    const int n = 1000003;
    float *x = managed<float>(2 * n), sum;
    cuComplex *z = (cuComplex *)x, product;
    std::fill_n(x, 2 * n, 0.1f);
    for (int step : {1, 2}) {
        EXPECT(!cublasSasum(handle, n, x, step, &sum) && close(sum, 0.1 * n, 2e-7));
        EXPECT(!cublasSdot(handle, n, x, step, x, step, &sum) && close(sum, 0.01 * n, 2e-7));
        EXPECT(!cublasSnrm2(handle, n, x, step, &sum) && close(sum, 0.1 * sqrt(n), 1e-5));
        EXPECT(!cublasCdotc(handle, n / step, z, step, z, step, &product) &&
               close(load(product), 0.02 * (n / step), 2e-7));
    }
    for (int i = 0; i < 2 * n; i++)
        x[i] = rand() % 7 - 3;
    for (int count : {9, 63, 64, 65, 512, 513, 9989}) {
        float magnitudes = 0, dot = 0;
        for (int i = 0; i < count; i++)
            magnitudes += fabs(z[i + 1].x) + fabs(z[i + 1].y), dot += x[i] * x[3 * (count - 1 - i)];
        EXPECT(!cublasScasum(handle, count, z + 1, 1, &sum) && sum == magnitudes);
        EXPECT(!cublasSdot(handle, count, x, 1, x, -3, &sum) && sum == dot);
    }
}

// These take the host's scalars, and cuBLASXt the host's matrices too.
static void groups_and_xt()
{
    dense A = random_dense(4, 4), B = random_dense(4, 4);
    stored<float> a(A), b(B), c(A), d(A), e(A);
    operation first[] = {N, CUBLAS_OP_T}, second[] = {N, N};
    int sizes[] = {4, 4}, lds[] = {a.ld, a.ld}, counts[] = {2, 1};
    float alphas[] = {2, 3}, betas[] = {0, 1};
    EXPECT(!cublasSgemmGroupedBatched(handle, first, second, sizes, sizes, sizes, alphas,
                                      pointers({a.at, b.at, a.at}), lds, pointers({b.at, a.at, b.at}), lds,
                                      betas, pointers({c.at, d.at, e.at}), lds, 2, counts));
    EXPECT(c.is(2.0 * A * B) && d.is(2.0 * B * A) && e.is(3.0 * apply(CUBLAS_OP_T, A) * B + A));

    cublasXtHandle_t xt;
    int device = 0;
    float host[4] = {1, 2, 3, 4}, square[4];
    EXPECT(!cublasXtCreate(&xt) && !cublasXtDeviceSelect(xt, 1, &device));
    EXPECT(!cublasXtSgemm(xt, N, N, 2, 2, 2, &betas[1], host, 2, host, 2, &betas[0], square, 2));
    EXPECT(square[0] == 7 && square[1] == 10 && square[2] == 15 && square[3] == 22 && !cublasXtDestroy(xt));
}

int main()
{
    EXPECT(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS);
    long_sums();
    groups_and_xt();
    for (bool wide : {false, true}) {
        is_wide = wide;
        cublasSetPointerMode(handle, wide ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST);
        suite<float>(), suite<double>(), suite<cuComplex>(), suite<cuDoubleComplex>();
        mixed<__half, __half, __half>(CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F);
        mixed<__half, __half, float>(CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_32F);
        mixed<__nv_bfloat16, __nv_bfloat16, float>(CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F);
        mixed<__nv_bfloat16, float, float>(CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F_PEDANTIC);
        mixed<int8_t, int, int>(CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I);
        mixed<int8_t, float, float>(CUDA_R_8I, CUDA_R_32F, CUBLAS_COMPUTE_32F);
        mixed<float, float, float>(CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32);
        halves();
    }
    return verdict();
}
