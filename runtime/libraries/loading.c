/* What the replaced libraries ask of the dynamic loader. */
#include "runtime/libraries/api.h"

#include "ocelot/support/debug.h"
#include "ocelot/support/linking.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static int read_major(struct dl_phdr_info *object, size_t size_bytes, void *stem)
{
    (void)size_bytes;
    const char *file = basename(object->dlpi_name);
    size_t length = strlen(stem);
    if (strncmp(file, stem, length) != 0 || strncmp(file + length, ".so.", strlen(".so.")) != 0)
        return 0;
    return (int)strtol(file + length + strlen(".so."), NULL, 10);
}

unsigned oc_lib_loaded_major(const char *stem)
{
    return (unsigned)dl_iterate_phdr(read_major, (void *)stem);
}

void *oc_lib_load(const char *const *sonames, const char *package)
{
    /* Any threads that it starts are to take none of the program's signals. */
    sigset_t blocked, saved;
    sigfillset(&blocked);
    pthread_sigmask(SIG_SETMASK, &blocked, &saved);
    void *library = NULL;
    for (; *sonames && !library; sonames++)
        library = dlopen(*sonames, RTLD_NOW | RTLD_LOCAL);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    if (!library)
        oc_log("error: %s needs a library that cannot be loaded (%s). On Debian or Ubuntu, install %s.",
               oc_lib_title(), dlerror(), package);
    return library;
}

/* Waiting for the tasks instead would take too long, and no exit handler is sure to follow the program's own,
 * which may queue more. So the library's list of destructors is emptied. */
void oc_lib_keep_at_exit(void *library)
{
    struct link_map *map;
    ElfW(Dyn) *size =
        dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? oc_dynamic_entry(map, DT_FINI_ARRAYSZ) : NULL;
    if (size)
        oc_overwrite_word(&size->d_un, 0);
}
