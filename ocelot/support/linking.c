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

uintptr_t oc_dynamic_value(const struct link_map *object, ElfW(Sxword) tag)
{
    const ElfW(Dyn) *entry = oc_dynamic_entry(object, tag);
    return entry ? entry->d_un.d_val : 0;
}

/* The loader has made the address absolute, unless the dynamic section is read-only. */
const void *oc_dynamic_table(const struct link_map *object, ElfW(Sxword) tag)
{
    uintptr_t value = oc_dynamic_value(object, tag);
    return (const void *)(value && value < object->l_addr ? object->l_addr + value : value);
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

/* An object that was built without a PLT has its calls in the second table. */
void oc_rebind_import(const struct link_map *object, const char *name, uintptr_t replacement)
{
    static const struct {
        ElfW(Sxword) start, size;
    } tables[] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    const ElfW(Sym) *symbols = oc_dynamic_table(object, DT_SYMTAB);
    const char *names = oc_dynamic_table(object, DT_STRTAB);
    for (size_t i = 0; symbols && names && i < OC_COUNT(tables); i++) {
        const ElfW(Rela) *items = oc_dynamic_table(object, tables[i].start);
        size_t count = items ? oc_dynamic_value(object, tables[i].size) / sizeof *items : 0;
        for (size_t j = 0; j < count; j++)
            if (strcmp(names + symbols[ELF64_R_SYM(items[j].r_info)].st_name, name) == 0)
                oc_overwrite_word((void *)(object->l_addr + items[j].r_offset), replacement);
    }
}
