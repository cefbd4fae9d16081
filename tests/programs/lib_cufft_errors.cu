// flags: -lcufft
// cuFFT's statuses, and the sizes of its work areas. Sizes depend on the card, so they go to stderr.
#include "common.h"
#include <cmath>
#include <cufftXt.h>

#define SHOW(call) printf("%s: %d\n", #call, (int)(call))

static int many(int rank, int length, int embed, int stride, int distance, int batch)
{
    cufftHandle plan;
    int n[] = {length, length, length, length}, room[] = {embed, embed, embed, embed};
    return cufftPlanMany(&plan, rank, n, room, stride, distance, room, stride, distance, CUFFT_C2C, batch);
}

static void planning()
{
    cufftHandle plan;
    SHOW(cufftPlan1d(&plan, 0, CUFFT_C2C, 1));
    SHOW(cufftPlan1d(&plan, -8, CUFFT_C2C, 1));
    SHOW(cufftPlan1d(&plan, 1, CUFFT_R2C, 1));
    SHOW(cufftPlan1d(&plan, 8, CUFFT_C2C, 0));
    SHOW(cufftPlan1d(&plan, 8, (cufftType)7, 1));
    SHOW(cufftPlan1d(&plan, 8, CUFFT_C2C, -1));
    SHOW(cufftPlan1d(&plan, 0, CUFFT_R2C, 1));
    SHOW(cufftPlan1d(&plan, 0, (cufftType)7, 1));
    SHOW(cufftPlan1d(nullptr, 8, CUFFT_C2C, 1));
    SHOW(cufftPlan2d(&plan, 0, 8, CUFFT_C2C));
    SHOW(cufftPlan2d(&plan, 8, 8, (cufftType)7));
    SHOW(cufftPlan3d(&plan, 0, 8, 8, CUFFT_C2C));
    SHOW(cufftPlan3d(&plan, 1, 8, 1, CUFFT_Z2D));
    SHOW(many(1, 0, 8, 1, 8, 1));
    SHOW(many(2, 0, 8, 1, 64, 1));
    SHOW(many(2, -1, 8, 1, 64, 1));
    SHOW(many(1, 8, 8, 1, 8, 0));
    SHOW(many(1, 8, 8, 1, 8, -1));
    SHOW(many(1, 8, 8, 1, -8, 2));
    SHOW(many(1, 8, -1, 1, 8, 2));
    SHOW(many(0, 8, 8, 1, 8, 1));
    SHOW(many(4, 8, 8, 1, 4096, 1));
    SHOW(many(1, 8, 8, 0, 8, 1));
    SHOW(many(1, 8, 8, -1, 8, 1));
    SHOW(many(1, 8, 8, 1, 0, 1));
    SHOW(many(1, 8, 8, 1, 0, 2));
    SHOW(many(1, 8, 0, 1, 8, 2));
    SHOW(many(2, 8, 4, 1, 64, 1));
}

// The first and last numbers that a call leaves in an output of 8 complex ones.
#define RESULT(call) \
    do { \
        Array<float> input(64, [](unsigned i) { return i * i % 7; }), output(64); \
        float *in = input, *out = output; \
        SHOW(call); \
        std::vector<float> got = output.fetch(); \
        printf("  %.1f %.1f %.1f %.1f\n", got[0], got[2], got[3], got[15]); \
    } while (0)

static void running()
{
    Array<float2> data(64);
    cufftHandle plan;
    size_t bytes;
    SHOW(cufftCreate(&plan));
    SHOW(cufftExecC2C(plan, data, data, CUFFT_FORWARD));
    SHOW(cufftGetSize(plan, &bytes));
    SHOW(cufftMakePlan1d(plan, 0, CUFFT_C2C, 1, &bytes));
    SHOW(cufftMakePlan1d(plan, 8, CUFFT_C2C, 1, &bytes));
    SHOW(cufftDestroy(plan));
    SHOW(cufftPlan1d(&plan, 8, CUFFT_C2C, 1));
    SHOW(cufftMakePlan1d(plan, 4, CUFFT_C2C, 1, &bytes));
    SHOW(cufftGetSize1d(plan, 4, CUFFT_C2C, 1, &bytes));
    RESULT(cufftExecC2C(plan, (float2 *)in, (float2 *)out, CUFFT_FORWARD));
    RESULT(cufftExecC2C(plan, (float2 *)in, (float2 *)out, 0));
    RESULT(cufftExecC2C(plan, (float2 *)in, (float2 *)out, 2));
    RESULT(cufftExecR2C(plan, in, (float2 *)out));
    RESULT(cufftExecC2R(plan, (float2 *)in, out));
    RESULT(cufftExecZ2Z(plan, (double2 *)in, (double2 *)out, CUFFT_INVERSE));
    RESULT(cufftExecC2C(plan, (float2 *)(in + 1), (float2 *)out, CUFFT_FORWARD));
    SHOW(cufftDestroy(plan));
    SHOW(cufftDestroy(plan));
    SHOW(cufftSetStream(plan, nullptr));
    SHOW(cufftExecC2C(plan, data, data, CUFFT_FORWARD));
    SHOW(cufftPlan1d(&plan, 8, CUFFT_R2C, 1));
    RESULT(cufftExecR2C(plan, in + 1, (float2 *)out));
    RESULT(cufftExecC2C(plan, (float2 *)in, (float2 *)out, CUFFT_INVERSE));
    RESULT(cufftExecC2C(plan, (float2 *)in, (float2 *)out, 0));
    RESULT(cufftExecC2R(plan, (float2 *)in, out));
    RESULT(cufftXtExec(plan, in, out, 0));
    SHOW(cufftPlan1d(&plan, 8, CUFFT_C2R, 1));
    RESULT(cufftExecC2R(plan, (float2 *)in, out + 1));
    RESULT(cufftExecR2C(plan, in, (float2 *)out));
    SHOW(cudaDeviceSynchronize());
}

// Layouts that the manual leaves unclear, as a digest of the rounded output.
static void layout(std::vector<int> n, std::vector<int> from, int istride, int idist, std::vector<int> to,
                   int ostride, int odist, cufftType type = CUFFT_C2C, bool in_place = false)
{
    Array<float> in(2048, [](unsigned i) { return scramble(i) % 7; }), out(2048);
    cufftHandle plan;
    int status = cufftPlanMany(&plan, n.size(), n.data(), from.data(), istride, idist, to.data(), ostride,
                               odist, type, 2);
    printf("layout: %d", status);
    if (!status)
        printf(" %d",
               cufftXtExec(plan, in, in_place ? in : out, type == CUFFT_C2R ? CUFFT_INVERSE : CUFFT_FORWARD));
    std::vector<int> rounded;
    for (float value : (in_place ? in : out).fetch())
        rounded.push_back(floor(value * 4 + 0.377));
    printf(" %08x\n", digest(rounded));
}

static void layouts()
{
    layout({4}, {}, 2, 10, {}, 3, 20);
    layout({4}, {}, 0, 0, {}, -1, -1);
    layout({4}, {4}, 2, 10, {}, 3, 20);
    layout({4}, {}, 2, 10, {4}, 3, 20);
    layout({4, 4}, {5, 6}, 2, 70, {}, 3, 90);
    layout({4, 4}, {}, 2, 70, {5, 6}, 3, 90);
    layout({4, 4}, {4, 3}, 1, 16, {4, 4}, 1, 16);
    layout({4, 4}, {1, 4}, 1, 16, {0, 4}, 1, 16);
    layout({4, 4}, {4, 0}, 1, 16, {4, 4}, 1, 16);
    layout({8}, {8}, 1, 3, {8}, 1, 8);
    layout({8}, {8}, 1, 3, {8}, 1, 5, CUFFT_R2C);
    layout({8}, {8}, 3, 25, {8}, 1, 5, CUFFT_R2C);
    layout({8}, {8}, 1, 10, {}, 1, 5, CUFFT_R2C);
    layout({8}, {}, 1, 8, {}, 1, 5, CUFFT_R2C, true);
    layout({4, 4}, {4, 4}, 1, 16, {4, 4}, 1, 16, CUFFT_R2C);
    layout({8}, {}, 1, 5, {}, 1, 8, CUFFT_C2R);
    layout({7}, {}, 1, 4, {}, 1, 7, CUFFT_C2R);
    layout({4, 4}, {}, 1, 12, {}, 1, 16, CUFFT_C2R);
    layout({1}, {}, 1, 1, {}, 1, 1, CUFFT_R2C);
    layout({4, 1}, {}, 1, 1, {}, 1, 1, CUFFT_R2C);
}

static void sizes(int length, cufftType type)
{
    cufftHandle plan;
    size_t estimated = 1, refined = 2, made = 3, kept = 4;
    int status = cufftEstimate1d(length, type, 4, &estimated);
    status |= cufftCreate(&plan);
    status |= cufftGetSize1d(plan, length, type, 4, &refined);
    status |= cufftMakePlan1d(plan, length, type, 4, &made);
    status |= cufftGetSize(plan, &kept);
    printf("%d of type %#x: %d, the size is kept %d\n", length, type, status, made == kept);
    fprintf(stderr, "%d of type %#x: %zu, %zu, %zu bytes\n", length, type, estimated, refined, made);
}

int main()
{
    planning();
    for (int length : {16, 1009, 1 << 16})
        for (cufftType type : {CUFFT_C2C, CUFFT_D2Z})
            sizes(length, type);
    running();
    layouts();
}
