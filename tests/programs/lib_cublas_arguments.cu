// flags: -std=c++17 -Xlinker --no-as-needed -lcublas -ldl
// Each function of cuBLAS, with good arguments and then with each argument changed in turn, as `changes`
// lists. An outcome is a digest of the memory, or `#` and the number of the parameter that the library
// complained of on stdout, or `!` and a status. The form of the complaint ends the line.
#include "common.h"
#include <cmath>
#include <cstring>
#include <cublas_v2.h>
#include <dlfcn.h>
#include <map>
#include <sstream>
#include <string>

using std::string;
typedef std::vector<string> words;

#define GEMM "trans trans m n k alpha"
#define RANK_2K "uplo trans n k alpha A lda B ldb beta C ldc"

// The letters of the precisions, the rest of the name, and the parameters after the handle.
static const char *const routines[] = {
    "Is,Id,Ic,Iz amax_v2 n x incx index",
    "Is,Id,Ic,Iz amin_v2 n x incx index",
    "S,D,Sc,Dz asum_v2 n x incx result",
    "S,D,Sc,Dz nrm2_v2 n x incx result",
    "S,D dot_v2 n x incx y incy result",
    "C,Z dotc_v2 n x incx y incy result",
    "S,D,C,Z,Cs,Zd scal_v2 n alpha X incX",
    "S,D,C,Z axpy_v2 n alpha x incx Y incY",
    "S,D,C,Z copy_v2 n x incx Y incY",
    "S,D,C,Z swap_v2 n X incX Y incY",
    "S,D,C,Z,Cs,Zd rot_v2 n X incX Y incY alpha beta",
    "S,D,C,Z gemv_v2 Trans m n alpha A lda x incx beta Y incY",
    "S,D,C,Z gbmv_v2 trans m n kl ku alpha A lda x incx beta Y incY",
    "S,D,C,Z gemvBatched Trans m n alpha A[] lda x[] incx beta Y[] incY batch",
    "S,D,C,Z gemvStridedBatched Trans m n alpha A lda stride x incx stride beta Y incY stride batch",
    "S,D,C,Z symv_v2 uplo n alpha A lda x incx beta Y incY",
    "C,Z hemv_v2 uplo n alpha A lda x incx beta Y incY",
    "S,D sbmv_v2 uplo n k alpha A lda x incx beta Y incY",
    "C,Z hbmv_v2 uplo n k alpha A lda x incx beta Y incY",
    "S,D spmv_v2 uplo n alpha A x incx beta Y incY",
    "C,Z hpmv_v2 uplo n alpha A x incx beta Y incY",
    "S,D,C,Z trmv_v2 uplo trans diag n A lda X incX",
    "S,D,C,Z trsv_v2 uplo trans diag n A lda X incX",
    "S,D,C,Z tbmv_v2 uplo trans diag n k A lda X incX",
    "S,D,C,Z tbsv_v2 uplo trans diag n k A lda X incX",
    "S,D,C,Z tpmv_v2 uplo trans diag n A X incX",
    "S,D,C,Z tpsv_v2 uplo trans diag n A X incX",
    "S,D ger_v2 m n alpha x incx y incy A lda",
    "C,Z geru_v2 m n alpha x incx y incy A lda",
    "C,Z gerc_v2 m n alpha x incx y incy A lda",
    "S,D,C,Z syr_v2 uplo n alpha x incx A lda",
    "C,Z her_v2 uplo n alpha x incx A lda",
    "S,D spr_v2 uplo n alpha x incx A",
    "C,Z hpr_v2 uplo n alpha x incx A",
    "S,D,C,Z syr2_v2 uplo n alpha x incx y incy A lda",
    "C,Z her2_v2 uplo n alpha x incx y incy A lda",
    "S,D spr2_v2 uplo n alpha x incx y incy A",
    "C,Z hpr2_v2 uplo n alpha x incx y incy A",
    "S,D,C,Z gemm_v2 " GEMM " A lda B ldb beta C ldc",
    "C,Z gemm3m " GEMM " A lda B ldb beta C ldc",
    "S,D,C,Z gemmBatched " GEMM " A[] lda B[] ldb beta C[] ldc batch",
    "C gemm3mBatched " GEMM " A[] lda B[] ldb beta C[] ldc batch",
    "S,D,C,Z gemmStridedBatched " GEMM " A lda stride B ldb stride beta C ldc stride batch",
    "C gemm3mStridedBatched " GEMM " A lda stride B ldb stride beta C ldc stride batch",
    "H gemm " GEMM " A lda B ldb beta C ldc",
    "H gemmBatched " GEMM " A[] lda B[] ldb beta C[] ldc batch",
    "H gemmStridedBatched " GEMM " A lda stride B ldb stride beta C ldc stride batch",
    "S,C gemmEx " GEMM " A type lda B type ldb beta C type ldc",
    "C gemm3mEx " GEMM " A type lda B type ldb beta C type ldc",
    ", GemmEx " GEMM " A type lda B type ldb beta C type ldc compute algorithm",
    ", GemmBatchedEx " GEMM " A[] type lda B[] type ldb beta C[] type ldc batch compute algorithm",
    ", GemmStridedBatchedEx " GEMM
    " A type lda stride B type ldb stride beta C type ldc stride batch compute algorithm",
    "S,D,C,Z symm_v2 side uplo m n alpha A lda B ldb beta C ldc",
    "C,Z hemm_v2 side uplo m n alpha A lda B ldb beta C ldc",
    "S,D,C,Z syrk_v2 uplo trans n k alpha A lda beta C ldc",
    "C,Z herk_v2 uplo trans n k alpha A lda beta C ldc",
    "C syrkEx uplo trans n k alpha A type lda beta C type ldc",
    "C syrk3mEx uplo trans n K alpha A type lda beta C type ldc",
    "C herkEx uplo trans n k alpha A type lda beta C type ldc",
    "C herk3mEx uplo trans n K alpha A type lda beta C type ldc",
    "S,D,C,Z syr2k_v2 " RANK_2K,
    "C,Z her2k_v2 " RANK_2K,
    "S,D,C,Z syrkx " RANK_2K,
    "C,Z herkx " RANK_2K,
    "S,D,C,Z trsm_v2 side uplo trans diag m n alpha A lda B ldb",
    "S,D,C,Z trsmBatched side uplo trans diag m n alpha A[] lda B[] ldb batch",
    "S,D,C,Z trmm_v2 side uplo trans diag m n alpha A lda B ldb C ldc",
    "S,D,C,Z geam trans trans m n alpha A lda beta B ldb C ldc",
    "S,D,C,Z dgmm side m n A lda x incx C ldc",
    "S,D,C,Z tpttr uplo n x A lda",
    "S,D,C,Z trttp uplo n A lda X",
    "S,D,C,Z getrfBatched n A[] lda pivots infos batch",
    "S,D,C,Z getrsBatched trans n k A[] lda pivots B[] ldb info Batch",
    "S,D,C,Z getriBatched n A[] lda pivots C[] ldc infos batch",
    "S,D,C,Z matinvBatched n A[] lda C[] ldc infos batch",
    "S,D,C,Z geqrfBatched m n A[] lda X[] info batch",
    "S,D,C,Z gelsBatched Trans m n k A[] lda C[] ldc info infos batch",
};

enum { ITEM = 64, BATCH = 2, SLICE = 2 * ITEM * BATCH, SLICES = 4 };

// Each kind of parameter's good value, and then its others. A vector that is written has a capital letter,
// and so has a parameter that lacks the values which docs/libraries.md lists as differences. A beta of 0
// comes with NaNs in its operand.
static const std::map<string, std::vector<long>> changes = {
    {"trans", {0, 1, 2, 3, 7}},
    {"Trans", {0, 1, 2}},
    {"uplo", {0, 1, 2}},
    {"side", {0, 1, 2}},
    {"diag", {0, 1, 2}},
    {"m", {4, 0, -1}},
    {"n", {3, 0, -1}},
    {"k", {2, 0, -1}},
    {"K", {2, -1}},
    {"kl", {1, 0, -1}},
    {"ku", {1, 0, -1}},
    {"batch", {BATCH, 0, -1}},
    {"Batch", {BATCH, -1}},
    {"ld", {6, 4, 3, 2, 1, 0}},
    {"incx", {2, -1, 0}},
    {"incy", {1, -2, 0}},
    {"incX", {2, -1}},
    {"incY", {1, -2}},
    {"alpha", {2, 0}},
    {"beta", {3, 0}},
    {"stride", {ITEM}},
    {"compute", {CUBLAS_COMPUTE_32F}},
    {"algorithm", {CUBLAS_GEMM_DEFAULT}},
};

static cublasHandle_t handle;

// The numbers of one precision, as bytes.
struct precision {
    int part_bytes, parts;

    void put(void *to, size_t index, double value) const
    {
        if (part_bytes == 8)
            ((double *)to)[index] = value;
        else if (part_bytes == 4)
            ((float *)to)[index] = value;
        else
            ((__half *)to)[index] = value;
    }

    double get(const void *from, size_t index) const
    {
        return part_bytes == 8   ? ((const double *)from)[index]
               : part_bytes == 4 ? ((const float *)from)[index]
                                 : (float)((const __half *)from)[index];
    }
};

// All that a call may read or write on the device, and then its results for the host.
struct memory {
    double slices[SLICES][2 * SLICE];
    void *items[SLICES][BATCH];
    int pivots[8], infos[BATCH];
    alignas(16) double result[2];
    int index[2], info;
};

static memory *device, host;

static unsigned summary(precision p)
{
    std::vector<int> rounded(host.pivots, host.pivots + 8);
    rounded.insert(rounded.end(), {host.infos[0], host.infos[1], host.index[0], host.info});
    auto add = [&](double value) {
        rounded.push_back(std::isfinite(value) ? floor(8 * value + 0.377) : 12345);
    };
    for (auto &slice : host.slices)
        for (int i = 0; i < SLICE * p.parts; i++)
            add(p.get(slice, i));
    add(p.get(host.result, 0)), add(p.get(host.result, 1));
    return digest(rounded) >> 20;
}

static std::vector<long> values_of(const string &name)
{
    auto found = changes.find(name.substr(0, 2) == "ld" ? "ld" : name);
    return found == changes.end() ? std::vector<long>{0} : found->second;
}

static string outcome(void *function, precision p, const words &names, size_t changed, long value,
                      string &form)
{
    alignas(16) double scalars[2][2] = {};
    long w[24] = {0};
    host = {.pivots = {2, 3, 3, 1, 3, 3}, .infos = {-1, -1}, .info = 9};
    bool is_unused = false;
    for (size_t i = 0, slice = 0; i < names.size(); i++) {
        const string &name = names[i];
        w[i] = i == changed ? value : values_of(name)[0];
        if (name == "alpha" || name == "beta") {
            double *scalar = scalars[name == "beta"];
            p.put(scalar, 0, w[i]), p.put(scalar, 1, -w[i] / 2);
            is_unused = name == "beta" && !w[i];
            w[i] = (long)scalar;
        } else if (strchr("ABCXYxy", name[0]) && (name.size() == 1 || name[1] == '[')) {
            for (int j = 0; j < SLICE * p.parts; j++) {
                unsigned bits = scramble(slice * 1000 + j);
                p.put(host.slices[slice], j, is_unused ? NAN : (1 + bits % 13) * (bits >> 31 ? -1. : 1.));
            }
            char *start = (char *)device->slices[slice] + ITEM * p.parts * p.part_bytes;
            host.items[slice][0] = start, host.items[slice][1] = start + ITEM * p.parts * p.part_bytes;
            w[i] = name.size() == 1 ? (long)start : (long)device->items[slice];
            slice++, is_unused = false;
        } else if (!changes.count(name) && name.substr(0, 2) != "ld") {
            w[i] =
                std::map<string, long>{
                    {"pivots", (long)device->pivots}, {"infos", (long)device->infos},
                    {"result", (long)host.result},    {"index", (long)host.index},
                    {"info", (long)&host.info},       {"type", p.parts == 2 ? CUDA_C_32F : CUDA_R_32F}}
                    .at(name);
        }
    }
    CHECK(cudaMemcpy(device, &host, offsetof(memory, result), cudaMemcpyHostToDevice));
    char said[200] = "", text[40];
    FILE *kept = stdout;
    stdout = fmemopen(said, sizeof said, "w");
    int status = ((int (*)(cublasHandle_t, ...))function)(handle, w[0], w[1], w[2], w[3], w[4], w[5], w[6],
                                                          w[7], w[8], w[9], w[10], w[11], w[12], w[13], w[14],
                                                          w[15], w[16], w[17], w[18], w[19], w[20], w[21]);
    fclose(stdout);
    stdout = kept;
    CHECK(cudaMemcpy(&host, device, offsetof(memory, result), cudaMemcpyDeviceToHost));
    if (const char *number = strstr(said, "number ")) {
        char *rest;
        snprintf(text, sizeof text, "#%ld", strtol(number + strlen("number "), &rest, 10));
        string own = " '" + string(said, number - said) + "'";
        form += form.find(own) == string::npos ? own : "";
        if (status != CUBLAS_STATUS_INVALID_VALUE || strcmp(rest, " had an illegal value\n"))
            return text + ("!" + std::to_string(status)) + rest;
    } else {
        snprintf(text, sizeof text, status ? "!%d" : "%03x", status ? status : summary(p));
    }
    return status && host.info != 9 ? text + ("/" + std::to_string(host.info)) : text;
}

static string survey(void *function, precision p, const words &names)
{
    string form, line = outcome(function, p, names, SIZE_MAX, 0, form);
    for (size_t i = 0; i < names.size(); i++) {
        std::vector<long> values = values_of(names[i]);
        for (size_t j = 1; j < values.size(); j++)
            line += (j == 1 ? ", " + names[i] : "") + " " + outcome(function, p, names, i, values[j], form);
    }
    return line + form;
}

static words split(const string &text, char separator)
{
    words found;
    std::istringstream in(text);
    for (string word; getline(in, word, separator);)
        found.push_back(word);
    return found;
}

int main()
{
    CHECK(cudaMalloc(&device, sizeof *device));
    if (cublasCreate(&handle))
        return 1;
    for (const char *routine : routines) {
        words all = split(routine, ' '), names(all.begin() + 2, all.end());
        for (const string &letters : split(all[0], ',')) {
            auto has = [&](const char *any) { return letters.find_first_of(any) != string::npos; };
            precision p = {has("H") ? 2 : has("DdZz") ? 8 : 4, has("CcZz") ? 2 : 1};
            string name = "cublas" + letters + all[1],
                   line = survey(dlsym(RTLD_DEFAULT, name.c_str()), p, names);
            printf("%s: %s\n", name.c_str(), line.c_str());
            void *twin = dlsym(RTLD_DEFAULT, (name + "_64").c_str());
            if (string wide = twin ? survey(twin, p, names) : line; wide != line)
                printf("%s_64: %s\n", name.c_str(), wide.c_str());
        }
    }
}
