/* LLVM's destructors are never registered, so it works in the program's own destructors, and a compilation
 * that is under way at exit comes to no harm. */
#include "ocelot/support/linking.h"

#include <dlfcn.h>
#include <llvm-c/Core.h>

static int forget_destructor(void (*function)(void *), void *argument, void *library)
{
    (void)function, (void)argument, (void)library;
    return 0;
}

/* In the library's own namespace this definition comes first. */
OC_EXPORT __typeof__(forget_destructor) __cxa_atexit /* NOLINT */
    __attribute__((alias("forget_destructor")));

/* In the program's namespace the C library's does. `-z initfirst` puts this before LLVM's constructors. */
__attribute__((constructor)) static void forget_destructors_in_any_namespace(void)
{
    Dl_info info;
    struct link_map *llvm;
    if ((uintptr_t)dlsym(RTLD_DEFAULT, "__cxa_atexit") != (uintptr_t)forget_destructor &&
        dladdr1((void *)LLVMContextCreate, &info, (void **)&llvm, RTLD_DL_LINKMAP))
        oc_rebind_import(llvm, "__cxa_atexit", (uintptr_t)forget_destructor);
}
