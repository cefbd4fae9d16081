#include "ocelot/support/linking.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

ElfW(Dyn) * oc_dynamic_entry(const struct link_map *object, ElfW(Sxword) tag)
{
    for (ElfW(Dyn) *entry = object->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry;
    return NULL;
}

/* The loader has made those pages of an object read-only that its PT_GNU_RELRO segment covers to their end.
 */
static int is_in_relro(struct dl_phdr_info *object, size_t size_bytes, void *last_byte)
{
    (void)size_bytes;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum;
         segment++)
        if (segment->p_type == PT_GNU_RELRO &&
            (uintptr_t)last_byte - (object->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
            return true;
    return false;
}

void oc_overwrite_word(void *place, uintptr_t value)
{
    size_t page_bytes = (size_t)getpagesize();
    char *page = (char *)place - (uintptr_t)place % page_bytes;
    if (mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0)
        return;
    *(uintptr_t *)place = value;
    if (dl_iterate_phdr(is_in_relro, page + page_bytes - 1))
        (void)mprotect(page, page_bytes, PROT_READ);
}

/* 0 if there is none. The loader has already made the addresses absolute. */
static uintptr_t dynamic_value(const struct link_map *object, ElfW(Sxword) tag)
{
    const ElfW(Dyn) *entry = oc_dynamic_entry(object, tag);
    return entry ? entry->d_un.d_val : 0;
}

/* An object that was built without a PLT has its calls in the second table. */
void oc_rebind_import(const struct link_map *object, const char *name, uintptr_t replacement)
{
    static const struct {
        ElfW(Sxword) start, size;
    } tables[] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    const ElfW(Sym) *symbols = (const ElfW(Sym) *)dynamic_value(object, DT_SYMTAB);
    const char *names = (const char *)dynamic_value(object, DT_STRTAB);
    for (size_t i = 0; symbols && names && i < OC_COUNT(tables); i++) {
        const ElfW(Rela) *items = (const ElfW(Rela) *)dynamic_value(object, tables[i].start);
        for (size_t j = 0; items && j < dynamic_value(object, tables[i].size) / sizeof *items; j++)
            if (strcmp(names + symbols[ELF64_R_SYM(items[j].r_info)].st_name, name) == 0)
                oc_overwrite_word((void *)(object->l_addr + items[j].r_offset), replacement);
    }
}
