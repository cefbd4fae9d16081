/* Drives LLVM: makes the module, optimises it, and emits it for this processor. */
#include "translator/llvm/codegen.h"

#include "ocelot/support/debug.h"
#include "translator/llvm/codegen/emitter.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <locale.h>
#include <string.h>

/* The plan has done the vectorising, so LLVM only tidies up. instcombine is left out, since it costs time and
 * turns masks into forms that AVX2 lacks. Jump threading takes quadratic time, and per-lane code has no loops
 * to see. */
static const char *pipeline(const emitter *e)
{
    enum { MANY_BLOCKS = 400 };
    if (e->per_lane)
        return "function(mem2reg,early-cse,dce),globaldce";
    if (e->plan->part_count == 1 && e->plan->func.blocks.count > MANY_BLOCKS)
        return "function(mem2reg,instsimplify,simplifycfg,early-cse<memssa>,adce,simplifycfg),globaldce";
    return "function(mem2reg,instsimplify,simplifycfg,early-cse<memssa>,jump-threading,"
           "loop-mssa(licm<allowspeculation>),instsimplify,adce,simplifycfg),globaldce";
}

typedef struct {
    const oc_codegen_request *request;
    LLVMTargetMachineRef machine;
    emitter e;
    oc_arena arena;
} job;

static oc_status fail(const job *j, oc_status status, const char *message)
{
    j->request->deliver(j->request->receiver, status, message, strlen(message));
    return status;
}

static oc_status fail_in_llvm(const job *j, char *message)
{
    fail(j, OC_ERR_INTERNAL, message);
    LLVMDisposeMessage(message);
    return OC_ERR_INTERNAL;
}

/* The processor reorders instructions itself, and the schedulers take quadratic time in a block's accesses.
 */
static void set_options(void)
{
    static bool done;
    const char *const options[] = {"ocelot", "-post-RA-scheduler=false", "-enable-misched=false"};
    if (!done)
        LLVMParseCommandLineOptions(OC_COUNT(options), options, NULL);
    done = true;
}

static LLVMTargetMachineRef create_machine(const oc_codegen_request *request)
{
    static const char triple[] = "x86_64-unknown-linux-gnu";
    static const char *const levels[] = {"x86-64", "x86-64-v3", "x86-64-v4"};
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeX86AsmParser();
    set_options();
    LLVMTargetRef target = LLVMGetTargetFromName("x86-64");
    char *name = LLVMGetHostCPUName(), *features = LLVMGetHostCPUFeatures();
    LLVMTargetMachineRef machine = LLVMCreateTargetMachine(
        target, triple, request->host_tuned ? name : levels[request->plan->unit],
        request->host_tuned ? features : "", LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelSmall);
    LLVMDisposeMessage(name);
    LLVMDisposeMessage(features);
    return machine;
}

static void begin_module(job *j)
{
    const oc_translation *plan = j->request->plan;
    LLVMContextRef context = LLVMContextCreate();
    const oc_form *form = j->request->per_lane ? &plan->per_lane : &plan->linear;
    j->e = (emitter){.b = {{.context = context,
                            .module = LLVMModuleCreateWithNameInContext(plan->func.name, context),
                            .builder = LLVMCreateBuilderInContext(context),
                            .prologue = LLVMCreateBuilderInContext(context),
                            .i1 = LLVMInt1TypeInContext(context),
                            .i8 = LLVMInt8TypeInContext(context),
                            .i16 = LLVMInt16TypeInContext(context),
                            .i32 = LLVMInt32TypeInContext(context),
                            .i64 = LLVMInt64TypeInContext(context),
                            .f32 = LLVMFloatTypeInContext(context),
                            .f64 = LLVMDoubleTypeInContext(context),
                            .ptr = LLVMPointerTypeInContext(context, 0),
                            .none = LLVMVoidTypeInContext(context)}},
                     .plan = plan,
                     .form = form,
                     .shapes = &form->shapes,
                     .per_lane = j->request->per_lane,
                     .width = plan->width,
                     .mask_type = LLVMIntTypeInContext(context, plan->width),
                     .arena = &j->arena};
    char *triple = LLVMGetTargetMachineTriple(j->machine);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(j->machine);
    LLVMSetTarget(j->e.b->module, triple);
    LLVMSetModuleDataLayout(j->e.b->module, layout);
    LLVMDisposeTargetData(layout);
    LLVMDisposeMessage(triple);
}

static oc_status emit_functions(void *argument)
{
    emitter *e = argument;
    const oc_translation *plan = e->plan;
    cg_begin_module(e);
    (e->per_lane ? cg_per_lane : cg_linear)(e);
    oc_unit_info info = {plan->group_frame_bytes * (OC_WARP_SIZE / plan->width), plan->polls,
                         plan->may_hand_over, plan->flushes_in_hardware};
    ir_value global = ir_data(e->b, &info, sizeof info, true);
    LLVMSetValueName2(global, "oc_info", strlen("oc_info"));
    LLVMSetLinkage(global, LLVMExternalLinkage);
    return OC_OK;
}

static oc_status optimise(const job *j)
{
    LLVMModuleRef module = j->e.b->module;
    char *message = NULL;
    if (oc_debug_enabled("validate") && LLVMVerifyModule(module, LLVMReturnStatusAction, &message))
        return fail_in_llvm(j, message);
    LLVMDisposeMessage(message);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(module, pipeline(&j->e), j->machine, options);
    LLVMDisposePassBuilderOptions(options);
    if (!error)
        return OC_OK;
    message = LLVMGetErrorMessage(error);
    fail(j, OC_ERR_INTERNAL, message);
    LLVMDisposeErrorMessage(message);
    return OC_ERR_INTERNAL;
}

static oc_status deliver(const job *j)
{
    const oc_codegen_request *request = j->request;
    char *text = NULL;
    if (request->kind == OC_OUTPUT_LLVM) {
        text = LLVMPrintModuleToString(j->e.b->module);
        request->deliver(request->receiver, OC_OK, text, strlen(text));
        LLVMDisposeMessage(text);
        return OC_OK;
    }
    LLVMMemoryBufferRef buffer;
    LLVMCodeGenFileType type = request->kind == OC_OUTPUT_OBJECT ? LLVMObjectFile : LLVMAssemblyFile;
    if (LLVMTargetMachineEmitToMemoryBuffer(j->machine, j->e.b->module, type, &text, &buffer))
        return fail_in_llvm(j, text);
    request->deliver(request->receiver, OC_OK, LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
    LLVMDisposeMemoryBuffer(buffer);
    return OC_OK;
}

static oc_status compile(job *j)
{
    if (oc_guarded(NULL, emit_functions, &j->e) != OC_OK)
        return fail(j, OC_ERR_OUT_OF_MEMORY, "the host is out of memory");
    if (j->e.unsupported) {
        char message[80];
        (void)snprintf(message, sizeof message, "this form of '%s' is not supported",
                       oc_opcode_name(j->e.unsupported->operation.op));
        return fail(j, OC_ERR_UNSUPPORTED, message);
    }
    OC_TRY(optimise(j));
    if (j->e.plan->unit == OC_UNIT_AVX512)
        ir_avoid_masked_ternary_logic(j->e.b);
    return deliver(j);
}

void oc_codegen(const oc_codegen_request *request)
{
    /* This namespace's C library did not start the thread, so it has yet to set up its character tables. */
    locale_t locale = uselocale(LC_GLOBAL_LOCALE);
    static LLVMTargetMachineRef machines[OC_UNIT_AVX512 + 1][2];
    LLVMTargetMachineRef *machine = &machines[request->plan->unit][request->host_tuned];
    *machine = *machine ? *machine : create_machine(request);
    job j = {.request = request, .machine = *machine};
    begin_module(&j);
    compile(&j);
    LLVMDisposeBuilder(j.e.b->builder);
    LLVMDisposeBuilder(j.e.b->prologue);
    LLVMDisposeModule(j.e.b->module);
    LLVMContextDispose(j.e.b->context);
    oc_arena_release(&j.arena);
    uselocale(locale);
}
